// Putting nodes after what they depend on.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "graph/ir/graph.h"

namespace regraft::ir {

struct Ordering {
  std::vector<const Node*> nodes;
  const Node* on_cycle = nullptr;  ///< If set, there is no order.
};

/// Lists `roots` in their order, each after the nodes that it depends on. `producer` gives the node
/// that must come before a reader of a value, or null if none need be listed.
Ordering order_by_dependency(std::span<const Node* const> roots,
                             absl::FunctionRef<const Node*(const Value&)> producer);

}  // namespace regraft::ir
