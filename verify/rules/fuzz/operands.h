// What a schema leaves unsaid: which shapes and operands make a node that runs.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/ir/schema.h"
#include "matcher/syntax/datum.h"
#include "verify/models/dice.h"

namespace regraft::verify {

using Sizes = std::vector<std::int64_t>;

/// A node in the making, whose first input is there.
struct Site {
  std::string_view op;
  ir::Schema schema;
  ir::DType dtype;
  std::vector<Sizes> shapes;    ///< Of its inputs so far.
  std::optional<Sizes> wanted;  ///< The shape that its reader would like.
  std::size_t output_count;
  /// Another operand of the node, chosen now if need be. `None` if the node leaves it out.
  absl::FunctionRef<matcher::Datum(std::string_view)> operand;
  Dice& dice;
};

/// For a first input. It follows `wanted` where the op allows.
Sizes first_shape(std::string_view op, const std::optional<Sizes>& wanted, Dice& dice);
/// For a later input that holds data.
Sizes later_shape(const Site& site, std::string_view input);

/// Whether an input holds a shape, axes or the like, which `choose_value` gives.
bool is_structural(std::string_view op, std::string_view input);
/// For an attribute, or such an input. `None` if there is no telling what would do.
matcher::Datum choose_value(const Site& site, std::string_view operand);

/// One that ONNX Runtime computes with, and most often float32. Unknown if none is allowed.
ir::DType choose_dtype(std::span<const ir::DType> allowed, Dice& dice);
/// Numbers of which rules go wrong most often: 0, 1, -1, and their neighbours.
ir::TensorRef choose_constant(ir::DType dtype, Sizes shape, Dice& dice);

}  // namespace regraft::verify
