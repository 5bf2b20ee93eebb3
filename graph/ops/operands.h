// A node's compile-time operands, by meaning: whether this opset has one as an attribute, as a
// constant input, or not at all.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ops/op_info.h"

namespace regraft::ops {

/// Where one version of an op has an operand. It has none if neither is set.
struct Slot {
  std::optional<std::string_view> attribute;
  std::optional<std::size_t> input;
  bool is_vector_of_one = false;  ///< The input holds, as `[k]`, what rules write as `k`.
};
Slot slot_of(const ir::Schema& schema, const OpInfo& op, std::string_view name);
/// An op without a schema has only attributes.
Slot slot_of(const ir::Op& op, std::string_view name);

/// Whether two keywords are one operand, under the names of different opsets.
bool same_operand(const OpInfo& op, std::string_view a, std::string_view b);

/// What the operand means for this node, with defaults filled in and axes counted from the front
/// where the rank is known. Nothing if it is an input that is known only at run time.
std::optional<Datum> read_operand(const ir::Node& node, std::string_view name, FactTable& facts);

/// `value` as `read_operand` would give it, if the node had it as this operand.
Datum normalize_operand(const ir::Node& node, std::string_view name, Datum value,
                        const FactTable& facts);

/// The default, also where it depends on a rank, and also if only other opsets have the operand.
/// `None` if there is none. The node must have a schema.
Datum default_operand(const ir::Node& node, std::string_view name, FactTable& facts);

/// Whether the operand provably means what it would if the newest opset's node left it out.
bool is_at_default(const ir::Node& node, std::string_view name, FactTable& facts);

/// The operands that the node's opset lacks, and for which it need not behave as the default would.
std::vector<std::string_view> implied_operands(const ir::Node& node);
/// Whether the op has such operands at any opset.
bool ever_implies_operands(const ir::Op& op);

/// Whether the input is an empty tensor that only stands in for one that is left out.
bool is_placeholder(const ir::Node& node, std::size_t input, const FactTable& facts);

/// What holds of an operand with this name in every op. Null if nothing does.
const Operand* common_operand(std::string_view name);

/// An operand's own record, and the common one that fills its gaps.
class OperandInfo {
 public:
  OperandInfo(const OpInfo& op, std::string_view name)
      : own_(op.operand(name)), common_(common_operand(name)) {}

  bool has(Roles roles) const {
    return (own_ && own_->roles.has_any(roles)) || (common_ && common_->roles.has_any(roles));
  }
  /// Null if neither has the function.
  template <typename Function>
  Function operator[](Function Operand::* field) const {
    if (own_ && own_->*field) return own_->*field;
    return common_ ? common_->*field : nullptr;
  }

 private:
  const Operand* own_;
  const Operand* common_;
};

/// `[0, 1, ..., count - 1]`
Datum::List leading_axes(std::int64_t count);

// For defaults. Each of the first two is unknown if the count is.

Datum axes_below(std::optional<std::int64_t> count);
Datum repeated(std::int64_t value, std::optional<std::int64_t> count);

template <std::int64_t Value>
Datum always(const NodeFacts& /*node*/) {
  return Value;
}

}  // namespace regraft::ops
