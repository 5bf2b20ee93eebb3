#include "verify/regions/sides.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <limits>

#include "graph/ops/op_info.h"
#include "verify/models/noise.h"

namespace regraft::verify {

using ir::Node;
using ir::Value;

Sides sides_of(const engine::Plan& plan, const ir::Graph& graph, const analysis::Facts& facts) {
  Sides sides;
  const auto is_computed_here = [&](const Value& value) {
    return value.graph == &graph && value.producer && !facts.of(value).constant;
  };
  absl::flat_hash_set<const Value*> replaced, edges;
  for (const engine::Plan::Replacement& each : plan.replacements) replaced.insert(each.old);
  std::uint64_t earliest = std::numeric_limits<std::uint64_t>::max();
  const auto add_edge = [&](const Value& value) {
    if (!value.graph || facts.of(value).constant || replaced.contains(&value)) return;
    edges.insert(&value);
    earliest = std::min(earliest, is_computed_here(value) ? value.producer->order : 0);
  };
  for (const Node* node : plan.nodes) {
    if (node->graph) continue;
    sides.new_nodes.push_back(node);
    ir::for_each_dependency(*node, add_edge);
  }
  for (const engine::Plan::Replacement& each : plan.replacements) add_edge(*each.replacement);

  // Back from the replaced values, as far as a node could depend on an edge.
  absl::flat_hash_set<const Node*> roots, seen;
  absl::flat_hash_set<const Value*> reached;
  std::vector<const Node*> nodes;
  for (const engine::Plan::Replacement& each : plan.replacements) {
    if (is_computed_here(*each.old) && roots.insert(each.old->producer).second)
      nodes.push_back(each.old->producer);
  }
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const bool reads_elements = !ops::has(*nodes[next], ops::kReadsShape);
    ir::for_each_dependency(*nodes[next], [&](const Value& value) {
      if (edges.contains(&value)) {
        reached.insert(&value);
      } else if (reads_elements && is_computed_here(value) && value.producer->order > earliest &&
                 !may_be_random(*value.producer) && !roots.contains(value.producer) &&
                 seen.insert(value.producer).second) {
        nodes.push_back(value.producer);
      }
    });
  }

  std::ranges::sort(nodes, {}, &Node::order);
  absl::flat_hash_set<const Node*> kept;
  for (const Node* node : nodes) {
    bool is_on_the_way = roots.contains(node);
    ir::for_each_dependency(*node, [&](const Value& value) {
      is_on_the_way |= edges.contains(&value) || kept.contains(value.producer);
    });
    if (is_on_the_way && kept.insert(node).second) sides.old_nodes.push_back(node);
  }

  for (const engine::Plan::Replacement& each : plan.replacements) {
    const Value& heir = *each.replacement;
    if (is_computed_here(heir) && !reached.contains(&heir) && !heir.producer->has_subgraphs() &&
        std::ranges::count(sides.reused_nodes, heir.producer) == 0)
      sides.reused_nodes.push_back(heir.producer);
  }
  std::ranges::sort(sides.reused_nodes, {}, &Node::order);
  return sides;
}

}  // namespace regraft::verify
