#include "graph/facts/integer_bounds.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>

#include "graph/ops/bounding.h"

namespace regraft::analysis {
namespace {

constexpr int kMostNewValues = 256;
constexpr std::int64_t kMostScanned = 1 << 22;

/// Of `count` items; 0 if there are none.
Bounds hull_of(std::int64_t count, auto&& bounds_at) {
  Bounds all = count > 0 ? bounds_at(0) : Bounds{0, 0};
  for (std::int64_t i = 1; i < count; ++i) all = hull(all, bounds_at(i));
  return all;
}

/// The result holds elements of the inputs that have its type, or is filled with 0.
Bounds moved_bounds(const ops::Bounding& b) {
  const ir::Schema& schema = *b.node.op->schema;
  Bounds all{0, 0};
  for (std::size_t i = 0; i < b.node.inputs.size(); ++i) {
    if (b.node.inputs[i] && schema.input(i).type_variable == schema.output(b.output).type_variable)
      all = hull(all, b[i]);
  }
  return all;
}

}  // namespace

Bounds IntegerBounds::of(const ir::Value& value) {
  budget_ = kMostNewValues;
  return find(value);
}

Bounds IntegerBounds::find(const ir::Value& value) {
  const ir::DType dtype = facts_.of(value).type.dtype;
  if ((!ir::is_integer(dtype) && dtype != ir::DType::Bool) || dtype == ir::DType::UInt64) return {};
  if (const auto earlier = known_.find(&value); earlier != known_.end()) return earlier->second;
  const auto [lowest, highest] = ir::integer_range(dtype);
  const Bounds of_type{lowest, static_cast<std::int64_t>(highest)};
  if (budget_-- <= 0) return of_type;
  const Bounds inferred = infer(value);
  return known_[&value] = of_type.contains(inferred) ? inferred : of_type;
}

Bounds IntegerBounds::infer(const ir::Value& value) {
  const Fact& fact = facts_.of(value);
  if (fact.constant && fact.constant->size() <= kMostScanned) {
    const ir::Elements elements(*fact.constant);
    return hull_of(elements.size(), [&](std::int64_t i) {
      const auto element = std::get<std::int64_t>(elements[i]);
      return Bounds{element, element};
    });
  }
  if (fact.contents && std::ranges::all_of(*fact.contents, &Dim::is_known)) {
    return hull_of(std::ssize(*fact.contents),
                   [&](std::int64_t i) { return facts_.dims().bounds((*fact.contents)[i]); });
  }
  return value.producer ? of_result(*value.producer, value) : Bounds();
}

Bounds IntegerBounds::of_result(const ir::Node& node, const ir::Value& value) {
  const auto transfer =
      ops::has(node, ops::kMovesElements) ? moved_bounds : ops::info_of(node).bounds;
  if (!transfer || node.depends_on_caller() || !facts_.contradiction(node).empty()) return {};
  const auto output = std::ranges::find(node.outputs, &value) - node.outputs.begin();
  const auto of_input = [&](const ir::Value& input) { return find(input); };
  return transfer({{node, facts_}, static_cast<std::size_t>(output), of_input});
}

}  // namespace regraft::analysis
