// Runs a target's stages on a model.
#pragma once

#include <memory>

#include "engine/audit/audit.h"
#include "engine/edit/listener.h"
#include "engine/load/target.h"
#include "graph/execute/worker.h"
#include "graph/ir/model.h"

namespace regraft::engine {

/// Makes the changes that `options` ask for, and then runs each stage until nothing in it fires.
/// Throws `Error` if that would never be, or if what is asked for does not fit the model. Many
/// short runs can share one `worker` for folding.
Audit run_target(ir::Model& model, const Target& target, const RewriteOptions& options,
                 Listener* listener = nullptr, std::shared_ptr<analysis::Worker> worker = nullptr);

}  // namespace regraft::engine
