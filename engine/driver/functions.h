// The meanings of declared ops as local functions: for running them, and for `emit: function`.
#pragma once

#include <optional>

#include "engine/load/target.h"
#include "graph/io/function_body.h"

namespace regraft::engine {

/// What the node means, at the opset of its model. Its op must have a meaning. Throws `Refusal`.
ir::FunctionBody meaning_as_function(const ir::Node& node, analysis::Facts& facts);

/// The stage that ends a run, if one of the target's ops has `emit: function`.
std::optional<Stage> function_stage(const Target& target);

}  // namespace regraft::engine
