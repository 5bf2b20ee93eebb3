#include "engine/edit/ports.h"

#include <algorithm>

namespace regraft::engine {

using ir::Declaration;

std::vector<Declaration> listed_inputs_of(const ir::Model& model) {
  std::vector<Declaration> inputs = model.main_graph().inputs;
  std::erase_if(inputs, [](const Declaration& input) { return !input.value->graph; });
  return inputs;
}

std::vector<Declaration> inputs_of(const ir::Model& model) {
  std::vector<Declaration> inputs = listed_inputs_of(model);
  std::erase_if(inputs, [&](const Declaration& input) { return model.is_fixed(*input.value); });
  return inputs;
}

std::vector<Declaration> outputs_of(const ir::Model& model) {
  const ir::Graph& graph = model.main_graph();
  std::vector<Declaration> outputs;
  for (std::size_t i = 0; i < graph.output_declarations.size(); ++i)
    outputs.push_back({graph.results->inputs[i], graph.output_declarations[i]});
  return outputs;
}

const Declaration* find_named(std::span<const Declaration> list, std::string_view name) {
  const auto found =
      std::ranges::find_if(list, [&](const Declaration& each) { return each.value->name == name; });
  return found == list.end() ? nullptr : &*found;
}

std::vector<std::string> names_of(std::span<const Declaration> list) {
  std::vector<std::string> names;
  for (const Declaration& each : list) names.push_back(each.value->name);
  return names;
}

}  // namespace regraft::engine
