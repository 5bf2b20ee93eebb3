// Ops that change only a tensor's shape, or read only that.

#include "graph/ops/families/family.h"

namespace regraft::ops::reshape {
namespace {

void same_contents(const Transfer& t) {
  if (t.contents(0)) t.set_contents(*t.contents(0));
}

bool infer_identity(const PlainNode& n) { return n.set_shape(n.shape(0)); }

// Reshape and Flatten.

/// Nothing if it overflows.
std::optional<std::int64_t> product_of_constants(const Shape& shape) {
  std::int64_t product = 1;
  for (const Dim size : shape) {
    if (size.is_constant() && __builtin_mul_overflow(product, size.value(), &product))
      return std::nullopt;
  }
  return product;
}

bool infer_reshape(const PlainNode& n) {
  std::optional<Shape> target = shape_held_by(n, 1);
  const std::int64_t allows_zero = n.node.integer("allowzero", 0);
  if (!target || (allows_zero != 0 && allows_zero != 1)) return false;
  if (!n.inputs[1].contents && n.node.op->opset < 14) return false;
  const Shape& input = n.shape(0);
  Dim* left_over = nullptr;
  std::uint64_t copied = 0;
  for (std::size_t axis = 0; axis < target->size(); ++axis) {
    Dim& size = (*target)[axis];
    if (size == 0 && allows_zero == 0) {
      if (axis >= input.size()) return false;
      size = input[axis];
      copied |= std::uint64_t{1} << axis;
    } else if (size.value() < 0) {
      if (size != -1 || std::exchange(left_over, &size)) return false;
      size = Dim();
    }
  }
  const std::optional<std::int64_t> known = product_of_constants(*target);
  const std::optional<std::int64_t> count = product_of_constants(input);
  if (!known || !count || (left_over && known == 0)) return false;
  // An open size that is copied cancels out.
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (!input[axis].is_constant() && !has_axis(copied, axis)) left_over = nullptr;
  }
  if (left_over && *count % *known != 0) return false;
  if (left_over) *left_over = *count / *known;
  return n.set_shape(std::move(target));
}

void reshape_shape(const Transfer& t) {
  const std::optional<DimList> target = t.integers("shape");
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

void count_is_kept(const Transfer& t, Constraints& constraints) {
  if (!t.outputs[0].type.shape) return;
  Shape result = *t.outputs[0].type.shape;
  const Dim count = t.shape(0) ? t.dims.product(*t.shape(0)) : Dim();
  const DimList* target = t.contents(1);
  if (!target || target->size() != result.size() || std::ranges::count(*target, Dim(-1)) != 1)
    return constraints.require_equal(count, t.dims.product(result));

  // Beside a 0, nothing says what a -1 is. Under `allowzero`, ONNX Runtime 1.32 cancels the zeros.
  const Dim left_over =
      std::exchange(result[std::ranges::find(*target, Dim(-1)) - target->begin()], 1);
  const Dim others = t.dims.product(result);
  if (t.node.integer("allowzero", 0) == 0) constraints.require_positive(others);
  if (!count.is_known() || !others.is_known()) return;
  const auto [whole, known] = t.dims.cancel(count, others);
  constraints.require_exact(left_over, whole, known);
}

/// An older opset lacks `allowzero`, which does nothing without a 0.
void drop_idle_allowzero(Conversion& c) {
  if (contains(from_fact(c.required(1)), std::int64_t{0}, c.facts) == false)
    c.set("allowzero", None());
}

Datum sample_target(const Sample& s) {
  Dice& dice = s.dice;
  const Sizes& input = s.shape();
  Sizes target(dice.between(1, 4), 1);
  // A leading size that stays can be written as 0.
  const std::int64_t kept = std::min(dice.pick<std::int64_t>({0, 0, 1, 2}),
                                     std::min(std::ssize(target) - 1, std::ssize(input)));
  std::copy_n(input.begin(), kept, target.begin());
  for (std::int64_t size : std::span(input).subspan(kept)) {
    for (; size > 2 && size % 2 == 0; size /= 2)
      target[dice.between(kept, std::ssize(target) - 1)] *= 2;
    target[dice.between(kept, std::ssize(target) - 1)] *= size;
  }
  for (std::size_t i = 0; i < std::min(target.size(), input.size()); ++i) {
    if (target[i] == input[i] && s.integer("allowzero", 0) == 0 && dice.chance(0.5)) target[i] = 0;
  }
  if (dice.chance(0.4)) dice.pick(target) = -1;
  return Datum::list_of(target);
}

void flatten_shape(const Transfer& t) {
  if (!t.shape(0)) return;
  const std::span<const Dim> input = *t.shape(0);
  const std::int64_t axis = t.node.integer("axis", 1);
  const auto split = static_cast<std::size_t>(axis < 0 ? axis + std::ssize(input) : axis);
  if (split > input.size()) return;
  t.set_shape({t.dims.product(input.first(split)), t.dims.product(input.subspan(split))});
}

// Squeeze and Unsqueeze.

bool infer_squeeze(const PlainNode& n) {
  const auto axes = axis_bits(n.integers("axes", 1), n.rank(0));
  if (!axes || *axes == 0) return false;
  Shape shape;
  for (std::size_t axis = 0; axis < n.rank(0); ++axis) {
    const Dim size = n.shape(0)[axis];
    if (has_axis(*axes, axis) && size.is_constant() && size != 1) return false;
    if (!has_axis(*axes, axis)) shape.push_back(size);
  }
  return n.set_shape(std::move(shape));
}

bool infer_unsqueeze(const PlainNode& n) {
  const std::optional<Integers> written = n.integers("axes", 1);
  const std::size_t rank = n.rank(0) + (written ? written->size() : 0);
  const auto axes = axis_bits(written, rank);
  if (!axes || *axes == 0) return false;
  Shape shape;
  for (const Dim* next = n.shape(0).data(); shape.size() < rank;)
    shape.push_back(has_axis(*axes, shape.size()) ? Dim(1) : *next++);
  return n.set_shape(std::move(shape));
}

/// Before opset 11 ONNX passes over a negative axis, which the runtime counts from the back.
void unsqueeze_disputed(const Transfer& t) {
  const std::optional<DimList> axes = t.integers("axes");
  const auto is_negative = [](Dim axis) { return axis.is_constant() && axis.value() < 0; };
  if (t.node.op->opset < 11 && axes && std::ranges::any_of(*axes, is_negative))
    t.outputs[0].type.shape.reset();
}

/// Also, empty axes squeeze nothing by ONNX, and every unit dimension in the runtime.
void squeeze_disputed(const Transfer& t) {
  unsqueeze_disputed(t);
  const std::optional<DimList> axes = t.integers("axes", DimList{0});
  if (!axes || axes->empty()) t.outputs[0].type.shape.reset();
}

std::optional<Datum> squeezed_axes(const NodeFacts& /*node*/, const Datum& given) {
  return given.list() && given.list()->empty() ? std::optional<Datum>(Unknown()) : std::nullopt;
}

Datum unit_axes(const NodeFacts& n) {
  if (!n.shape(0)) return Unknown();
  Datum::List axes;
  for (std::int64_t axis = 0; axis < n.rank(0); ++axis) {
    const Truth is_unit = n.dims.equal((*n.shape(0))[axis], 1);
    if (!is_unit) return Unknown();
    if (*is_unit) axes.emplace_back(axis);
  }
  return axes;
}

void squeezed_axes_are_one(const Transfer& t, Constraints& constraints) {
  const std::optional<DimList> axes = t.integers("axes");
  if (!t.shape(0) || !axes) return;
  for (const Dim written : *axes) {
    if (const auto axis = normalize_axis(written, t.shape(0)->size()))
      constraints.require_equal((*t.shape(0))[*axis], 1);
  }
}

AxisRole squeeze_axis(const Axis& a) {
  const auto axes = a.axes(a.integers("axes", DimList()), a.rank());
  if (!axes || axes->empty() || std::ranges::count(*axes, a.axis) > 0) return {};
  return {Apart, {a.axis - count_below(*axes, a.axis)}};
}

AxisRole unsqueeze_axis(const Axis& a) {
  const auto written = a.integers("axes");
  auto axes = written ? a.axes(written, a.rank() + written->size()) : std::nullopt;
  if (!axes) return {};
  std::ranges::sort(*axes);
  std::size_t result = a.axis;
  for (const std::size_t added : *axes) result += added <= result ? 1 : 0;
  return {Apart, {result}};
}

Sizes with_unit_axis(Sizes shape, Dice& dice) {
  shape.insert(shape.begin() + dice.between(0, std::ssize(shape)), 1);
  return shape;
}

Datum sample_unit_axes(const Sample& s) {
  Sizes found = some_axes(s.rank(), s.rank(), s.dice);
  std::erase_if(found, [&](std::int64_t axis) { return size_at(s.shape(), axis) != 1; });
  found.resize(std::min<std::size_t>(found.size(), s.dice.between(1, 2)));
  return Datum::list_of(found);
}

Datum sample_new_axes(const Sample& s) {
  const std::int64_t count = s.dice.pick({1, 1, 2});
  return Datum::list_of(some_axes(s.rank() + count, count, s.dice));
}

// Shape and Size.

Datum input_rank(const NodeFacts& n) { return n.rank(0) ? Datum(*n.rank(0)) : Datum(); }

/// The sizes that a Shape gives of those of its input.
std::span<const Dim> sizes_read(const ir::Node& node, std::span<const Dim> input) {
  const std::int64_t rank = std::ssize(input);
  const auto clamp = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + rank : index, 0, rank);
  };
  const std::int64_t start = clamp(node.integer("start", 0));
  return input.subspan(start, std::max(start, clamp(node.integer("end", rank))) - start);
}

