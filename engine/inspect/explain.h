// Says why a rule did not fire.
#pragma once

#include "engine/load/target.h"
#include "graph/ir/model.h"
#include "regraft/explain.h"

namespace regraft::engine {

/// Runs the target on the model. Throws `Error` if the question names no rule, or no node.
Explanation explain_rule(ir::Model& model, const Target& target, const Question& question,
                         RewriteOptions options);

}  // namespace regraft::engine
