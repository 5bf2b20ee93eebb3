#include "engine/passes/region.h"

#include <algorithm>
#include <ranges>

namespace regraft::engine {

using ir::Node;
using ir::Value;

bool Region::starts_from(const Value& value) const {
  return std::ranges::count(std::views::keys(sources), &value) > 0;
}

Region find_region(const ir::Graph& graph, const ir::Values& starts, const ir::Values& ends) {
  const absl::flat_hash_set<const Value*> stops(starts.begin(), starts.end());
  absl::flat_hash_set<const Value*> seen;
  Region region;
  std::vector<const Node*> pending;
  const auto reach = [&](const Value& value, const Node* reader) {
    if (!seen.insert(&value).second) return;
    if (stops.contains(&value) || !value.producer || value.graph != &graph) {
      region.sources.emplace_back(&value, reader);
    } else if (region.nodes.insert(value.producer).second) {
      pending.push_back(value.producer);
    }
  };
  for (const Value* end : ends) reach(*end, nullptr);
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    ir::for_each_dependency(*node, [&](const Value& value) { reach(value, node); });
  }
  return region;
}

}  // namespace regraft::engine
