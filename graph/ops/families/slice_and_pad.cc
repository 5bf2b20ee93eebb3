// Ops that cut the ends off axes, or add to them.

#include <numeric>

#include "graph/ops/families/family.h"

namespace regraft::ops::slice_and_pad {
namespace {

// Slice.

constexpr std::int64_t kBeyondAnySize = std::int64_t{1} << 62U;
constexpr std::int64_t kEnd = std::numeric_limits<std::int64_t>::max();

/// The elements that a Slice takes along one axis: `count` of them, from `first`, `step` apart.
struct SliceRange {
  std::size_t axis;
  Dim first, count, step;
};

/// A Slice's start or end, counted from the front and brought into [low, high].
Dim clamp_index(Dims& dims, Dim index, Dim size, Dim low, Dim high) {
  const analysis::Bounds bounds = dims.bounds(index);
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

/// Nothing if it is not known which axes the Slice touches.
std::optional<std::vector<SliceRange>> slice_ranges(const Transfer& t) {
  const Shape* shape = t.shape(0);
  const std::optional<DimList> starts = t.integers("starts");
  const std::optional<DimList> ends = t.integers("ends");
  if (!shape || !starts || !ends) return std::nullopt;
  const std::size_t count = starts->size();
  const std::optional<DimList> axes = t.integers("axes", first_axes(count));
  const std::optional<DimList> steps = t.integers("steps", DimList(count, 1));
  if (!axes || !steps || ends->size() != count || axes->size() != count || steps->size() != count) {
    return std::nullopt;
  }
  std::vector<SliceRange> ranges;
  for (std::size_t i = 0; i < count; ++i) {
    const auto axis = normalize_axis((*axes)[i], shape->size());
    if (!axis) return std::nullopt;
    ranges.push_back(
        slice_range(t.dims, *axis, (*shape)[*axis], (*starts)[i], (*ends)[i], (*steps)[i]));
  }
  return ranges;
}

/// The same for constant operands. Nothing where ONNX and the runtime may differ.
std::optional<std::vector<SliceRange>> constant_ranges(const PlainNode& n) {
  const std::optional<Integers> starts = n.integers("starts", 1);
  const std::optional<Integers> ends = n.integers("ends", 2);
  if (!starts || !ends || starts->empty()) return std::nullopt;
  const std::size_t count = starts->size();
  Integers leading(count);
  std::iota(leading.begin(), leading.end(), 0);
  const std::optional<Integers> axes = n.integers("axes", 3, leading);
  const std::optional<Integers> steps = n.integers("steps", 4, Integers(count, 1));
  if (!axis_bits(axes, n.rank(0)) || !steps || ends->size() != count || axes->size() != count ||
      steps->size() != count) {
    return std::nullopt;
  }
  std::vector<SliceRange> ranges;
  for (std::size_t i = 0; i < count; ++i) {
    SliceRange& range = ranges.emplace_back(SliceRange{*normalize_axis((*axes)[i], n.rank(0))});
    const Dim open_or_fixed = n.shape(0)[range.axis];
    if (!open_or_fixed.is_constant()) continue;
    const std::int64_t size = open_or_fixed.value(), step = (*steps)[i];
    const auto from_front = [&](std::int64_t index) { return index < 0 ? index + size : index; };
    const std::int64_t start = from_front((*starts)[i]), end = from_front((*ends)[i]);
    if (size == 0 || step == 0 || !std::in_range<std::int32_t>(step) ||
        (step < 0 && (start < 0 || end >= size))) {
      return std::nullopt;
    }
    const std::int64_t first = std::clamp<std::int64_t>(start, 0, step > 0 ? size : size - 1);
    const std::int64_t distance = step > 0 ? std::clamp(end, first, size) - first
                                           : first - std::clamp<std::int64_t>(end, -1, first);
    range = {range.axis, first, (distance + std::abs(step) - 1) / std::abs(step), step};
  }
  return ranges;
}

bool infer_slice(const PlainNode& n) {
  const auto is_computed = [](const ir::KnownInput& each) { return each.type && !each.contents; };
  if (std::ranges::any_of(n.inputs.subspan(1), is_computed))
    return n.rank(0) > 0 && n.set_shape(Shape(n.rank(0)));
  const auto ranges = constant_ranges(n);
  if (!ranges) return false;
  Shape shape = n.shape(0);
  for (const SliceRange& range : *ranges) shape[range.axis] = range.count;
  return n.set_shape(std::move(shape));
}

Folded fold_slice(const Fold& f) {
  StridedView view = StridedView::of(f.tensor(0));
  view.dims = f.result_dims();
  for (const auto ranges = constant_ranges(f); const SliceRange& range : *ranges) {
    view.offset += range.first.value() * view.strides[range.axis];
    view.strides[range.axis] *= range.count == 1 ? 1 : range.step.value();
  }
  return copy_views(f.tensor(0), {&view, 1});
}

void slice_shape(const Transfer& t) {
  const auto ranges = slice_ranges(t);
  if (!ranges) return;
  Shape shape = *t.shape(0);
  for (const SliceRange& range : *ranges) shape[range.axis] = range.count;
  t.set_shape(std::move(shape));
}

void slice_contents(const Transfer& t) {
  const auto ranges = t.is_tracked_vector(0) ? slice_ranges(t) : std::nullopt;
  if (!ranges || ranges->size() != 1) return;
  const auto [axis, first, count, step] = ranges->front();
  if (!first.is_constant() || !count.is_constant()) return;
  DimList taken;
  for (std::int64_t i = 0; i < count.value(); ++i)
    taken.push_back((*t.contents(0))[first.value() + (i * step.value())]);
  t.set_contents(std::move(taken));
}

std::optional<std::int64_t> slice_count(const NodeFacts& n) {
  if (const Datum starts = n.operand("starts"); starts.list()) return std::ssize(*starts.list());
  const bool is_known = n.rank(1) == 1 && n.shape(1)->front().is_constant();
  return is_known ? std::optional<std::int64_t>(
                        std::min(n.shape(1)->front().value(), analysis::kLongestList))
                  : std::nullopt;
}

Datum slice_axes(const NodeFacts& n) { return axes_below(slice_count(n)); }

Datum slice_steps(const NodeFacts& n) { return repeated(1, slice_count(n)); }

AxisRole slice_axis(const Axis& a) {
  const auto starts = a.integers("starts");
  const auto ends = a.integers("ends");
  if (!starts || !ends) return {};
  const auto axes = a.axes(a.integers("axes", first_axes(starts->size())), a.rank());
  const auto steps = a.integers("steps", DimList(starts->size(), 1));
  if (!axes || !steps) return {};
  const std::size_t k = std::ranges::find(*axes, a.axis) - axes->begin();
  if (k == axes->size()) return same_axis(a);
  if (k >= std::min({starts->size(), ends->size(), steps->size()})) return {};
  const Dim start = (*starts)[k];
  const Dim end = (*ends)[k];
  const bool is_open = end.is_constant() && end.value() >= std::numeric_limits<std::int32_t>::max();
  if (start == 0 && is_open && (*steps)[k] == 1) return same_axis(a);
  if (may_come_from_size(start, a.size) || may_come_from_size(end, a.size)) return {};
  const bool takes_one = (*steps)[k] == 1 && ((start == 0 && end == 1) || (start == -1 && is_open));
  return takes_one ? AxisRole{Mixed} : AxisRole{Resized, {a.axis}};
}

template <std::int64_t... Choices>
Datum sample_per_axis(const Sample& s) {
  const std::int64_t count = std::max<std::int64_t>(std::ssize(s.integers("axes")), 1);
  return Datum::list_of(several(count, [&] { return s.dice.pick({Choices...}); }));
}

// Pad.

void pad_shape(const Transfer& t) {
  if (!t.shape(0)) return;
  Shape shape = *t.shape(0);
  const std::optional<DimList> pads = t.integers("pads");
  const std::optional<DimList> axes = t.integers("axes", first_axes(shape.size()));
  if (!pads || !axes || pads->size() != 2 * axes->size()) return;
  for (std::size_t i = 0; i < axes->size(); ++i) {
    const auto axis = normalize_axis((*axes)[i], shape.size());
    if (!axis) return;
    shape[*axis] = t.dims.add(shape[*axis], t.dims.add((*pads)[i], (*pads)[axes->size() + i]));
  }
  t.set_shape(std::move(shape));
}

AxisRole pad_axis(const Axis& a) {
  const auto pads = a.integers("pads");
  const auto axes = a.axes(a.integers("axes", first_axes(a.rank())), a.rank());
  if (!pads || !axes || pads->size() != 2 * axes->size()) return {};
  const std::size_t k = std::ranges::find(*axes, a.axis) - axes->begin();
  const bool stays = k == axes->size() || ((*pads)[k] == 0 && (*pads)[axes->size() + k] == 0);
  return {stays ? Apart : Resized, {a.axis}};
}

/// An open size is tried at 1.
bool reflects_too_much(const NodeFacts& n) {
  if (n.node.text("mode") != "reflect") return false;
  const Sizes pads = integers_in(n.operand("pads"));
  const Sizes axes = integers_in(n.operand("axes"));
  for (std::size_t i = 0; pads.size() == 2 * axes.size() && i < axes.size(); ++i) {
    if (axes[i] < 0 || axes[i] >= n.rank(0)) continue;
    const Dim size = (*n.shape(0))[axes[i]];
    const auto [less, more] = std::minmax(pads[i], pads[axes.size() + i]);
    if (more > 0 &&
        more >= (size.is_constant() ? size.value() : 1) + std::min<std::int64_t>(less, 0))
      return true;
  }
  return false;
}

Datum sample_pads(const Sample& s) {
  const Sizes axes = s.integers("axes");
  const std::int64_t count = axes.empty() ? s.rank() : std::ssize(axes);
  Sizes sizes = several(2 * count, [&] { return s.dice.pick({0, 0, 0, 1, 1, 1, 1, 2}); });
  if (count > 0 && s.dice.chance(0.1)) s.dice.pick(sizes) = -1;
  if (count > 2 && s.dice.chance(0.8)) sizes[0] = sizes[1] = sizes[count] = sizes[count + 1] = 0;
  return Datum::list_of(sizes);
}

Datum sample_fill(const Sample& s) {
  if (ir::is_float(s.dtype) && s.dice.chance(0.3))
    return Real{-std::numeric_limits<double>::infinity()};
  return s.dice.chance(0.6) ? std::int64_t{0} : sample_number(s);
}

Datum sample_mode(const Sample& s) { return s.word({"constant", "constant", "edge", "reflect"}); }

constexpr OpInfo kOps[] = {
    {.type = "Slice",
     .traits = kMovesElements | kSafeOnEmpty | kChecksOperands,
     .operands = {{.name = "starts", .sample = sample_per_axis<0, 0, 0, 1, 2, -1>},
                  {.name = "ends", .sample = sample_per_axis<kEnd, kEnd, 1, 2, 3, -1, -9>},
                  {.name = "axes", .default_value = slice_axes},
                  {.name = "steps",
                   .default_value = slice_steps,
                   .sample = sample_per_axis<1, 1, 1, 2, -1>}},
     .first_parameter = 1,
     .infer = infer_slice,
     // The runtime reads an end of INT_MAX as "to the end" in reverse too.
     .disputed = forget_sizes,
     .shape = slice_shape,
     .contents = slice_contents,
     .axis_role = slice_axis,
     .fold = fold_slice},
    {.type = "Pad",
     .traits = kMovesElements | kMayInflate,
     .operands = {{.name = "pads", .roles = kCount, .sample = sample_pads},
                  {.name = "constant_value",
                   .roles = kScalar,
                   .attribute = "value",
                   .default_value = always<0>,
                   .sample = sample_fill},
                  {.name = "mode", .sample = sample_mode}},
     .first_parameter = 1,
     .shape = pad_shape,
     .axis_role = pad_axis,
     .is_undefined = reflects_too_much,
     .changes = {{11, require_float32_operands}},
     .modes = {{"mode", "wrap", 19}}},
    {"CenterCropPad", {}, {{"shape", kShape}}},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::slice_and_pad
