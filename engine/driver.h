// Runs a target's stages on a model.
#pragma once

#include <vector>

#include "engine/audit.h"
#include "engine/target.h"
#include "ir/model.h"

namespace regraft::engine {

struct Run {
  Audit audit;
  std::vector<Diagnostic> warnings;
};

/// Each stage runs until nothing in it fires. Throws `Error` if that would never be; the model is
/// valid even then.
Run run_target(ir::Model& model, const Target& target, const RewriteOptions& options);

}  // namespace regraft::engine
