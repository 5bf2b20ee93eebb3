#include "engine/edit/constant_range.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/edit/edit.h"
#include "graph/facts/magnitudes.h"
#include "graph/ops/op_info.h"

namespace regraft::engine {

void check_range(const ir::Node& node, const ir::Tensor& result, const analysis::Facts& facts) {
  const auto sizes =
      ops::has(node, ops::kCheckOverflow) ? analysis::magnitudes(result) : std::nullopt;
  if (!sizes) return;
  const ir::DTypeInfo& type = ir::info(result.dtype);
  if (!std::isfinite(sizes->largest))
    throw Refusal(
        fmt::format("a {} of constants would not be finite in {}", node.op->type, type.name));
  const auto is_nonzero = [&](const ir::Value* input) {
    const auto read = analysis::magnitudes(*facts.of(*input).constant);
    return read && read->largest != 0;
  };
  if (ops::has(node, ops::kCheckUnderflow) &&
      sizes->largest < std::ldexp(1, 1 - type.exponent_bias) &&
      std::ranges::all_of(node.inputs, is_nonzero))
    throw Refusal(fmt::format("a {} of constants would underflow in {}", node.op->type, type.name));
}

}  // namespace regraft::engine
