#include "engine/edit/constant_range.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/edit/edit.h"
#include "graph/facts/magnitudes.h"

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

}  // namespace

void check_range(const ir::Node& node, const ir::Tensor& result, const analysis::Facts& facts) {
  const auto* op =
      std::ranges::find(kArithmetic, std::string_view(node.op->type), &Arithmetic::type);
  const auto sizes = op == kArithmetic.end() ? std::nullopt : analysis::magnitudes(result);
  if (!sizes) return;
  const ir::DTypeInfo& type = ir::info(result.dtype);
  if (!std::isfinite(sizes->largest))
    throw Refusal(fmt::format("a {} of constants would not be finite in {}", op->type, type.name));
  const auto is_nonzero = [&](const ir::Value* input) {
    const auto read = analysis::magnitudes(*facts.of(*input).constant);
    return read && read->largest != 0;
  };
  if (op->can_underflow && sizes->largest < std::ldexp(1, 1 - type.exponent_bias) &&
      std::ranges::all_of(node.inputs, is_nonzero))
    throw Refusal(fmt::format("a {} of constants would underflow in {}", op->type, type.name));
}

}  // namespace regraft::engine
