// The shapes of results, as expressions over the sizes of inputs.

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "graph/facts/transfer.h"
#include "graph/ops/op_traits.h"

namespace regraft::analysis {
namespace {

using ir::Shape;

constexpr std::int64_t kBeyondAnySize = std::int64_t{1} << 62U;

Dim ceil_divide(Dims& dims, Dim a, std::int64_t positive) {
  return dims.floor_divide(dims.add(a, positive - 1), positive);
}

void broadcasting(const Transfer& t) {
  Shape shape;
  for (std::size_t i = 0; i < t.node.inputs.size(); ++i) {
    if (!t.shape(i)) return;
    shape = t.dims.broadcast(shape, *t.shape(i));
  }
  t.set_shape(std::move(shape));
}

void expand(const Transfer& t) {
  const Transfer::List target = t.operand("shape");
  if (target && t.shape(0))
    t.set_shape(t.dims.broadcast(*t.shape(0), Shape(target->begin(), target->end())));
}

void constant_of_shape(const Transfer& t) {
  if (const Transfer::List target = t.operand("input"))
    t.set_shape({target->begin(), target->end()});
}

void mat_mul(const Transfer& t) {
  const Shape* a = t.shape(0);
  const Shape* b = t.shape(1);
  if (!a || !b || a->size() < 2 || b->size() < 2) return;
  Shape shape = t.dims.broadcast(Shape(a->begin(), a->end() - 2), Shape(b->begin(), b->end() - 2));
  shape.insert(shape.end(), {(*a)[a->size() - 2], b->back()});
  t.set_shape(std::move(shape));
}

void reshape(const Transfer& t) {
  const Transfer::List target = t.operand("shape");
  if (!target) return;
  const Shape* input = t.shape(0);
  const bool zero_copies = t.node.integer("allowzero", 0) == 0;
  Shape shape;
  std::vector<std::size_t> open;
  for (const Dim entry : *target) {
    const std::size_t axis = shape.size();
    Dim size = t.dims.bounds(entry).low >= 0 ? entry : Dim();
    // Past the input's rank there is nothing to copy, and a 0 is an error.
    if (zero_copies && (!input || axis < input->size()))
      size = t.dims.or_else(size, input ? (*input)[axis] : Dim());
    if (!size.is_known() || (size != entry && entry != 0)) open.push_back(axis);
    shape.push_back(size);
  }

  // The count of elements settles a -1, or else the one entry that is in doubt.
  const auto left_over = std::ranges::find(*target, Dim(-1));
  const bool has_left_over = left_over != target->end();
  if (input && (has_left_over || open.size() == 1)) {
    Dim& size = shape[has_left_over ? left_over - target->begin() : open.front()];
    const Dim unsettled = std::exchange(size, 1);
    const Dim others = t.dims.product(shape);
    size = has_left_over || t.dims.bounds(others).low > 0
               ? t.dims.floor_divide(t.dims.product(*input), others)
               : unsettled;
  }
  t.set_shape(std::move(shape));
}

void flatten(const Transfer& t) {
  if (!t.shape(0)) return;
  const std::span<const Dim> input = *t.shape(0);
  const std::int64_t axis = t.node.integer("axis", 1);
  const auto split = static_cast<std::size_t>(axis < 0 ? axis + std::ssize(input) : axis);
  if (split > input.size()) return;
  t.set_shape({t.dims.product(input.first(split)), t.dims.product(input.subspan(split))});
}

void concat(const Transfer& t) {
  std::optional<Shape>& shape = t.outputs[0].type.shape;
  const auto axis = shape ? normalize_axis(t.node.integer("axis", 0), shape->size()) : std::nullopt;
  if (!axis) return;
  // ONNX Runtime lets an empty part have any sizes, and callers feed an empty cache that way. So
  // the others come from a part that cannot be empty, or else from the last, as a cache is first.
  Dim total = 0;
  const Shape* leading = nullptr;
  for (std::size_t i = 0; i < t.node.inputs.size(); ++i) {
    if (!t.shape(i) || t.shape(i)->size() != shape->size()) return;
    if (t.dims.bounds(total).low <= 0 && (!leading || (*t.shape(i))[*axis] != 0))
      leading = t.shape(i);
    total = t.dims.add(total, (*t.shape(i))[*axis]);
  }
  for (std::size_t i = 0; i < shape->size(); ++i) {
    if (!(*shape)[i].is_constant()) (*shape)[i] = (*leading)[i];
  }
  (*shape)[*axis] = total;
}

void split(const Transfer& t) {
  const auto axis =
      t.shape(0) ? normalize_axis(t.node.integer("axis", 0), t.shape(0)->size()) : std::nullopt;
  if (!axis) return;
  const Dim even = t.dims.divide_exactly((*t.shape(0))[*axis], std::ssize(t.outputs));
  const Transfer::List sizes = t.operand("split", std::vector<Dim>(t.outputs.size(), even));
  if (!sizes || sizes->size() != t.outputs.size()) return;
  for (std::size_t i = 0; i < sizes->size(); ++i) {
    if (!(*sizes)[i].is_known()) continue;
    Shape shape = *t.shape(0);
    shape[*axis] = (*sizes)[i];
    t.set_shape(std::move(shape), i);
  }
}

void pad(const Transfer& t) {
  if (!t.shape(0)) return;
  Shape shape = *t.shape(0);
  const Transfer::List pads = t.operand("pads");
  const Transfer::List axes = t.operand("axes", first_axes(shape.size()));
  if (!pads || !axes || pads->size() != 2 * axes->size()) return;
  for (std::size_t i = 0; i < axes->size(); ++i) {
    const auto axis = normalize_axis((*axes)[i], shape.size());
    if (!axis) return;
    shape[*axis] = t.dims.add(shape[*axis], t.dims.add((*pads)[i], (*pads)[axes->size() + i]));
  }
  t.set_shape(std::move(shape));
}

void tile(const Transfer& t) {
  const Transfer::List repeats = t.operand("repeats");
  if (!t.shape(0) || !repeats || repeats->size() != t.shape(0)->size()) return;
  Shape shape = *t.shape(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = t.dims.multiply(shape[axis], (*repeats)[axis]);
  t.set_shape(std::move(shape));
}

void range(const Transfer& t) {
  for (std::size_t i = 0; i < 3; ++i) {
    if (!t.contents(i) || t.contents(i)->size() != 1) return;
  }
  const Dim step = t.contents(2)->front();
  if (!step.is_constant() || step == 0 || step == std::numeric_limits<std::int64_t>::min()) return;
  const Dim distance = t.dims.multiply(
      t.dims.subtract(t.contents(1)->front(), t.contents(0)->front()), step.value() > 0 ? 1 : -1);
  t.set_shape({t.dims.max(ceil_divide(t.dims, distance, std::abs(step.value())), 0)});
}

/// A scale of 1 keeps a size, whatever the others do to theirs.
void resize(const Transfer& t) {
  const auto index = t.node.op->schema->input_named("scales");
  const Fact* scales = index ? t.input(*index) : nullptr;
  const ir::Attribute* mode = t.node.attribute("coordinate_transformation_mode");
  std::optional<Shape>& shape = t.outputs[0].type.shape;
  if (!scales || !scales->constant || !shape || !t.shape(0) || t.node.attribute("axes") ||
      scales->constant->size() != std::ssize(*shape) || t.shape(0)->size() != shape->size() ||
      scales->type.dtype != ir::DType::Float32 ||
      (mode && mode->single<std::string>() == "tf_crop_and_resize"))
    return;
  const ir::Elements factors(*scales->constant);
  for (std::int64_t axis = 0; axis < factors.size(); ++axis) {
    if (ir::to_double(factors[axis]) == 1) (*shape)[axis] = (*t.shape(0))[axis];
  }
}

void slice(const Transfer& t) {
  const auto ranges = slice_ranges(t);
  if (!ranges) return;
  Shape shape = *t.shape(0);
  for (const SliceRange& range : *ranges) shape[range.axis] = range.count;
  t.set_shape(std::move(shape));
}

constexpr auto kShapeRules = std::to_array<TransferRule>({
    {"Concat", concat},
    {"ConstantOfShape", constant_of_shape},
    {"Expand", expand},
    {"Flatten", flatten},
    {"MatMul", mat_mul},
    {"Pad", pad},
    {"Range", range},
    {"Reshape", reshape},
    {"Resize", resize},
    {"Slice", slice},
    {"Split", split},
    {"Tile", tile},
    {"Upsample", resize},
});

/// A Slice's start or end, counted from the front and brought into [low, high].
Dim clamp_index(Dims& dims, Dim index, Dim size, Dim low, Dim high) {
  const Bounds bounds = dims.bounds(index);
  if (bounds.low >= 0) return dims.max(dims.min(index, high), low);
  if (bounds.high > 0) return {};
  // So many from the end, unless that is 0, which counts from the front.
  if (bounds.high == 0) index = dims.multiply(dims.or_else(dims.multiply(index, -1), size), -1);
  // Exporters write "from the very start" as a number that would overflow.
  if (bounds.high < -std::min(dims.bounds(size).high, kBeyondAnySize)) return low;
  return dims.min(dims.max(dims.add(size, index), low), high);
}

SliceRange slice_range(Dims& dims, std::size_t axis, Dim size, Dim start, Dim end, Dim step) {
  SliceRange range{.axis = axis, .step = step};
  if (!step.is_constant() || step == 0 || step == std::numeric_limits<std::int64_t>::min())
    return range;
  Dim distance;
  if (step.value() > 0) {
    range.first = clamp_index(dims, start, size, 0, size);
    distance = dims.subtract(clamp_index(dims, end, size, 0, size), range.first);
  } else if (dims.bounds(size).low > 0 &&
             dims.bounds(end).high < std::numeric_limits<std::int32_t>::max()) {
    const Dim last = dims.subtract(size, 1);
    range.first = clamp_index(dims, start, size, 0, last);
    distance = dims.subtract(range.first, clamp_index(dims, end, size, -1, last));
  }
  range.count = dims.max(ceil_divide(dims, distance, std::abs(step.value())), 0);
  return range;
}

}  // namespace

std::optional<std::vector<SliceRange>> slice_ranges(const Transfer& transfer) {
  const Shape* shape = transfer.shape(0);
  const Transfer::List starts = transfer.operand("starts");
  const Transfer::List ends = transfer.operand("ends");
  if (!shape || !starts || !ends) return std::nullopt;
  const std::size_t count = starts->size();
  const Transfer::List axes = transfer.operand("axes", first_axes(count));
  const Transfer::List steps = transfer.operand("steps", std::vector<Dim>(count, 1));
  if (!axes || !steps || ends->size() != count || axes->size() != count || steps->size() != count) {
    return std::nullopt;
  }
  std::vector<SliceRange> ranges;
  for (std::size_t i = 0; i < count; ++i) {
    const auto axis = normalize_axis((*axes)[i], shape->size());
    if (!axis) return std::nullopt;
    ranges.push_back(
        slice_range(transfer.dims, *axis, (*shape)[*axis], (*starts)[i], (*ends)[i], (*steps)[i]));
  }
  return ranges;
}

void refine_shapes(const Transfer& transfer) {
  if (is_broadcasting(transfer.node)) return broadcasting(transfer);
  dispatch(kShapeRules, transfer);
}

}  // namespace regraft::analysis
