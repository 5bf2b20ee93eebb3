// Runs a target's stages on a model.
#pragma once

#include "engine/audit/audit.h"
#include "engine/edit/listener.h"
#include "engine/load/target.h"
#include "graph/ir/model.h"

namespace regraft::engine {

/// Makes the changes that `options` ask for, and then runs each stage until nothing in it fires.
/// Throws `Error` if that would never be, or if what is asked for does not fit the model.
Audit run_target(ir::Model& model, const Target& target, const RewriteOptions& options,
                 Listener* listener = nullptr);

}  // namespace regraft::engine
