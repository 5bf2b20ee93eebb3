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
  const auto one = [&]() -> ir::Number {
    if (!ir::is_float(dtype))
      return dice.between(std::max<std::int64_t>(ir::integer_range(dtype).lowest, -3),
                          dtype == DType::Bool ? 1 : 3);
    return dice.chance(0.4) ? dice.pick({0.0, 1.0, -1.0, 2.0, 0.5})
                            : static_cast<double>(dice.between(-16, 24)) / 8;
  };
  std::vector<ir::Number> numbers(ir::element_count(shape).value_or(0), one());
  if (dice.chance(0.7)) std::ranges::generate(numbers, one);
  return ir::make_tensor(dtype, std::move(shape), numbers);
}

}  // namespace regraft::verify
