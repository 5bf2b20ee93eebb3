#include "verify/rules/fuzz/mutate.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "verify/rules/alterations.h"
#include "verify/rules/fuzz/operands.h"

namespace regraft::verify {

Sketch::Input* Subject::any_input(bool (*test)(const Sketch::Input&)) const {
  std::vector<Sketch::Input*> found;
  for (Sketch::Input& input : sketch.inputs) {
    if (test(input)) found.push_back(&input);
  }
  return found.empty() ? nullptr : dice.pick(found);
}

std::int64_t Subject::edge_integer() const {
  constexpr double kLargest = 70'000;
  std::vector<std::int64_t> limits;
  for (const double number : mentions.numbers) {
    if (number >= 3 && number <= kLargest && number == std::floor(number))
      limits.push_back(std::llround(number));
  }
  // A rule may also have forgotten a limit.
  const std::int64_t limit = limits.empty() || dice.chance(0.25)
                                 ? dice.pick({4, 4, 8, 8, 8, 16, 16, 32, 64, 128, 256})
                                 : dice.pick(limits);
  const std::int64_t step = limits.empty() ? 2 : dice.pick(limits);
  return dice.pick({limit - 1, limit, limit, limit + 1, limit + 1, limit + 2, limit + step,
                    2 * limit, (2 * limit) + 1, 3 * limit, dice.between(limit, 2 * limit)});
}

double Subject::edge_real() const {
  const double sign = dice.pick({1, 1, -1});
  if (mentions.numbers.empty() || dice.chance(0.35)) {
    // The last is where float32 has no fractions left.
    return sign * dice.pick({1e-12, 1e-8, 1e-5, 1e-3, 0.1, 20.0, 300.0, 1e4, 1e5, 12582912.0});
  }
  const double number = dice.pick(mentions.numbers);
  // A guard such as `abs(c - 0.7) < 0.01` has its edges at the sum and difference of its numbers.
  const double distance = std::min(dice.pick(mentions.numbers), number / 2);
  const double margin = distance * dice.pick({-0.99, 0.99});
  const double factor = dice.pick({0.1, 0.5, 0.999, 1.001, 2.0, 10.0});
  return sign * dice.pick({number, number, number * factor, number * factor, number + margin});
}

void Subject::set_shape(Sketch::Input& input, std::vector<Sketch::Size> shape) const {
  double size = 1;
  for (Sketch::Size& each : shape) {
    if (each.value < 0) return;
    if (input.constant) each.symbol.clear();
    size *= std::max(static_cast<double>(each.value), 1.0);
  }
  if (size > largest_size) return;
  const ir::TensorRef old = input.constant;
  reshape(input, input.dtype, std::move(shape));
  if (!old || input.constant->size() <= old->size() || !ir::is_float(input.dtype)) return;
  // Elements that repeat would hide a rule that takes the wrong ones.
  const std::vector<ir::Number> numbers = numbers_of(*old);
  const bool is_uniform =
      std::ranges::adjacent_find(numbers, std::ranges::not_equal_to()) == numbers.end();
  if (dice.chance(is_uniform ? 0.5 : 0.15)) return;
  if (ir::TensorRef fresh = choose_constant(input.dtype, input.dims(), dice))
    input.constant = std::move(fresh);
}

std::string Subject::add_input(Sketch::Input input) const {
  input.name = sketch.fresh_name();
  return sketch.inputs.emplace_back(std::move(input)).name;
}

}  // namespace regraft::verify
