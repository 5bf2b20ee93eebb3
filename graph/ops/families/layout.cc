// Ops that rearrange, join, split or repeat elements.

#include "graph/ops/families/family.h"

namespace regraft::ops::layout {
namespace {

// Transpose.

/// Nothing unless it has each axis once.
std::optional<Integers> permutation(const PlainNode& n) {
  Integers reversed;
  for (std::int64_t axis = std::ssize(n.shape(0)); axis > 0; --axis) reversed.push_back(axis - 1);
  std::optional<Integers> perm = n.integers("perm", 1, reversed);
  return !reversed.empty() && std::ranges::is_permutation(*perm, reversed) ? perm : std::nullopt;
}

bool infer_transpose(const PlainNode& n) {
  const std::optional<Integers> perm = permutation(n);
  if (!perm) return false;
  Shape shape;
  for (const std::int64_t axis : *perm) shape.push_back(n.shape(0)[axis]);
  return n.set_shape(std::move(shape));
}

Folded fold_transpose(const Fold& f) {
  const Integers strides = StridedView::of(f.tensor(0)).strides;
  StridedView view{f.result_dims(), *permutation(f)};
  for (std::int64_t& axis : view.strides) axis = strides[axis];
  return copy_views(f.tensor(0), {&view, 1});
}

Datum reversed_axes(const NodeFacts& n) {
  if (!n.shape(0)) return Unknown();
  const DimList axes = first_axes(n.shape(0)->size());
  return Datum::List(axes.rbegin(), axes.rend());
}

std::string leaves_axes_out(const ir::Node& node, KnownInputs inputs) {
  const ir::Attribute* perm = node.attribute("perm");
  const std::size_t count = perm ? perm->all<std::int64_t>().size() : 0;
  const Shape* shape = known_shape(inputs, 0);
  return count > 0 && shape && count < shape->size() ? "its perm leaves out some axes" : "";
}

AxisRole transpose_axis(const Axis& a) {
  const auto perm = a.integers("perm", DimList());
  if (perm->empty()) return {Apart, {a.from_back() - 1}};
  const auto place = std::ranges::find_if(*perm, [&](Dim each) { return a.is_at(each); });
  return {Apart, {static_cast<std::size_t>(place - perm->begin())}};
}

Datum sample_permutation(const Sample& s) {
  Sizes axes = some_axes(s.rank(), s.rank(), s.dice);
  for (std::int64_t& axis : axes) axis += axis < 0 ? s.rank() : 0;
  return Datum::list_of(axes);
}

// Concat.

bool infer_concat(const PlainNode& n) {
  const std::optional<std::size_t> axis = n.axis(0);
  if (!axis || n.inputs.size() < 2) return false;
  Shape shape = n.shape(0);
  for (std::size_t input = 1; input < n.inputs.size(); ++input) {
    if (n.rank(input) != shape.size()) return false;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const Dim size = n.shape(input)[i];
      const bool are_constant = size.is_constant() && shape[i].is_constant();
      if (i == *axis) {
        shape[i] = are_constant ? shape[i].value() + size.value() : Dim();
        if (shape[i].value() > std::numeric_limits<std::int32_t>::max()) return false;
      } else if (are_constant && size != shape[i]) {
        return false;
      } else if (size.is_constant() || !shape[i].is_known()) {
        shape[i] = size;
      }
    }
  }
  return n.set_shape(std::move(shape));
}

Folded fold_concat(const Fold& f) {
  std::vector<Bytes> parts;
  for (const ir::KnownInput& input : f.inputs) parts.push_back(input.contents->raw());
  const std::int64_t rows = *ir::element_count(std::span(f.tensor(0).dims).first(*f.axis(0)));
  return {concatenate(std::move(parts), rows)};
}

void concat_shape(const Transfer& t) {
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

void concat_contents(const Transfer& t) {
  if (normalize_axis(t.node.integer("axis", 0), t.outputs[0].type.shape->size()) != 0) return;
  DimList joined;
  for (std::size_t i = 0; i < t.node.inputs.size(); ++i) {
    const DimList piece =
        t.contents(i) ? *t.contents(i) : DimList(tracked_size(*t.input(i)).value_or(0));
    joined.insert(joined.end(), piece.begin(), piece.end());
  }
  t.set_contents(std::move(joined));
}

/// ONNX Runtime does not look at an empty part, so one that may add nothing is left out.
void other_axes_agree(const Transfer& t, Constraints& constraints) {
  const std::optional<Shape>& result = t.outputs[0].type.shape;
  const auto axis =
      result ? normalize_axis(t.node.integer("axis", 0), result->size()) : std::nullopt;
  for (std::size_t i = 0; axis && i < t.node.inputs.size(); ++i) {
    const Shape* part = t.shape(i);
    if (!part || part->size() != result->size() || !constraints.is_positive((*part)[*axis]))
      continue;
    for (std::size_t other = 0; other < part->size(); ++other) {
      if (other != *axis) constraints.require_equal((*part)[other], (*result)[other]);
    }
  }
}

AxisRole concat_axis(const Axis& a) {
  if (a.axis == a.its_axis(0)) return {Resized, {a.axis}};
  AxisRole role = broadcast_axis(a);
  for (AxisRole::Partner& partner : role.partners) partner.broadcasts = false;
  return role;
}

Sizes sample_piece(const Sample& s) {
  Sizes shape = s.shape();
  const std::int64_t axis = s.integer("axis", 0);
  const std::int64_t place = axis < 0 ? axis + s.rank() : axis;
  if (place >= 0 && place < s.rank()) shape[place] = any_size(s.dice);
  return shape;
}

// Split.

Datum output_count(const NodeFacts& n) { return std::ssize(n.node.outputs); }

/// Where the parts cannot be equal, the last is the smaller.
Datum even_split(const NodeFacts& n) {
  const ir::Dim total =
      n.shape(0) ? item_at(Datum::list_of(*n.shape(0)), n.operand("axis")).dim() : ir::Dim();
  const std::int64_t parts = std::ssize(n.node.outputs);
  const ir::Dim each = ceil_divide(n.dims, total, parts);
  if (!each.is_known()) return Unknown();
  Datum::List sizes(parts, each);
  sizes.back() = n.dims.subtract(total, n.dims.multiply(each, parts - 1));
  return sizes;
}

bool infer_split(const PlainNode& n) {
  const std::optional<std::size_t> axis = n.axis(0);
  if (!axis) return false;
  const Dim total = n.shape(0)[*axis];
  for (ir::Type& part : n.outputs) part.shape.emplace(n.shape(0))[*axis] = Dim();
  if (!total.is_constant()) return true;

  // From opset 18, it has either the sizes or their count.
  const std::int64_t count = std::ssize(n.outputs);
  if (n.has_input(1) ? n.node.attribute("num_outputs") != nullptr
                     : n.node.op->opset >= 18 && n.node.integer("num_outputs", 0) != count) {
    return false;
  }
  const auto sizes = n.integers("split", 1, Integers(count, total.value() / count));
  if (!sizes || std::ssize(*sizes) != count) return false;
  std::int64_t left = total.value();
  for (std::size_t i = 0; const std::int64_t size : *sizes) {
    if (size < 0 || size > left) return false;
    left -= size;
    (*n.outputs[i++].shape)[*axis] = size;
  }
  return left == 0;
}

Folded fold_split(const Fold& f) {
  const std::size_t axis = *f.axis(0);
  std::vector<StridedView> parts;
  for (StridedView view = StridedView::of(f.tensor(0)); parts.size() < f.outputs.size();) {
    view.dims = f.result_dims(parts.size());
    parts.push_back(view);
    view.offset += view.dims[axis] * view.strides[axis];
  }
  return copy_views(f.tensor(0), parts);
}

void split_shape(const Transfer& t) {
  const auto axis =
      t.shape(0) ? normalize_axis(t.node.integer("axis", 0), t.shape(0)->size()) : std::nullopt;
  if (!axis) return;
  const Dim even = t.dims.divide_exactly((*t.shape(0))[*axis], std::ssize(t.outputs));
  const std::optional<DimList> sizes = t.integers("split", DimList(t.outputs.size(), even));
  if (!sizes || sizes->size() != t.outputs.size()) return;
  for (std::size_t i = 0; i < sizes->size(); ++i) {
    if (!(*sizes)[i].is_known()) continue;
    Shape shape = *t.shape(0);
    shape[*axis] = (*sizes)[i];
    t.set_shape(std::move(shape), i);
  }
}

void parts_add_up(const Transfer& t, Constraints& constraints) {
  const auto axis =
      t.shape(0) ? normalize_axis(t.node.integer("axis", 0), t.shape(0)->size()) : std::nullopt;
  const std::optional<DimList> sizes = t.integers("split");
  if (!axis || !sizes || sizes->empty()) return;
  Dim total = 0;
  for (const Dim size : *sizes) total = t.dims.add(total, size);
  constraints.require_equal((*t.shape(0))[*axis], total);
}

AxisRole split_axis(const Axis& a) { return a.axis == a.its_axis(0) ? AxisRole() : same_axis(a); }

void uneven_split(Conversion& c) {
  if (c.goes_up() || c.node.input(1)) return;
  const Datum sizes = c.operand("split");
  const bool is_even =
      sizes.list() && equal(sizes.list()->front(), sizes.list()->back(), c.facts) == true;
  if (!is_even) c.set("split", sizes);
}

Datum sample_split(const Sample& s) {
  Sizes sizes(std::max<std::size_t>(s.output_count, 1));
  for (std::int64_t i = 0; i < s.size_on_axis(); ++i)
    ++(i < std::ssize(sizes) ? sizes[i] : s.dice.pick(sizes));
  return Datum::list_of(sizes);
}

Datum sample_output_count(const Sample& s) {
  return s.operand("split").is_none() ? Datum(static_cast<std::int64_t>(s.output_count)) : None();
}

std::string splits_by_zero(const ir::Node& /*node*/, KnownInputs inputs) {
  const ir::Tensor* split = inputs.size() > 1 ? inputs[1].contents : nullptr;
  const bool is_zero = split && split->dims.empty() && ir::is_integer(split->dtype) &&
                       ir::Elements(*split)[0] == ir::Number(std::int64_t{0});
  return is_zero ? "its split cannot be 0" : "";
}

// Expand and Tile.

bool infer_expand(const PlainNode& n) {
  const std::optional<Shape> target = shape_held_by(n, 1);
  if (!target || std::ranges::any_of(*target, [](Dim size) { return size.value() < 0; }))
    return false;
  return n.set_shape(broadcast_shapes(std::array<std::span<const Dim>, 2>{n.shape(0), *target}));
}

Folded fold_expand(const Fold& f) { return {broadcast_to(f.tensor(0), f.result_dims())}; }

void expand_shape(const Transfer& t) {
  const std::optional<DimList> target = t.integers("shape");
  if (target && t.shape(0))
    t.set_shape(t.dims.broadcast(*t.shape(0), Shape(target->begin(), target->end())));
}

void expand_contents(const Transfer& t) {
  map_contents<1>(t, [](Dim a) { return a; });
}

void target_broadcasts(const Transfer& t, Constraints& constraints) {
  if (t.shape(0) && t.contents(1)) require_broadcast(*t.shape(0), *t.contents(1), constraints);
}

Datum sample_target(const Sample& s) {
  const Sizes whole = s.wanted.value_or(wider(s.shape(), s.dice));
  return Datum::list_of(s.dice.chance(0.2) ? narrower(whole, s.dice) : whole);
}

void tile_shape(const Transfer& t) {
  const std::optional<DimList> repeats = t.integers("repeats");
  if (!t.shape(0) || !repeats || repeats->size() != t.shape(0)->size()) return;
  Shape shape = *t.shape(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = t.dims.multiply(shape[axis], (*repeats)[axis]);
  t.set_shape(std::move(shape));
}

AxisRole tile_axis(const Axis& a) {
  const auto repeats = a.integers("repeats");
  if (!repeats || repeats->size() != a.rank()) return {};
  return {(*repeats)[a.axis] == 1 ? Apart : Resized, {a.axis}};
}

Datum sample_repeats(const Sample& s) {
  return Datum::list_of(several(s.rank(), [&] { return s.dice.pick({1, 1, 2}); }));
}

// The others.

std::string check_blocksize(const ir::Node& node, KnownInputs /*inputs*/) {
  return check_at_least(node, "blocksize", 1);
}

template <bool ToSpace>
void blocks_shape(const Transfer& t) {
  if (t.rank(0) != 4) return;
  const Dim block = t.node.integer("blocksize", 1);
  const auto moved = [&](std::size_t axis, Dim factor, bool grows) {
    const Dim size = (*t.shape(0))[axis];
    return grows ? t.dims.multiply(size, factor) : t.dims.floor_divide(size, factor);
  };
  t.set_shape({t.shape(0)->front(), moved(1, t.dims.multiply(block, block), !ToSpace),
               moved(2, block, ToSpace), moved(3, block, ToSpace)});
}

AxisRole trilu_axis(const Axis& a) { return {a.from_back() > 2 ? Apart : Mixed, {a.axis}}; }

Datum sample_block_order(const Sample& s) { return s.word({"DCR", "CRD"}); }

Datum sample_diagonal(const Sample& s) { return s.dice.between(-1, 1); }

/// ONNX ignores `keepdims` beside a `split`. ONNX Runtime does not, and PyTorch counts on that.
void forget_squeezed_pieces(const Transfer& t) {
  ir::Type& type = t.outputs[0].type;
  if (t.input(1) && t.node.integer("keepdims", 1) == 0 && type.element)
    type.element = std::make_shared<ir::Type>(ir::Type::tensor(type.element->dtype));
}

constexpr OpInfo kOps[] = {
    {.type = "Transpose",
     .traits = kMovesElements | kSafeOnEmpty | kChecksOperands,
     .operands = {{.name = "perm", .default_value = reversed_axes, .sample = sample_permutation}},
     .infer = infer_transpose,
     .malformed = leaves_axes_out,
     .axis_role = transpose_axis,
     .fold = fold_transpose,
     .sample_inputs = {2, 4}},
    {.type = "Concat",
     .traits = kMovesElements | kSeveralDataInputs | kSafeOnEmpty | kSkipsEmpty | kChecksOperands,
     .infer = infer_concat,
     .shape = concat_shape,
     .contents = concat_contents,
     .precondition = other_axes_agree,
     .axis_role = concat_axis,
     .fold = fold_concat,
     .sample_inputs = {.later = sample_piece}},
    {"ConcatFromSequence"},
    {.type = "Split",
     .traits = kMovesElements | kCountsOutputs | kChecksOperands,
     .operands = {{.name = "split", .default_value = even_split, .sample = sample_split},
                  {.name = "num_outputs",
                   .default_value = output_count,
                   .sample = sample_output_count}},
     .infer = infer_split,
     .shape = split_shape,
     .precondition = parts_add_up,
     .axis_role = split_axis,
     .fold = fold_split,
     .changes = {{18, uneven_split}}},
    {.type = "SplitToSequence",
     .operands = {{.name = "split", .sample = sample_split}},
     .malformed = splits_by_zero,
     .disputed = forget_squeezed_pieces},
    {.type = "Expand",
     .traits = kMovesElements | kCopies | kMayInflate | kSafeOnEmpty | kChecksOperands,
     .operands = {{.name = "shape", .roles = kShape | kCount, .sample = sample_target}},
     .infer = infer_expand,
     .shape = expand_shape,
     .contents = expand_contents,
     .precondition = target_broadcasts,
     .fold = fold_expand,
     .sample_inputs = {.adjust_first = narrower}},
    {.type = "Tile",
     .traits = kMovesElements | kCopies | kMayInflate,
     .operands = {{.name = "repeats", .roles = kCount, .sample = sample_repeats}},
     .first_parameter = 1,
     .shape = tile_shape,
     .axis_role = tile_axis},
    {.type = "DepthToSpace",
     .traits = kMovesElements,
     .operands = {{.name = "mode", .sample = sample_block_order}},
     .malformed = check_blocksize,
     .shape = blocks_shape<true>,
     .axis_role = image_axis<Resized>},
    {.type = "SpaceToDepth",
     .traits = kMovesElements,
     .operands = {{.name = "mode", .sample = sample_block_order}},
     .malformed = check_blocksize,
     .shape = blocks_shape<false>,
     .axis_role = image_axis<Resized>},
    {"ReverseSequence", kMovesElements},
    {.type = "Trilu",
     .traits = kMovesElements | kLacksInt32,
     .operands = {{.name = "k", .default_value = always<0>, .sample = sample_diagonal}},
     .axis_role = trilu_axis,
     .sample_inputs = {2, 3}},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::layout
