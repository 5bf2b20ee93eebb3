// Random shapes and operands that make a node which runs, for the fuzzer of rules.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/ops/op_info.h"
#include "graph/support/dice.h"

namespace regraft::ops {

/// A node in the making, whose first input is there.
struct Sample {
  const OpInfo& op;
  ir::Schema schema;
  ir::DType dtype;
  std::vector<Sizes> shapes;    ///< Of its inputs so far.
  std::optional<Sizes> wanted;  ///< The shape that its reader would like.
  std::size_t output_count;
  /// Another operand of the node, chosen now if need be. `None` if the node leaves it out.
  absl::FunctionRef<Datum(std::string_view)> operand;
  Dice& dice;

  const Sizes& shape() const { return shapes[0]; }
  std::int64_t rank() const { return std::ssize(shape()); }
  std::int64_t spatial_rank() const { return rank() - 2; }
  std::int64_t size_on_axis() const;
  std::int64_t integer(std::string_view name, std::int64_t otherwise) const {
    return operand(name).integer().value_or(otherwise);
  }
  Sizes integers(std::string_view name) const { return integers_in(operand(name)); }
  Datum word(std::initializer_list<const char*> words) const {
    return std::string(dice.pick(words));
  }
};

/// For a first input. It follows `wanted` where the op allows.
Sizes first_shape(const OpInfo& op, const std::optional<Sizes>& wanted, Dice& dice);
/// For a later input that holds data.
Sizes later_shape(const Sample& s, std::string_view input);

/// Whether an input holds a shape, axes or the like, which `choose_value` gives.
bool is_structural(const OpInfo& op, std::string_view input);
/// For an attribute, or such an input. `None` if there is no telling what would do.
Datum choose_value(const Sample& s, std::string_view operand);

// What the functions of records share.

std::int64_t any_size(Dice& dice);
Sizes several(std::int64_t count, absl::FunctionRef<std::int64_t()> one);
/// A shape that broadcasts to this one.
Sizes narrower(Sizes shape, Dice& dice);
/// A shape that this one broadcasts to.
Sizes wider(Sizes shape, Dice& dice);
/// 1 for an axis that the shape lacks.
std::int64_t size_at(const Sizes& shape, std::int64_t axis);
/// Some axes of this rank, in any order and counted from either end.
Sizes some_axes(std::int64_t rank, std::int64_t count, Dice& dice);
/// A small number of the data's type.
Datum sample_number(const Sample& s);

}  // namespace regraft::ops
