// Says why a target cannot run the nodes that it cannot.
#pragma once

#include "engine/load/target.h"
#include "graph/ir/model.h"
#include "regraft/check.h"

namespace regraft::engine {

/// Throws `Error` if the target has none.
const Supports& supports_of(const Target& target);

CheckResult check_model(const ir::Model& model, const Supports& supports);

}  // namespace regraft::engine
