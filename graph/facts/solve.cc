// Sharpens facts by what must hold for a graph to run. What one of its nodes requires holds at all
// the others and in their subgraphs, but not outside it, since a subgraph need not run.

#include <algorithm>

#include "graph/facts/conditions.h"
#include "graph/facts/facts.h"
#include "graph/ops/transfer.h"

namespace regraft::analysis {

absl::flat_hash_set<const ir::Node*> Facts::dead_nodes(const ir::Graph& graph) {
  absl::flat_hash_set<const ir::Node*> dead;
  const auto is_live = [&](const ir::Use& use) {
    return use.node != graph.pins && !dead.contains(ir::enclosing_node(*use.node, graph));
  };
  const auto is_read = [&](const ir::Value* output) {
    return output && std::ranges::any_of(output->uses, is_live);
  };
  for (const ir::Node* node = graph.results->previous; node != graph.results;
       node = node->previous) {
    if (std::ranges::none_of(node->outputs, is_read)) dead.insert(node);
  }
  return dead;
}

void Facts::solve_model() {
  const Revisions::Time inferred_at = revisions.now();
  if (basis_ == Basis::Constraints) {
    for (const ir::Graph* root : model_.root_graphs()) solve(*root);
  }
  inferred_at_ = inferred_at;
  earlier_shapes_.clear();
}

void Facts::solve(const ir::Graph& graph) {
  constexpr int kMostSweeps = 4;
  constraints_.insert(set_aside_.extract(&graph));
  Constraints& constraints =
      constraints_.try_emplace(&graph, dims_, constraints_at(graph.parent())).first->second;
  const std::size_t unconditional = constraints.version();
  require_condition_of(graph, *this, constraints);
  if (constraints.version() != unconditional) revisions.touch_all();
  const absl::flat_hash_set<const ir::Node*> dead = dead_nodes(graph);
  // A subgraph was inferred before the constraints around it were known.
  std::size_t applied = graph.owner ? 0 : constraints.version();
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    const std::size_t known = constraints.version();
    for (const ir::Declaration& input : graph.inputs) learn(*input.value, of(*input.value));
    for (const ir::Node& node : graph) {
      if (constraints.version() != applied) sharpen(node);
      // The constraints of a node that has not changed are known already.
      if (revisions.has_changed(node, inferred_at_) && !dead.contains(&node))
        add_constraints(node, constraints);
    }
    constraints.retry();
    applied = known;
    if (constraints.version() == known) break;
    revisions.touch_all();
  }
  for (const ir::Node& node : graph) {
    ir::for_each_subgraph(node, [&](const ir::Graph& inner) { solve(inner); });
    if (node.is("If")) decide_by_failure(node);
    refresh(node);
  }
}

void Facts::sharpen(const ir::Node& node) {
  for (const ir::Value* output : node.outputs) {
    if (!output) continue;
    Fact fact = of(*output);
    simplify(fact, node.graph);
    facts_.set(output->id, std::move(fact));
    if (is_vague(*output)) is_stale_[node.id] = true;
  }
  refresh(node);
}

void Facts::add_constraints(const ir::Node& node, Constraints& constraints) {
  const auto has_symbols = [&](const ir::Value* value) {
    if (!value) return false;
    const Fact& fact = of(*value);
    return fact.type.shape && std::ranges::any_of(*fact.type.shape, &Dim::is_symbol);
  };
  if (node.is_opaque() || !node.output(0) || contradictions_.contains(node.id)) return;
  if (std::ranges::none_of(node.inputs, has_symbols) && !has_symbols(node.output(0))) return;
  const std::size_t known = constraints.version();
  Fact result = of(*node.output(0));
  ops::require_preconditions({{node, *this}, {&result, 1}}, constraints);
  if (constraints.version() != known) sharpen(node);
}

void Facts::equate(const ir::Type& older, const ir::Type& newer, const ir::Graph* graph) {
  if (!older.shape || !newer.shape || older.shape->size() != newer.shape->size()) return;
  const auto own = constraints_.find(graph);
  for (std::size_t axis = 0; own != constraints_.end() && axis < older.shape->size(); ++axis) {
    const Dim was = (*older.shape)[axis];
    if (was == (*newer.shape)[axis] || dims_.is_from_inputs(was)) continue;
    const std::size_t known = own->second.version();
    own->second.require_equal(was, (*newer.shape)[axis]);
    if (own->second.version() != known) revisions.touch_all();
  }
}

bool Facts::is_vague(const ir::Value& value) const {
  const Fact& fact = of(value);
  const auto is_settled = [&](Dim dim) { return dims_.is_from_inputs(dim); };
  return !fact.type.shape || !std::ranges::all_of(*fact.type.shape, is_settled) ||
         (fact.contents && !std::ranges::all_of(*fact.contents, is_settled));
}

Constraints* Facts::constraints_at(const ir::Graph* graph) {
  for (; graph; graph = graph->parent()) {
    if (const auto found = constraints_.find(graph); found != constraints_.end())
      return &found->second;
  }
  return nullptr;
}

Dim Facts::simplify(Dim dim, const ir::Graph& graph) {
  Constraints* constraints = constraints_at(&graph);
  return constraints ? constraints->simplify(dim) : dim;
}

void Facts::simplify(Fact& fact, const ir::Graph* graph) {
  Constraints* constraints = constraints_at(graph);
  if (!constraints || constraints->version() == 0) return;
  const auto simplify_all = [&](std::span<Dim> dims) {
    for (Dim& dim : dims) dim = constraints->simplify(dim);
  };
  if (fact.type.shape) simplify_all(*fact.type.shape);
  if (fact.contents) simplify_all(*fact.contents);
}

}  // namespace regraft::analysis
