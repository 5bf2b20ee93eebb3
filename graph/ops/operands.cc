#include "graph/ops/operands.h"

#include <algorithm>

#include "graph/ops/comparison.h"
#include "graph/ops/node_facts.h"
#include "graph/values/convert.h"

namespace regraft::ops {
namespace {

/// The operand as the node has it; `None` if it does not.
std::optional<Datum> read_given(const ir::Node& node, std::string_view name,
                                const FactTable& facts) {
  const Slot slot = slot_of(*node.op, name);
  if (const ir::Attribute* attribute = node.attribute(slot.attribute.value_or(name)))
    return analysis::from_attribute(*attribute);
  const ir::Value* input = slot.input ? node.input(*slot.input) : nullptr;
  if (!input || is_placeholder(node, *slot.input, facts)) return None();
  const ir::TensorRef tensor = facts.of(*input).tensor();
  if (!tensor) return std::nullopt;
  return tensor->size() == 1 && has_role(node, *slot.input, kScalar | kVectorOfOne)
             ? item_at(analysis::elements_of(*tensor), std::int64_t{0})
             : analysis::from_tensor(*tensor);
}

/// What the operand means where that is neither `given` nor the default: the opset lacks it and
/// behaves otherwise, or another operand overrules it.
std::optional<Datum> overriding_meaning(const NodeFacts& n, std::string_view name,
                                        const Datum& given) {
  const OpInfo& op = info_of(n.node);
  if (const Operand* own = op.operand(name); own && n.node.op->opset < own->implied.before)
    return own->implied.value(n);
  const auto meaning = OperandInfo(op, name)[&Operand::meaning];
  return meaning ? meaning(n, given) : std::nullopt;
}

}  // namespace

Slot slot_of(const ir::Schema& schema, const OpInfo& op, std::string_view name) {
  const Operand* operand = op.operand(name);
  const std::string_view attribute =
      operand && !operand->attribute.empty() ? operand->attribute : name;
  if (schema.attribute(attribute)) return {.attribute = attribute};
  return {.input = schema.input_named(operand ? operand->name : name),
          .is_vector_of_one = operand && operand->roles.has_any(kVectorOfOne)};
}

Slot slot_of(const ir::Op& op, std::string_view name) {
  return op.schema ? slot_of(*op.schema, info_of(op), name) : Slot{.attribute = name};
}

bool same_operand(const OpInfo& op, std::string_view a, std::string_view b) {
  return a == b || (op.operand(a) && op.operand(a) == op.operand(b));
}

std::optional<Datum> read_operand(const ir::Node& node, std::string_view name, FactTable& facts) {
  std::optional<Datum> value = read_given(node, name, facts);
  if (!value || !node.op->schema) return value;
  // A name that ONNX uses too need not mean the same in a declared op.
  if (node.op->declared) return value->is_none() ? default_operand(node, name, facts) : value;
  if (std::optional<Datum> overriding = overriding_meaning({node, facts}, name, *value))
    value = std::move(overriding);
  return normalize_operand(node, name,
                           value->is_none() ? default_operand(node, name, facts) : *value, facts);
}

Datum normalize_operand(const ir::Node& node, std::string_view name, Datum value,
                        const FactTable& facts) {
  if (node.is_opaque()) return value;
  const OperandInfo operand(info_of(*node.op), name);
  if (const auto* number = value.get<std::int64_t>(); number && operand.has(kDType)) {
    const bool is_dtype = *number > 0 && *number <= std::ssize(ir::all_dtypes());
    return is_dtype ? static_cast<ir::DType>(*number) : value;
  }
  std::optional<std::int64_t> rank = operand.has(kAxes | kAxisBound) && node.input(0)
                                         ? facts.of(*node.input(0)).rank()
                                         : std::nullopt;
  if (!rank) return value;
  if (operand.has(kResultAxes)) *rank += value.list() ? std::ssize(*value.list()) : 1;
  const auto from_front = [&](const Datum& axis) -> Datum {
    if (!axis.integer()) return axis;
    const std::int64_t counted = *axis.integer() < 0 ? *axis.integer() + *rank : *axis.integer();
    if (operand.has(kAxisBound)) return std::clamp<std::int64_t>(counted, 0, *rank);
    return counted < 0 ? axis : counted;
  };
  if (!value.list()) return from_front(value);
  Datum::List axes;
  std::ranges::transform(*value.list(), std::back_inserter(axes), from_front);
  if (!operand.has(kUnordered)) return axes;
  std::ranges::stable_sort(axes, {}, &Datum::integer);
  if (!operand.has(kResultAxes))
    axes.erase(std::ranges::unique(axes, {}, &Datum::integer).begin(), axes.end());
  return axes;
}

Datum default_operand(const ir::Node& node, std::string_view name, FactTable& facts) {
  const ir::Schema& schema = *node.op->schema;
  if (const auto stated = schema.default_attribute(name)) return analysis::from_attribute(*stated);
  const auto in_prose = OperandInfo(info_of(*node.op), name)[&Operand::default_value];
  if (in_prose && !node.is_opaque()) return in_prose({node, facts});
  if (schema.attribute(name) || node.op->declared) return None();
  for (const ir::Schema& other : ir::Schema::history(node.op->domain, node.op->type)) {
    if (const auto stated = other.default_attribute(name)) return analysis::from_attribute(*stated);
  }
  return None();
}

bool is_at_default(const ir::Node& node, std::string_view name, FactTable& facts) {
  const std::optional<Datum> value = read_operand(node, name, facts);
  return value && node.op->schema &&
         equal(*value, normalize_operand(node, name, default_operand(node, name, facts), facts),
               facts) == true;
}

std::vector<std::string_view> implied_operands(const ir::Node& node) {
  std::vector<std::string_view> names;
  for (const Operand& operand : info_of(node).operands) {
    if (node.op->opset < operand.implied.before) names.push_back(operand.name);
  }
  return names;
}

bool ever_implies_operands(const ir::Op& op) {
  return std::ranges::any_of(info_of(op).operands,
                             [](const Operand& operand) { return operand.implied.before > 0; });
}

bool is_placeholder(const ir::Node& node, std::size_t input, const FactTable& facts) {
  return input > 0 && node.input(input) && has(node, kHasPlaceholders) &&
         facts.of(*node.input(input)).type.shape == ir::Shape{0};
}

Datum::List leading_axes(std::int64_t count) {
  Datum::List axes;
  while (std::ssize(axes) < count) axes.emplace_back(std::ssize(axes));
  return axes;
}

Datum axes_below(std::optional<std::int64_t> count) {
  return count ? leading_axes(*count) : Datum();
}

Datum repeated(std::int64_t value, std::optional<std::int64_t> count) {
  return count ? Datum::List(*count, value) : Datum();
}

}  // namespace regraft::ops
