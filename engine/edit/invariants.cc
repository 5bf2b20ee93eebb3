#include "engine/edit/invariants.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "engine/edit/editor.h"

namespace regraft::engine {
namespace {

using ir::Node;
using ir::Value;

void invariant(bool holds, const Node& node, std::string_view problem) {
  if (holds) return;
  throw std::logic_error(
      fmt::format("{} {}", node.op ? ir::describe(node) : "a graph's end", problem));
}

void invariant(bool holds, const Value& value, std::string_view problem) {
  if (!holds) throw std::logic_error(fmt::format("'{}' {}", value.name, problem));
}

/// The value knows of the use, is in scope, and is defined before it.
void check_use(const Node& node, std::uint32_t input) {
  const Value* value = node.input(input);
  if (!value) return;
  const std::uint32_t place = node.use_positions.at(input);
  invariant(place < value->uses.size() && value->uses[place].node == &node &&
                value->uses[place].input == input,
            *value, "lacks one of its uses");
  invariant(value->graph && ir::is_within(node.graph, *value->graph), *value,
            "is read outside its scope");
  invariant(
      !value->producer || value->producer->order < ir::enclosing_node(node, *value->graph)->order,
      *value, "is read before it is defined");
}

void check_links(const Node& node) {
  invariant(node.next->previous == &node && node.previous->next == &node &&
                node.next->graph == node.graph,
            node, "is not linked into its graph");
  invariant(
      node.order < node.next->order && (!node.previous->op || node.previous->order < node.order),
      node, "is out of order");
  for (const Value* output : node.outputs) {
    if (!output) continue;
    invariant(output->producer == &node && output->graph == node.graph, *output,
              "does not belong to its node");
    invariant(!output->name.empty(), node, "has an output without a name");
  }
  ir::for_each_subgraph(node, [&](const ir::Graph& subgraph) {
    invariant(subgraph.owner == &node, node, "does not own its subgraph");
  });
}

void check_outcome(const Outcome& outcome) {
  for (const Node* node : outcome.added) {
    check_links(*node);
    for (std::uint32_t i = 0; i < node->inputs.size(); ++i) check_use(*node, i);
  }
  for (const auto [node, input] : outcome.rewired) {
    if (node->graph) check_use(*node, input);
  }
  for (const Node* node : outcome.removed) {
    for (const Value* output : node->outputs) {
      if (output) invariant(output->uses.empty(), *output, "is removed, but still used");
    }
  }
}

/// Checks a graph and those inside it, and resolves each name as a reader of the file would.
class ScopeChecker {
 public:
  std::ptrdiff_t work = 0;

  void check(const ir::Graph& graph) {
    scopes_.emplace_back();
    for (const ir::Declaration& input : graph.inputs) define(*input.value);
    for (const Value* value : graph.initializers) define(*value);
    for (const Node& node : graph) {
      check_links(node);
      check_inputs(node);
      ir::for_each_subgraph(node, [&](const ir::Graph& subgraph) { check(subgraph); });
      for (const Value* output : node.outputs) {
        if (output) define(*output);
      }
    }
    check_inputs(*graph.results);
    scopes_.pop_back();
  }

 private:
  void define(const Value& value) {
    if (!value.graph) return;
    ++work;
    invariant(scopes_.back().emplace(value.name, &value).first->second == &value, value,
              "is defined twice");
    for (const auto [node, input] : value.uses)
      invariant(node->graph && node->input(input) == &value, value, "lists a use that is gone");
    const auto is_by_name = [](const ir::Use& use) { return !use.node->op; };
    invariant(std::ranges::count_if(value.uses, is_by_name) == value.named_uses, value,
              "miscounts its uses by name");
  }

  void check_inputs(const Node& node) {
    for (std::uint32_t i = 0; i < node.inputs.size(); ++i, ++work) {
      check_use(node, i);
      if (const Value* value = node.inputs[i])
        invariant(resolve(value->name) == value, *value,
                  "is not what its name means where it is read");
    }
  }

  const Value* resolve(std::string_view name) const {
    for (std::size_t depth = scopes_.size(); depth-- > 0;) {
      if (const auto found = scopes_[depth].find(name); found != scopes_[depth].end())
        return found->second;
    }
    return nullptr;
  }

  std::vector<absl::flat_hash_map<std::string_view, const Value*>> scopes_;
};

}  // namespace

void InvariantChecker::fired(const Author& author, const Outcome& outcome, Editor& editor) try {
  constexpr std::ptrdiff_t kWorkPerFiring = 64;
  check_outcome(outcome);
  debt_ -= kWorkPerFiring;
  if (debt_ <= 0) check_model();
} catch (const std::logic_error& broken) {
  throw std::logic_error(
      fmt::format("after step {}, of '{}', {}", editor.firing_count(), author.id, broken.what()));
}

void InvariantChecker::check_model() {
  ScopeChecker checker;
  for (const ir::Graph* root : model_.root_graphs()) checker.check(*root);
  debt_ = checker.work;
}

}  // namespace regraft::engine
