#include "matcher/builtins/region.h"

#include <algorithm>
#include <vector>

#include "graph/ops/op_info.h"

namespace regraft::matcher {
namespace {

/// It keeps the cost of a guard from growing with the graph.
constexpr std::size_t kLargestRegion = 64;

bool is_data_input(const ir::Node& node, std::size_t input) {
  return input == 0 || ops::has(node, ops::kBroadcasting) || ops::moves_elements_of(node, input);
}

}  // namespace

Datum region(const ir::Value& start, std::span<const std::string> borders, analysis::Facts& facts) {
  std::vector<const ir::Value*> found{&start};
  const auto add = [&](const ir::Value* value) {
    if (value && !facts.of(*value).constant && facts.of(*value).rank() != 0 &&
        found.size() <= kLargestRegion && std::ranges::count(found, value) == 0)
      found.push_back(value);
  };
  const auto connects = [&](const ir::Node& node) {
    return !ops::has(node, ops::kReadsShape) &&
           std::ranges::count(borders, node.op->full_name()) == 0;
  };
  const auto cross = [&](const ir::Node& node) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (is_data_input(node, i)) add(node.inputs[i]);
    }
    std::ranges::for_each(node.outputs, add);
  };
  Datum::List values;
  while (values.size() < found.size()) {
    const ir::Value* value = found[values.size()];
    if (!value->producer || value->graph != start.graph || found.size() > kLargestRegion ||
        value->uses.size() > kLargestRegion)
      return Unknown();
    if (connects(*value->producer)) cross(*value->producer);
    for (const auto& [reader, input] : value->uses) {
      if (!reader->op || reader->graph != start.graph) return Unknown();
      if (!connects(*reader)) continue;
      if (!is_data_input(*reader, input)) return Unknown();
      cross(*reader);
    }
    values.emplace_back(value);
  }
  return values;
}

}  // namespace regraft::matcher
