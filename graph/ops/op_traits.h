// What ONNX's schemas do not say about its ops.
#pragma once

#include "graph/ir/graph.h"

namespace regraft::analysis {

/// Whether the order of the node's inputs makes no difference.
bool is_commutative(const ir::Node& node);

/// Whether the node works element by element on inputs that broadcast to one another.
bool is_broadcasting(const ir::Node& node);

/// Whether the node works element by element on this input, so that leading axes of size 1 there
/// only add such axes to the result.
bool is_elementwise_in(const ir::Node& node, std::size_t input);

/// Whether the result has the elements of the first input, in their order.
bool only_reshapes(const ir::Node& node);

/// Whether `auto_pad` has the node work its padding out from the size of its input.
bool pads_itself(const ir::Node& node);

}  // namespace regraft::analysis