bool infer_shape(const PlainNode& n) {
  return n.set_shape(Shape{Dim(std::ssize(sizes_read(n.node, n.shape(0))))});
}

void shape_contents(const Transfer& t) {
  if (!t.shape(0)) return;
  const std::span<const Dim> sizes = sizes_read(t.node, *t.shape(0));
  t.set_contents({sizes.begin(), sizes.end()});
}

void size_contents(const Transfer& t) {
  if (t.shape(0)) t.set_contents({t.dims.product(*t.shape(0))});
}

constexpr Traits kNewShape = kReshaping | kMovesElements | kSafeOnEmpty;

constexpr OpInfo kOps[] = {
    {.type = "Reshape",
     .traits = kNewShape | kChecksOperands,
     .operands = {{.name = "shape", .roles = kShape, .sample = sample_target}},
     .infer = infer_reshape,
     .shape = reshape_shape,
     .contents = same_contents,
     .precondition = count_is_kept,
     .changes = {{14, drop_idle_allowzero, OpsetChange::Kind::Form}}},
    {.type = "Flatten",
     .traits = kNewShape | kChecksOperands,
     .shape = flatten_shape,
     .contents = same_contents},
    {.type = "Squeeze",
     .traits = kNewShape | kChecksOperands,
     .operands = {{.name = "axes",
                   .roles = kUnordered,
                   .default_value = unit_axes,
                   .meaning = squeezed_axes,
                   .sample = sample_unit_axes}},
     .infer = infer_squeeze,
     .disputed = squeeze_disputed,
     .contents = same_contents,
     .precondition = squeezed_axes_are_one,
     .axis_role = squeeze_axis,
     .sample_inputs = {.adjust_first = with_unit_axis}},
    {.type = "Unsqueeze",
     .traits = kNewShape | kChecksOperands,
     .operands = {{.name = "axes", .roles = kResultAxes | kUnordered, .sample = sample_new_axes}},
     .infer = infer_unsqueeze,
     .disputed = unsqueeze_disputed,
     .contents = same_contents,
     .axis_role = unsqueeze_axis},
    {.type = "Identity",
     .traits = kNewShape | kElementwise | kCopies | kIeee,
     .infer = infer_identity,
     .contents = same_contents},
    {.type = "Shape",
     .traits = kReadsShape | kChecksOperands,
     .operands = {{"start", kAxisBound},
                  {.name = "end", .roles = kAxisBound, .default_value = input_rank}},
     .infer = infer_shape,
     .contents = shape_contents},
    {.type = "Size", .traits = kReadsShape | kChecksOperands, .contents = size_contents},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::reshape
