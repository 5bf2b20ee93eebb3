#include "verify/rules/fuzz/operands.h"

#include <algorithm>

namespace regraft::verify {

using ir::DType;

DType choose_dtype(std::span<const DType> allowed, Dice& dice) {
  std::vector kinds{DType::Float32, DType::Float16, DType::Float64, DType::Int64,
                    DType::Int32,   DType::Int8,    DType::UInt8,   DType::Bool};
  std::erase_if(kinds, [&](DType dtype) { return std::ranges::count(allowed, dtype) == 0; });
  if (kinds.empty()) return DType::Unknown;
  return dice.chance(0.6) ? kinds.front() : dice.pick(kinds);
}

ir::TensorRef choose_constant(DType dtype, Sizes shape, Dice& dice) {
  if (!ir::Elements::readable(dtype)) return nullptr;
  // Weights that were trained are all different, and a variance or a scale is positive.
  const bool is_trained = dice.chance(0.35);
  const bool is_positive = dice.chance(0.25);
  const auto one = [&]() -> ir::Number {
    if (!ir::is_float(dtype)) {
      const auto [lowest, highest] = ir::integer_range(dtype);
      return dice.between(std::max<std::int64_t>(lowest, is_positive ? 1 : -3),
                          static_cast<std::int64_t>(std::min<std::uint64_t>(highest, 3)));
    }
    if (is_trained) return dice.real(is_positive ? 0.1 : -2, 2);
    if (is_positive) return static_cast<double>(dice.between(1, 24)) / 8;
    return dice.chance(0.4) ? dice.pick({0.0, 1.0, -1.0, 2.0, 0.5})
                            : static_cast<double>(dice.between(-16, 24)) / 8;
  };
  std::vector<ir::Number> numbers(ir::element_count(shape).value_or(0), one());
  if (is_trained || dice.chance(0.7)) std::ranges::generate(numbers, one);
  return ir::make_tensor(dtype, std::move(shape), numbers);
}

}  // namespace regraft::verify
