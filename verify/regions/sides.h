// The old and the new nodes of an edit, between the same edges.
#pragma once

#include <vector>

#include "engine/edit/plan.h"
#include "graph/facts/facts.h"

namespace regraft::verify {

/// Each is in the order of the graph.
struct Sides {
  /// The nodes whose outputs are replaced, and all on the way there from what the new nodes read.
  std::vector<const ir::Node*> old_nodes;
  /// The nodes of the graph whose outputs take over, as an equal node's do after `cse`.
  std::vector<const ir::Node*> reused_nodes;
  std::vector<const ir::Node*> new_nodes;
};

/// The edit has not been committed yet.
Sides sides_of(const engine::Plan& plan, const ir::Graph& graph, const analysis::Facts& facts);

}  // namespace regraft::verify
