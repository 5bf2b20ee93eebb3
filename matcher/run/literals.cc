#include "matcher/run/literals.h"

#include <algorithm>
#include <cmath>

#include "graph/ops/op_info.h"
#include "graph/ops/operands.h"
#include "graph/support/exact.h"
#include "matcher/builtins/operators.h"

namespace regraft::matcher {
namespace {

/// `~v` is either of the two values of the type that `v` lies between.
bool is_about(double stored, double wanted, ir::DType dtype) {
  return stored == wanted ||
         (std::isfinite(wanted) && std::abs(stored - wanted) < ir::float_spacing(dtype, wanted) &&
          ir::decode_float(dtype, ir::encode_float(dtype, wanted).value_or(0)) != wanted);
}

bool all_elements_fit(View literal, bool is_approximate, const ir::Tensor& tensor) {
  if (literal.is_text()) {
    return !tensor.strings.empty() &&
           std::ranges::count(tensor.strings, literal.text()) == std::ssize(tensor.strings);
  }
  if (!literal.is_number() || !ir::Elements::readable(tensor.dtype) || tensor.size() == 0)
    return false;
  const auto is_literal = [&](auto value) {
    return std::is_eq(literal.is_integer() ? compare_exactly(value, literal.integer())
                                           : compare_exactly(value, literal.number()));
  };
  const auto all_fit = [&](const ir::Tensor& part) {
    const ir::Elements elements(part);
    for (std::int64_t i = 0; i < elements.size(); ++i) {
      const ir::Number element = elements[i];
      const bool fits = is_approximate && ir::is_float(tensor.dtype)
                            ? is_about(ir::to_double(element), literal.number(), tensor.dtype)
                            : std::visit(is_literal, element);
      if (!fits) return false;
    }
    return true;
  };
  // A weight shows in its first elements that it is no one number, and the rest stays on disk.
  constexpr std::int64_t kSample = 16;
  if (tensor.size() <= kSample) return all_fit(tensor);
  const Bytes start(tensor.raw().read(0, ir::raw_size(tensor.dtype, kSample)));
  return all_fit(*ir::make_tensor(tensor.dtype, {kSample}, start)) && all_fit(tensor);
}

bool may_widen_broadcast(const ir::Node& node, const ir::Shape& constant,
                         std::span<const ir::Value* const> constants, analysis::Facts& facts) {
  ir::Shape others;
  for (const ir::Value* input : node.inputs) {
    if (!input || std::ranges::count(constants, input) > 0 || !facts.of(*input).type.shape)
      continue;
    others = facts.dims().broadcast(others, *facts.of(*input).type.shape);
  }
  return facts.dims().broadcast(others, constant) != others;
}

bool is_parameter(const ir::Node& node, std::size_t input, const ir::Shape& shape) {
  if (node.is_opaque()) return false;
  if (const auto first = ops::info_of(node).first_parameter) return input >= *first;
  // Shapes and axes are always vectors.
  return shape == ir::Shape{1} && input < node.op->schema->max_inputs() &&
         node.op->schema->input_dtypes(input) == std::vector{ir::DType::Int64} &&
         !(ops::has(node, ops::kMovesElements) && ops::has_role(node, input, ops::kCoordinates));
}

}  // namespace

bool fits_literal(View literal, bool is_approximate, View subject, analysis::Facts& facts) {
  if (subject.is_tensor()) {
    const ir::TensorRef tensor = FactOf(subject, facts)->tensor();
    return tensor && all_elements_fit(literal, is_approximate, *tensor);
  }
  if (is_approximate && subject.is_real())
    return is_about(subject.number(), literal.number(), subject.real().stored_as);
  return equal(literal, subject, facts) == true;
}

View as_read_by(const ir::Node& node, std::string_view keyword, View operand, View literal,
                Machine& machine) {
  // An Unsqueeze counts an axis against a rank that depends on how many there are.
  const bool is_item = operand.is_list() && literal.is_integer();
  const View value = machine.arena.view_of(ops::normalize_operand(
      node, keyword,
      is_item ? Datum::List(operand.items().size(), to_datum(literal)) : to_datum(literal),
      machine.facts));
  return is_item ? item_at(value, std::int64_t{0}) : value;
}

bool may_widen(const ir::Node& node, std::span<const ir::Value* const> constants,
               analysis::Facts& facts) {
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (std::ranges::count(constants, node.inputs[i]) == 0) continue;
    const ir::Shape& shape = *facts.of(*node.inputs[i]).type.shape;
    if (shape.empty()) continue;
    if (ops::is_broadcasting(node) ? may_widen_broadcast(node, shape, constants, facts)
                                   : !is_parameter(node, i, shape)) {
      return true;
    }
  }
  return false;
}

}  // namespace regraft::matcher
