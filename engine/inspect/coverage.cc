#include "engine/inspect/coverage.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>

#include "graph/ops/op_info.h"

namespace regraft::engine {
namespace {

using ir::Node;
using Nodes = absl::flat_hash_set<const Node*>;

/// Whether it only reshapes, or only casts and has bools at its `outer` end.
bool only_repacks(const Node& node, const ir::Value* outer, const analysis::Facts& facts) {
  if (!node.input(0) || !node.output(0)) return false;
  if (node.is("Cast")) return facts.of(*outer).type.dtype == ir::DType::Bool;
  return ops::has(node, ops::kReshaping);
}

/// The nodes that the caller could do without, by giving its buffers another shape, or by holding
/// its bools as numbers.
Nodes nodes_at_the_edge(const ir::Graph& graph, const analysis::Facts& facts) {
  Nodes after_input, before_output;
  for (const Node& node : graph) {
    if (only_repacks(node, node.input(0), facts) &&
        (node.input(0)->is_input || after_input.contains(node.input(0)->producer)))
      after_input.insert(&node);
  }
  const auto leads_out = [&](const ir::Use& use) {
    return !use.node->op ? use.node->graph == &graph
                         : use.input == 0 && before_output.contains(use.node);
  };
  for (const Node* node = graph.results->previous; node->op; node = node->previous) {
    if (only_repacks(*node, node->output(0), facts) && !node->is_unused() &&
        std::ranges::all_of(node->output(0)->uses, leads_out))
      before_output.insert(node);
  }
  // One that is both adapts nothing: it is all that the model does there.
  for (const Node* node : before_output) {
    if (after_input.erase(node) == 0) after_input.insert(node);
  }
  return after_input;
}

class Placer {
 public:
  Placer(const ir::Model& model, const Supports& supports, analysis::Facts& facts)
      : supports_(supports),
        facts_(facts),
        edge_(supports.allows_adapters() ? nodes_at_the_edge(model.main_graph(), facts) : Nodes()),
        turns_(model.node_ids()) {}

  Placement run(const ir::Graph& graph) && {
    placement_.coverage.partitions = place(graph);
    placement_.coverage.unsupported = placement_.unsupported.size();
    placement_.coverage.adapters = placement_.adapters.size();
    return std::move(placement_);
  }

 private:
  /// The host and the target take turns, the host having the even ones, and each node runs in the
  /// first turn that it can. Returns how many the target has, in subgraphs on the host too.
  std::size_t place(const ir::Graph& graph) {
    std::size_t last_turn = 0, inner_partitions = 0;
    for (const Node& node : graph) {
      if (node.is("Constant")) continue;
      const std::size_t earlier = placement_.unsupported.size();
      const bool is_accepted = judge(node);
      std::size_t inside = 0;
      for_each_subgraph(node, [&](const ir::Graph& subgraph) { inside += place(subgraph); });
      const bool is_on_target = is_accepted && placement_.unsupported.size() == earlier;
      if (!is_on_target) inner_partitions += inside;

      std::size_t& turn = turns_[node.id];
      for_each_dependency(node, [&](const ir::Value& value) {
        if (value.producer && value.graph == &graph)
          turn = std::max(turn, turns_[value.producer->id]);
      });
      if ((turn % 2 == 1) != is_on_target) ++turn;
      last_turn = std::max(last_turn, turn);
    }
    return ((last_turn + 1) / 2) + inner_partitions;
  }

  bool judge(const Node& node) {
    ++placement_.coverage.nodes;
    if (supports_.accepts(node, facts_)) return true;
    (edge_.contains(&node) ? placement_.adapters : placement_.unsupported).push_back(&node);
    return false;
  }

  const Supports& supports_;
  analysis::Facts& facts_;
  Nodes edge_;
  std::vector<std::size_t> turns_;  ///< By node id.
  Placement placement_;
};

}  // namespace

Placement place_nodes(const ir::Model& model, const Supports& supports, analysis::Facts& facts) {
  return Placer(model, supports, facts).run(model.main_graph());
}

Coverage coverage_of(const ir::Model& model, const Supports& supports) {
  analysis::Facts facts(model, analysis::Basis::Declarations);
  return place_nodes(model, supports, facts).coverage;
}

}  // namespace regraft::engine
