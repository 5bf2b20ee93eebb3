#include "engine/passes/named_tensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "graph/support/text.h"

namespace regraft::engine {

using ir::Declaration;
using ir::Node;
using ir::Value;

NamedTensors::NamedTensors(const ir::Model& model) : model_(model) {
  model.for_each_graph([&](const ir::Graph& graph) {
    const auto add = [&](const Value* value) {
      if (value && value->graph && !graph.function) values_.emplace(value->name, value);
    };
    for (const Declaration& input : graph.inputs) add(input.value);
    std::ranges::for_each(graph.initializers, add);
    for (const Node& node : graph) std::ranges::for_each(node.outputs, add);
  });
}

const Value* NamedTensors::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : found->second;
}

std::string NamedTensors::advice(std::string_view name) const {
  // Viewers show the names of nodes more readily than those of tensors.
  for (const Node& node : model_.main_graph()) {
    if (node.name == name && node.output(0))
      return fmt::format("; the node of that name makes '{}'", node.output(0)->name);
  }
  const auto names = std::views::keys(values_);
  return did_you_mean(name, std::vector(names.begin(), names.end()));
}

ir::Values NamedTensors::find_all(std::span<const std::string> names, ErrorList& errors) const {
  ir::Values values;
  for (const std::string& name : names) {
    const Value* value = find(name);
    if (!value) {
      const std::string hint = advice(name);
      errors.add(fmt::format("there is no tensor '{}'{}", name,
                             hint.empty() ? "; 'regraft info --tensors REGEX' lists them" : hint));
    } else if (std::ranges::count(values, value) > 0) {
      errors.add(fmt::format("'{}' is listed twice", name));
    } else {
      values.push_back(value);
    }
  }
  return values;
}

}  // namespace regraft::engine
