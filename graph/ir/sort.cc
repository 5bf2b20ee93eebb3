#include "graph/ir/sort.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>

namespace regraft::ir {

Ordering order_by_dependency(std::span<const Node* const> roots,
                             absl::FunctionRef<const Node*(const Value&)> producer) {
  struct Step {
    const Node* node;
    bool leaving;
  };
  std::vector<Step> stack;
  for (const Node* root : roots | std::views::reverse) stack.push_back({root, false});

  Ordering ordering;
  absl::flat_hash_map<const Node*, bool> is_listed;  // False while the walk is inside the node.
  while (!stack.empty()) {
    const auto [node, leaving] = stack.back();
    stack.pop_back();
    const auto [entry, is_new] = is_listed.try_emplace(node, false);
    if (leaving) {
      entry->second = true;
      ordering.nodes.push_back(node);
    } else if (is_new) {
      stack.push_back({node, true});
      const auto first = std::ssize(stack);
      for_each_dependency(*node, [&](const Value& value) {
        if (const Node* before = producer(value)) stack.push_back({before, false});
      });
      // Earlier nodes, and drafts by age, are listed first.
      std::sort(stack.begin() + first, stack.end(), [](const Step& a, const Step& b) {
        return std::pair(a.node->order, a.node->id) > std::pair(b.node->order, b.node->id);
      });
    } else if (!entry->second) {
      return {.on_cycle = node};
    }
  }
  return ordering;
}

}  // namespace regraft::ir
