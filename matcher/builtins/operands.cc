#include "matcher/builtins/operands.h"

#include <algorithm>
#include <array>

#include "matcher/builtins/convert.h"
#include "matcher/builtins/defaults.h"
#include "matcher/builtins/operators.h"

namespace regraft::matcher {
namespace {

/// An attribute that took another name when it became an input.
struct Renaming {
  std::string_view op, attribute, input;
  bool is_vector_of_one;
};
constexpr auto kRenamings = std::to_array<Renaming>({
    {"Pad", "value", "constant_value", false},
    {"TopK", "k", "K", true},
});

/// Integer attributes that hold an element type.
constexpr auto kDTypeAttributes = std::to_array<std::string_view>(
    {"dtype", "output_dtype", "precision", "softmax_precision", "stash_type", "to"});

const Renaming* find_renaming(std::string_view op, std::string_view name) {
  const auto* found = std::ranges::find_if(kRenamings, [&](const Renaming& renaming) {
    return renaming.op == op && (renaming.attribute == name || renaming.input == name);
  });
  return found == kRenamings.end() ? nullptr : found;
}

bool holds_dtype(std::string_view name) { return std::ranges::count(kDTypeAttributes, name) > 0; }

/// The rank that a negative axis in this operand counts against; nothing if it holds no axes.
std::optional<std::int64_t> rank_for_axes(const ir::Node& node, std::string_view name,
                                          const Datum& value, const analysis::Facts& facts) {
  const bool holds_axes =
      name == "axis" || name == "axes" || (node.is("Shape") && (name == "start" || name == "end"));
  const std::optional<std::int64_t> rank =
      holds_axes && node.input(0) ? facts.of(*node.input(0)).rank() : std::nullopt;
  if (!rank) return std::nullopt;
  if (node.is("Unsqueeze")) return *rank + (value.list() ? std::ssize(*value.list()) : 1);
  return node.is("OneHot") ? *rank + 1 : *rank;
}

/// The operand as the node spells it out; `None` if it does not.
std::optional<Datum> read_given(const ir::Node& node, std::string_view name,
                                const analysis::Facts& facts) {
  const Spelling spelling = spelling_of(node, name);
  if (const ir::Attribute* attribute = node.attribute(spelling.attribute.value_or(name)))
    return from_attribute(*attribute);
  const ir::Value* input = spelling.input ? node.input(*spelling.input) : nullptr;
  if (!input || is_placeholder(node, *spelling.input, facts)) return None();
  const ir::TensorRef tensor = facts.of(*input).tensor();
  if (!tensor) return std::nullopt;
  // Runtimes take a vector of one where a scalar is due.
  const bool is_scalar =
      spelling.is_vector_of_one || node.is("Clip") || name == "value" || name == "constant_value";
  return is_scalar && tensor->size() == 1 ? item_at(elements_of(*tensor), std::int64_t{0})
                                          : from_tensor(*tensor);
}

StaticType attribute_type(std::string_view name, ir::AttributeType type) {
  using enum ir::AttributeType;
  switch (type) {
    case Int: return holds_dtype(name) ? kDType : kNumber;
    case Float: return kNumber;
    case Ints:
    case Floats: return kNumber.list();
    case String: return kString;
    case Strings: return kString.list();
    default: return kAny;
  }
}

}  // namespace

Spelling spelling_of(const ir::Schema& schema, std::string_view op_type, std::string_view operand) {
  const Renaming* renaming = find_renaming(op_type, operand);
  const std::string_view attribute = renaming ? renaming->attribute : operand;
  if (schema.attribute(attribute)) return {.attribute = attribute};
  return {.input = schema.input_named(renaming ? renaming->input : operand),
          .is_vector_of_one = renaming && renaming->is_vector_of_one};
}

Spelling spelling_of(const ir::Node& node, std::string_view operand) {
  if (!node.op->schema) return {.attribute = operand};
  return spelling_of(*node.op->schema, node.op->type, operand);
}

bool same_operand(std::string_view op_type, std::string_view a, std::string_view b) {
  return a == b ||
         (find_renaming(op_type, a) && find_renaming(op_type, a) == find_renaming(op_type, b));
}

std::optional<Datum> read_operand(const ir::Node& node, std::string_view name,
                                  analysis::Facts& facts) {
  std::optional<Datum> value = read_given(node, name, facts);
  if (!value || !node.op->schema) return value;
  if (std::optional<Datum> overriding = overriding_meaning(node, name, *value, facts))
    value = std::move(overriding);
  return normalize_operand(node, name,
                           value->is_none() ? default_operand(node, name, facts) : *value, facts);
}

bool is_placeholder(const ir::Node& node, std::size_t input, const analysis::Facts& facts) {
  return input > 0 && node.input(input) && node.is("Resize") &&
         facts.of(*node.input(input)).type.shape == ir::Shape{0};
}

bool is_at_default(const ir::Node& node, std::string_view name, analysis::Facts& facts) {
  const std::optional<Datum> value = read_operand(node, name, facts);
  return value && node.op->schema &&
         equal(*value, normalize_operand(node, name, default_operand(node, name, facts), facts),
               facts) == true;
}

Datum normalize_operand(const ir::Node& node, std::string_view name, Datum value,
                        const analysis::Facts& facts) {
  if (node.is_opaque()) return value;
  if (const auto* number = value.get<std::int64_t>(); number && holds_dtype(name)) {
    const bool is_dtype = *number > 0 && *number <= std::ssize(ir::all_dtypes());
    return is_dtype ? static_cast<ir::DType>(*number) : value;
  }
  const std::optional<std::int64_t> rank = rank_for_axes(node, name, value, facts);
  if (!rank) return value;
  const auto from_front = [&](const Datum& axis) -> Datum {
    if (!axis.integer()) return axis;
    const std::int64_t counted = *axis.integer() < 0 ? *axis.integer() + *rank : *axis.integer();
    if (node.is("Shape")) return std::clamp<std::int64_t>(counted, 0, *rank);
    return counted < 0 ? axis : counted;
  };
  if (!value.list()) return from_front(value);
  Datum::List axes;
  std::ranges::transform(*value.list(), std::back_inserter(axes), from_front);
  // The axes of these are a set; those of others pair up with another operand.
  if (node.op->type.starts_with("Reduce") || node.is("Squeeze") || node.is("Unsqueeze")) {
    std::ranges::stable_sort(axes, {}, &Datum::integer);
    if (!node.is("Unsqueeze"))
      axes.erase(std::ranges::unique(axes, {}, &Datum::integer).begin(), axes.end());
  }
  return axes;
}

Datum::List leading_axes(std::int64_t count) {
  Datum::List axes;
  while (std::ssize(axes) < count) axes.emplace_back(std::ssize(axes));
  return axes;
}

std::optional<StaticType> operand_type(std::span<const ir::Schema> history,
                                       std::string_view op_type, std::string_view name) {
  std::optional<StaticType> type;
  for (const ir::Schema& schema : history) {
    const Spelling spelling = spelling_of(schema, op_type, name);
    if (spelling.attribute)
      return attribute_type(name, schema.attribute(*spelling.attribute)->type);
    if (spelling.input) type = kAny;
  }
  return type;
}

std::vector<std::string> operand_names(std::span<const ir::Schema> history) {
  std::vector<std::string> names;
  for (const ir::Schema& schema : history) {
    std::ranges::move(schema.attribute_names(), std::back_inserter(names));
    for (std::size_t i = 1; i < schema.declared_inputs(); ++i)
      names.emplace_back(schema.input(i).name);
  }
  return names;
}

}  // namespace regraft::matcher
