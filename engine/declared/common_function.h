// One local function for all the nodes of a declared op.
//
// A meaning is written out for each node alone. Where those bodies differ only in values that the
// nodes have as attributes, or in inputs that some leave out, one function can take them from the
// call. It is right for each of these nodes, since it is made from what each one means.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/io/function_body.h"

namespace regraft::engine {

struct WrittenCall {
  const ir::Node* node;
  /// The node's, and the defaults of those that it leaves out.
  std::vector<ir::Attribute> attributes;
  ir::FunctionBody body;
};

/// Nothing if the bodies differ in any other way. There must be a call.
std::optional<ir::FunctionBody> common_function(std::span<const WrittenCall> calls);

}  // namespace regraft::engine
