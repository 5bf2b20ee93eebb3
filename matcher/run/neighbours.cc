#include "matcher/run/neighbours.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "matcher/run/node_parts.h"

namespace regraft::matcher {
namespace {

/// Visits the nodes of `graph` up to `distance` steps after `value`, some twice, until `visit`
/// returns true. It goes through the value's uses from `start` outward.
bool any_user(const ir::Value& value, int distance, const ir::Graph& graph,
              absl::FunctionRef<bool(const ir::Node&)> visit, std::size_t start = 0) {
  const auto leads_to_one = [&](const ir::Node& user) {
    if (!user.op || user.graph != &graph) return false;
    return visit(user) ||
           (distance > 1 && std::ranges::any_of(user.outputs, [&](const ir::Value* output) {
              return output && any_user(*output, distance - 1, graph, visit);
            }));
  };
  const ir::Uses& uses = value.uses;
  for (std::size_t step = 0; distance > 0 && step < uses.size(); ++step) {
    if (step < start && leads_to_one(*uses[start - step - 1].node)) return true;
    if (start + step < uses.size() && leads_to_one(*uses[start + step].node)) return true;
  }
  return false;
}

/// Where the node is among the value's uses; 0 if it is not.
std::size_t place_among_uses(const ir::Node& node, const ir::Value& value) {
  const auto* input = std::ranges::find(node.inputs, &value);
  return input == node.inputs.end() ? 0 : node.use_positions[input - node.inputs.begin()];
}

/// A few pointers, sorted.
template <typename T>
class Sorted {
 public:
  explicit Sorted(absl::InlinedVector<const T*, 16> items) : items_(std::move(items)) {
    std::ranges::sort(items_);
  }
  bool contains(const T* item) const { return std::ranges::binary_search(items_, item); }

 private:
  absl::InlinedVector<const T*, 16> items_;
};

Sorted<ir::Value> values_in(Range<Slot> slots, const Machine& machine) {
  absl::InlinedVector<const ir::Value*, 16> values;
  for (const Slot slot : machine.code()[slots]) {
    const View bound = machine[slot];
    for (const View each : bound.is_list() ? bound.items() : std::span(&bound, 1)) {
      if (each.value()) values.push_back(each.value());
    }
  }
  return Sorted(std::move(values));
}

}  // namespace

bool any_candidate(const code::Search& line, Machine& machine, const ir::Graph& graph,
                   absl::FunctionRef<bool(const ir::Node&)> visit, const ir::Node* near) {
  const ir::Value* best = nullptr;
  int distance = 0;
  const auto cost = [&](const ir::Value& value) {
    return std::pair(machine.facts.of(value).constant != nullptr, value.uses.size());
  };
  for (const Search::Anchor& anchor : machine.code()[line.anchors]) {
    const ir::Value* value = machine[anchor.slot].value();
    if (!value || (best && cost(*best) <= cost(*value))) continue;
    best = value;
    distance = anchor.distance;
  }
  const auto see_and_visit = [&](const ir::Node& node) {
    machine.see(first_output(node));
    return visit(node);
  };
  return best &&
         any_user(*best, distance, graph, see_and_visit, near ? place_among_uses(*near, *best) : 0);
}

std::vector<const ir::Node*> candidates_in_order(const code::Search& line, Machine& machine,
                                                 const ir::Graph& graph) {
  std::vector<const ir::Node*> nodes;
  any_candidate(line, machine, graph, [&](const ir::Node& node) {
    nodes.push_back(&node);
    return false;
  });
  std::ranges::sort(nodes, {}, &ir::Node::order);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  return nodes;
}

const ir::Use* outside_use(const Machine& machine, std::span<const ir::Node* const> nodes) {
  if (machine.code()->shares_all) return nullptr;
  const Sorted<ir::Node> inside({nodes.begin(), nodes.end()});
  const Sorted<ir::Value> shared = values_in(machine.code()->shared, machine);
  const Sorted<ir::Value> redefined = values_in(machine.code()->redefined, machine);
  const auto is_shared = [&](const ir::Value* output) { return shared.contains(output); };
  for (const ir::Node* node : nodes) {
    if (std::ranges::any_of(node->outputs, is_shared)) continue;
    for (const ir::Value* output : node->outputs) {
      if (!output || redefined.contains(output)) continue;
      for (const ir::Use& use : output->uses) {
        if (!inside.contains(use.node)) return &use;
      }
    }
  }
  return nullptr;
}

}  // namespace regraft::matcher
