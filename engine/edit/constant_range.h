// Keeps arithmetic on weights within what their element type can hold.
#pragma once

#include "graph/facts/facts.h"
#include "graph/ir/graph.h"

namespace regraft::engine {

/// A rule that regroups arithmetic computes constants that the model never did. This throws a
/// `Refusal` if `result`, which `node` was folded to, has overflowed or underflowed: the results
/// would then differ by more than rounding.
void check_range(const ir::Node& node, const ir::Tensor& result, const analysis::Facts& facts);

}  // namespace regraft::engine
