#include "graph/facts/transfer.h"

#include <algorithm>

#include "graph/facts/facts.h"

namespace regraft::analysis {

const Fact* Transfer::input(std::size_t index) const {
  return node.input(index) ? &facts.of(*node.input(index)) : nullptr;
}

const ir::Shape* Transfer::shape(std::size_t index) const {
  return input(index) && input(index)->type.shape ? &*input(index)->type.shape : nullptr;
}

const std::vector<Dim>* Transfer::contents(std::size_t index) const {
  return input(index) && input(index)->contents ? &*input(index)->contents : nullptr;
}

Transfer::List Transfer::operand(std::string_view name, List otherwise) const {
  if (const ir::Attribute* attribute = node.attribute(name)) {
    return std::vector<Dim>(attribute->all<std::int64_t>().begin(),
                            attribute->all<std::int64_t>().end());
  }
  const std::optional<std::size_t> index = node.op->schema->input_named(name);
  if (!index || !input(*index)) return otherwise;
  if (contents(*index)) return *contents(*index);
  // Its length alone may settle a rank.
  const auto sizes = input(*index)->static_shape();
  if (!sizes || sizes->size() != 1 || sizes->front() > kMostTrackedElements) return std::nullopt;
  return std::vector<Dim>(sizes->front());
}

void Transfer::set_shape(ir::Shape shape, std::size_t output) const {
  ir::Type& type = outputs[output].type;
  for (Dim& dim : shape) dim = dim.is_constant() && dim.value() < 0 ? Dim() : dim;
  type.kind = ir::Type::Kind::Tensor;
  type.shape = std::move(shape);
}

void dispatch(std::span<const TransferRule> table, const Transfer& transfer) {
  const auto found =
      std::ranges::find(table, std::string_view(transfer.node.op->type), &TransferRule::type);
  if (found != table.end()) found->apply(transfer);
}

std::optional<std::size_t> normalize_axis(Dim axis, std::size_t rank) {
  const auto limit = static_cast<std::int64_t>(rank);
  if (!axis.is_constant() || axis.value() < -limit || axis.value() >= limit) return std::nullopt;
  return axis.value() < 0 ? axis.value() + limit : axis.value();
}

void refine(const Transfer& transfer) {
  drop_disputed(transfer);
  refine_shapes(transfer);
  track_contents(transfer);
}

std::vector<Dim> first_axes(std::size_t count) {
  std::vector<Dim> axes;
  for (std::size_t axis = 0; axis < count; ++axis)
    axes.emplace_back(static_cast<std::int64_t>(axis));
  return axes;
}

}  // namespace regraft::analysis
