#include "engine/editing/constant_range.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/editing/edit.h"

namespace regraft::engine {
namespace {

struct Arithmetic {
  std::string_view type;
  /// A sum that comes out tiny is exact, and a product that does has lost its digits.
  bool can_underflow;
};
constexpr auto kArithmetic = std::to_array<Arithmetic>({
    {"Add", false},
    {"Cast", true},
    {"Div", true},
    {"MatMul", true},
    {"Mul", true},
    {"Pow", true},
    {"Reciprocal", true},
    {"ReduceSum", false},
    {"Sqrt", false},
    {"Sub", false},
});

/// Without their signs, IEEE numbers are ordered as their bits are, with NaN last.
template <typename Bits>
double largest_by_bits(const ir::Tensor& tensor) {
  Bits largest = 0;
  tensor.raw().stream([&](std::string_view piece) {
    for (std::size_t at = 0; at + sizeof(Bits) <= piece.size(); at += sizeof(Bits)) {
      Bits bits = 0;
      std::memcpy(&bits, &piece[at], sizeof(Bits));
      largest = std::max<Bits>(largest, bits & (std::numeric_limits<Bits>::max() >> 1U));
    }
  });
  return ir::decode_float(tensor.dtype, largest);
}

}  // namespace

std::optional<double> largest_magnitude(const ir::Tensor& tensor) {
  switch (ir::is_float(tensor.dtype) ? ir::info(tensor.dtype).bits : 0) {
    case 16: return largest_by_bits<std::uint16_t>(tensor);
    case 32: return largest_by_bits<std::uint32_t>(tensor);
    case 64: return largest_by_bits<std::uint64_t>(tensor);
    default: return std::nullopt;
  }
}

void check_range(const ir::Node& node, const ir::Tensor& result, const analysis::Facts& facts) {
  const auto* op =
      std::ranges::find(kArithmetic, std::string_view(node.op->type), &Arithmetic::type);
  const auto largest = op == kArithmetic.end() ? std::nullopt : largest_magnitude(result);
  if (!largest) return;
  const ir::DTypeInfo& type = ir::info(result.dtype);
  if (!std::isfinite(*largest))
    throw Refusal(fmt::format("a {} of constants would not be finite in {}", op->type, type.name));
  const auto is_nonzero = [&](const ir::Value* input) {
    return largest_magnitude(*facts.of(*input).constant).value_or(0) != 0;
  };
  if (op->can_underflow && *largest < std::ldexp(1, 1 - type.exponent_bias) &&
      std::ranges::all_of(node.inputs, is_nonzero))
    throw Refusal(fmt::format("a {} of constants would underflow in {}", op->type, type.name));
}

}  // namespace regraft::engine
