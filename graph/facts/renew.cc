// Brings facts that were gathered along the way back to the form that inference would give them.
// The work is that of the nodes that have changed, since a size that inference cannot find gets the
// same symbol each time, and so changes nothing downstream.

#include <algorithm>
#include <utility>

#include "graph/facts/facts.h"
#include "graph/facts/size_origin.h"

namespace regraft::analysis {

void Facts::renew() {
  for (const std::uint32_t id : std::exchange(removed_, {})) facts_.set(id, {});
  bool has_opaque_node = false;
  model_.for_each_node([&](const ir::Node& node) { has_opaque_node |= node.is_opaque(); });
  if (has_opaque_node) {
    // The sizes of an opaque node's results may be in terms of any others that inference made up.
    model_.for_each_node([&](const ir::Node& node) {
      for (const ir::Value* output : node.outputs) {
        if (output && of(*output).type.shape && (node.is_opaque() || is_vague(*output)))
          earlier_shapes_[output] = *of(*output).type.shape;
      }
    });
  }
  model_.for_each_graph([&](const ir::Graph& graph) {
    if (graph.owner) set_aside_.insert(constraints_.extract(&graph));
  });
  grow();
  nodes_in_calls_ = 0;
  for (const ir::Graph* root : model_.root_graphs()) {
    for (const ir::Node& node : *root) {
      if (may_be_outdated(node)) renew(node);
    }
  }
  solve_model();
}

bool Facts::may_be_outdated(const ir::Node& node) const {
  // These also depend on what is further away than their inputs.
  return revisions.has_changed(node, inferred_at_) || node.is_opaque() || node.has_subgraphs() ||
         std::ranges::any_of(node.outputs,
                             [&](const ir::Value* output) { return output && is_vague(*output); });
}

void Facts::renew(const ir::Node& node) {
  absl::InlinedVector<Fact, 1> before;
  for (const ir::Value* output : node.outputs)
    before.push_back(output ? facts_.exchange(output->id, {}) : Fact());
  ir::for_each_subgraph(node, [&](const ir::Graph& inner) { is_visited_[&inner] = false; });
  std::vector<Fact> inferred = infer_in_place(node);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const ir::Value* output = node.outputs[i];
    if (!output) continue;
    learn(*output, std::move(inferred[i]), /*keeps_symbols=*/true);
    if (of(*output) == before[i]) continue;
    revisions.touch(node);
    for (const ir::Use& use : output->uses) revisions.touch(*use.node);
  }
}

Dim Facts::own_symbol(const ir::Value& value, std::size_t axis, bool is_kept) {
  const Dims::Origin origin = origin_of_sizes(value, *this);
  Dim& symbol = own_symbols_[{value.id, axis, origin}];
  if (!is_kept || !symbol.is_known()) symbol = dims_.fresh(origin);
  return symbol;
}

}  // namespace regraft::analysis
