// Some models swing when a last bit changes: a value crosses a threshold, or a phase drifts. No
// other order of operations can then be expected to give the same outputs.

#include "verify/models/sensitivity.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/support/dice.h"
#include "verify/models/reference.h"

namespace regraft::verify {
namespace {

/// Biases and gains reach every layer. Smaller tensors may be scales, which decide sizes.
void nudge_weights(ir::Model& model, Dice& dice) {
  constexpr std::int64_t kFewest = 16, kMost = 1 << 14;
  model.for_each_graph([&](const ir::Graph& graph) {
    for (const ir::Value* value : graph.initializers) {
      const ir::TensorRef weight = value->initializer;
      if (weight && weight->size() >= kFewest && weight->size() <= kMost)
        model.edit(*value).initializer = nudged(weight, dice);
    }
  });
}

}  // namespace

ir::TensorRef nudged(const ir::TensorRef& tensor, Dice& dice) {
  if (!ir::is_float(tensor->dtype)) return tensor;
  const ir::Elements elements(*tensor);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const double value = ir::to_double(elements[i]);
    const double step = std::isnormal(value) ? ir::float_spacing(tensor->dtype, value) : 0;
    const double moved = value + (step * dice.pick({-2, -1, 1, 2}));
    numbers.emplace_back(std::abs(moved) <= ir::largest_float(tensor->dtype) ? moved : value);
  }
  const ir::TensorRef moved = ir::make_tensor(tensor->dtype, tensor->dims, numbers);
  return moved ? moved : tensor;
}

std::vector<OutputCheck::Difference> Reference::beyond_sensitivity(
    std::vector<OutputCheck::Difference> differences, const Tolerance& tolerance) const {
  context_->begin("measuring how sensitive the original is");
  // How far a swing goes is a matter of chance, and so is the run in which it happens.
  constexpr double kSpread = 30, kLastStart = 2;
  constexpr std::uint64_t kRounds = 4;
  std::vector<std::size_t> order;
  for (const OutputCheck::Difference& difference : differences) order.push_back(difference.run);
  order.erase(std::ranges::unique(order).begin(), order.end());

  // What stands in for the original is measured against itself, in a first round with no change.
  const bool stands_in = interface_ != original_;
  std::map<std::size_t, std::vector<analysis::RuntimeValue>> unchanged;
  const Exported exported =
      context_->meanings().exported(*interface_, "the original", stands_in ? Form::Any : form_);
  for (std::uint64_t round = stands_in ? 0 : 1; round <= kRounds && !differences.empty(); ++round) {
    if (round > 1 && context_->time_used() > kLastStart) break;
    Dice dice(round);
    ir::Model model = exported.read();
    if (round > 0) nudge_weights(model, dice);
    const std::unique_ptr<analysis::Session> session = load(model, Exported(model, "the original"));
    for (const std::size_t run : order) {
      if (std::ranges::count(differences, run, &OutputCheck::Difference::run) == 0) continue;
      const Feeding& feeding = runs_[run].feeding;
      analysis::Session::Inputs inputs = feeding.inputs;
      for (auto& [name, value] : inputs) {
        if (value.tensor && round > 0) value.tensor = nudged(value.tensor, dice);
      }
      std::vector<analysis::RuntimeValue> found;
      try {
        found = session->run_values(inputs);
      } catch (const analysis::RuntimeError&) {
        continue;
      }
      const auto& expected =
          unchanged.try_emplace(run, stands_in ? found : runs_[run].outputs).first->second;
      std::erase_if(differences, [&](const OutputCheck::Difference& difference) {
        const std::size_t i = difference.output;
        if (error_growth(runs_[difference.run].feeding.recipe.values) <
            error_growth(feeding.recipe.values))
          return false;
        const Deviation swing =
            measure(expected[i], found[i], adapted(tolerance, feeding.recipe.values));
        return swing.error * kSpread >= difference.deviation.error;
      });
    }
  }
  return differences;
}

}  // namespace regraft::verify
