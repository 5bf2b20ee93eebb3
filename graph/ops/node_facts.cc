#include "graph/ops/node_facts.h"

#include "graph/ops/comparison.h"
#include "graph/ops/operands.h"

namespace regraft::ops {

const Fact* NodeFacts::input(std::size_t index) const {
  return node.input(index) ? &facts.of(*node.input(index)) : nullptr;
}

const ir::Shape* NodeFacts::shape(std::size_t index) const {
  return input(index) && input(index)->type.shape ? &*input(index)->type.shape : nullptr;
}

const DimList* NodeFacts::contents(std::size_t index) const {
  return input(index) && input(index)->contents ? &*input(index)->contents : nullptr;
}

std::optional<std::int64_t> NodeFacts::rank(std::size_t index) const {
  return input(index) ? input(index)->rank() : std::nullopt;
}

Datum NodeFacts::operand(std::string_view name) const {
  return read_operand(node, name, facts).value_or(Unknown());
}

bool NodeFacts::operand_is(std::string_view name, const Datum& value) const {
  return analysis::equal(operand(name), value, facts) == true;
}

std::optional<DimList> NodeFacts::integers(std::string_view name,
                                           std::optional<DimList> otherwise) const {
  if (const ir::Attribute* attribute = node.attribute(name))
    return DimList(attribute->all<std::int64_t>().begin(), attribute->all<std::int64_t>().end());
  const std::optional<std::size_t> index =
      node.op->schema ? node.op->schema->input_named(name) : std::nullopt;
  if (!index || !input(*index)) return otherwise;
  if (contents(*index)) return *contents(*index);
  // Its length alone may settle a rank.
  const auto sizes = input(*index)->static_shape();
  if (!sizes || sizes->size() != 1 || sizes->front() > analysis::kMostTrackedElements)
    return std::nullopt;
  return DimList(sizes->front());
}

std::optional<std::size_t> normalize_axis(Dim axis, std::size_t rank) {
  const auto limit = static_cast<std::int64_t>(rank);
  if (!axis.is_constant() || axis.value() < -limit || axis.value() >= limit) return std::nullopt;
  return axis.value() < 0 ? axis.value() + limit : axis.value();
}

DimList first_axes(std::size_t count) {
  DimList axes;
  for (std::size_t axis = 0; axis < count; ++axis)
    axes.emplace_back(static_cast<std::int64_t>(axis));
  return axes;
}

}  // namespace regraft::ops
