// usage: extend MODEL TARGET OUT
#include <regraft/compare.h>
#include <regraft/extend.h>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace {

/// Dividing by a power of two is the same as multiplying by its reciprocal, to the last bit.
std::optional<bool> is_power_of_two(std::span<const regraft::Operand> arguments) {
  const std::optional<regraft::Tensor> tensor = arguments[0].tensor();
  const auto numbers = tensor ? tensor->numbers() : std::nullopt;
  if (!numbers) return std::nullopt;
  return std::ranges::all_of(*numbers, [](double number) {
    int exponent = 0;
    return std::frexp(number, &exponent) == 0.5 && std::abs(exponent) < 14;
  });
}

/// Splits a Concat of too many inputs in two. The next round looks at the second again.
void narrow_concats(regraft::Graph& graph, const regraft::Keywords& options) {
  const auto given = options.contains("most_inputs") ? options.at("most_inputs").integer() : 8;
  const std::int64_t most = std::max<std::int64_t>(given.value_or(8), 2);
  graph.for_each_node([&](regraft::Node node) {
    const std::vector<regraft::Tensor> inputs = node.inputs();
    if (node.op() != "Concat" || std::ssize(inputs) <= most) return;
    const regraft::Keywords keywords{{"axis", *node.attribute("axis")}};
    graph.edit([&](regraft::Edit& edit) {
      std::vector<regraft::Operand> rest{
          edit.add("Concat", {inputs.begin(), inputs.begin() + most}, keywords)};
      rest.insert(rest.end(), inputs.begin() + most, inputs.end());
      edit.replace(node.outputs()[0], edit.add("Concat", rest, keywords));
    });
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const regraft::Extensions extensions{
      .passes = {{.id = "acme.narrow-concats", .options = {"most_inputs"}, .run = narrow_concats}},
      .guards = {{.name = "is_power_of_two", .arity = 1, .holds = is_power_of_two}}};
  regraft::Model model = regraft::Model::load(argv[1]);
  const regraft::Audit audit =
      regraft::rewrite(model, regraft::Target::load(argv[2], {}, extensions));
  for (const auto& [id, tally] : audit.summary()) std::cout << id << ' ' << tally.fired << '\n';
  if (regraft::verify_rewrite(model, audit).verdict != regraft::Comparison::Verdict::Agree)
    return 1;
  model.save(argv[3]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
