// Ops that sample an image at other places.

#include "graph/ops/families/family.h"

namespace regraft::ops::resize {
namespace {

// Resize and Upsample.

bool crops(const ir::Node& node) {
  return node.text("coordinate_transformation_mode") == "tf_crop_and_resize";
}

bool has_open_size(const ir::Node& /*node*/, KnownInputs inputs, std::size_t index) {
  const Shape* shape = known_shape(inputs, index);
  return index > 0 && shape && !std::ranges::all_of(*shape, &Dim::is_constant);
}

bool keeps_aspect_ratio(const ir::Node& node) {
  const std::string_view policy = node.text("keep_aspect_ratio_policy");
  return !policy.empty() && policy != "stretch";
}

/// The runtime multiplies in float32, so it makes 10 * 0.7 a 7, where ONNX makes it a 6.
Dim scaled_size(Dim size, double scale, Dims& dims) {
  constexpr double kLargestScale = 0x1p24;
  if (scale == 1) return size;
  if (std::isnan(scale) || scale < 1 / kLargestScale || scale > kLargestScale) return {};
  if (size.is_constant()) {
    const float product = static_cast<float>(scale) * static_cast<float>(size.value());
    return product < 0x1p62F ? Dim(static_cast<std::int64_t>(product)) : Dim();
  }
  if (scale == std::floor(scale)) return dims.multiply(size, static_cast<std::int64_t>(scale));
  const bool is_power_of_two = scale == std::ldexp(1.0, std::ilogb(scale));
  return is_power_of_two ? dims.floor_divide(size, static_cast<std::int64_t>(1 / scale)) : Dim();
}

/// The sizes that one scale for all axes makes of `old`, within `bounds` or around them.
DimList sizes_in_proportion(const DimList& old, const DimList& bounds, bool is_within) {
  std::vector<float> scales;
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (!old[i].is_constant() || old[i] == 0 || !bounds[i].is_constant())
      return DimList(old.size());
    scales.push_back(static_cast<float>(bounds[i].value()) / static_cast<float>(old[i].value()));
  }
  DimList sizes;
  for (const Dim size : old) {
    const float scale = is_within ? std::ranges::min(scales) : std::ranges::max(scales);
    sizes.emplace_back(std::llround(scale * static_cast<float>(size.value())));
  }
  return sizes;
}

/// What becomes of the sizes of the axes that are resized.
DimList resized(const Transfer& t, const DimList& old) {
  DimList sizes(old.size());
  if (const auto given = t.integers("sizes", DimList()); !given || !given->empty()) {
    if (!given || given->size() != old.size()) return sizes;
    if (!keeps_aspect_ratio(t.node)) return *given;
    // There the runtime passes over a negative axis.
    const auto is_negative = [](Dim axis) { return axis.value() < 0; };
    if (std::ranges::any_of(*t.integers("axes", DimList()), is_negative)) return sizes;
    return sizes_in_proportion(old, *given,
                               t.node.text("keep_aspect_ratio_policy") == "not_larger");
  }
  // The specification scales the region that is cropped, and the runtime the whole.
  const Datum scales = t.operand("scales");
  if (crops(t.node) || !scales.list() || scales.list()->size() != old.size()) return sizes;
  for (std::size_t i = 0; i < old.size(); ++i)
    sizes[i] = scaled_size(old[i], (*scales.list())[i].number().value_or(0), t.dims);
  return sizes;
}

void resize_shape(const Transfer& t) {
  const std::size_t rank = t.rank(0).value_or(t.outputs[0].rank().value_or(0));
  const auto axes = Axis::axes(t.integers("axes", first_axes(rank)), rank);
  if (!axes || rank == 0) return forget_sizes(t);
  Shape shape = t.shape(0) ? *t.shape(0) : Shape(rank);
  DimList old;
  for (const std::size_t axis : *axes) old.push_back(shape[axis]);
  const DimList sizes = resized(t, old);
  for (std::size_t i = 0; i < sizes.size(); ++i) shape[(*axes)[i]] = sizes[i];
  t.agree_on(shape);
}

/// With `sizes` and no scales, each listed axis counts as resized.
AxisRole resize_axis(const Axis& a) {
  const auto axes = a.axes(a.integers("axes", first_axes(a.rank())), a.rank());
  if (!axes || crops(a.node)) return {};
  const std::int64_t k = std::ranges::find(*axes, a.axis) - axes->begin();
  if (k == std::ssize(*axes)) return same_axis(a);
  if (keeps_aspect_ratio(a.node)) return {};
  return {item_at(a.operand("scales"), k).number() == 1 ? Apart : Resized, {a.axis}};
}

Datum asymmetric(const NodeFacts& /*node*/) { return std::string("asymmetric"); }

bool is_nearest(const NodeFacts& n) { return n.operand_is("mode", std::string("nearest")); }

/// The runtime rounds down where it enlarges, and up where it shrinks.
Datum old_nearest_mode(const NodeFacts& n) {
  if (!is_nearest(n)) return default_operand(n.node, "nearest_mode", n.facts);
  const Datum scales = n.operand("scales");
  if (!scales.list()) return Unknown();
  const auto enlarges = [](const Datum& scale) { return scale.number() >= 1; };
  const auto shrinks = [](const Datum& scale) { return scale.number() && *scale.number() <= 1; };
  if (std::ranges::all_of(*scales.list(), enlarges)) return std::string("floor");
  return std::ranges::all_of(*scales.list(), shrinks) ? std::string("ceil") : Datum();
}

void drop_idle_nearest_mode(Conversion& c) {
  if (!is_nearest(c)) c.set("nearest_mode", None());
}

/// It behaves as the Resize of opset 10, and only enlarges.
void upsample_as_resize(Conversion& c) {
  c.set("coordinate_transformation_mode", asymmetric(c));
  c.set("nearest_mode", std::string(is_nearest(c) ? "floor" : "round_prefer_floor"));
}

// The others.

AxisRole grid_sample_axis(const Axis& a) {
  return a.axis == 0 ? AxisRole{Apart, {0}, a.same_axis_of({0, 1})} : AxisRole();
}

void grid_sample_across_20(Conversion& c) {
  for (const std::string mode : {"linear", "cubic"}) {
    if (c.operand_is("mode", c.goes_up() ? "bi" + mode : mode))
      c.set("mode", c.goes_up() ? mode : "bi" + mode);
  }
  c.require(c.goes_up() || c.required(0).rank() == 4, "GridSample but for rank 4");
}

Datum output_half_pixel(const NodeFacts& /*node*/) { return std::string("output_half_pixel"); }

Datum sample_interpolation(const Sample& s) { return s.word({"nearest", "linear", "cubic"}); }

Datum sample_coordinates(const Sample& s) {
  return s.word({"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"});
}

Datum sample_rounding(const Sample& s) {
  return s.word({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
}

Datum sample_scales(const Sample& s) {
  Datum::List scales;
  for (std::int64_t axis = 0; axis < s.rank(); ++axis)
    scales.emplace_back(Real{axis < 2 ? 1 : s.dice.pick({1.0, 2.0, 2.0, 3.0, 1.5, 0.5})});
  return scales;
}

constexpr Traits kScaling = kInterpolates | kSizedByScales | kMayInflate | kOwnParameterTypes;

constexpr OpInfo kOps[] = {
    {.type = "Resize",
     .traits = kScaling | kHasPlaceholders,
     .operands = {{"sizes", kShape},
                  {.name = "scales", .sample = sample_scales},
                  {.name = "mode", .sample = sample_interpolation},
                  {.name = "coordinate_transformation_mode",
                   .implied = {11, asymmetric},
                   .sample = sample_coordinates},
                  {.name = "nearest_mode",
                   .implied = {11, old_nearest_mode},
                   .sample = sample_rounding}},
     .misread = has_open_size,
     .shape = resize_shape,
     .axis_role = resize_axis,
     .changes = {{11, drop_idle_nearest_mode}},
     .modes = {{"coordinate_transformation_mode", "half_pixel_symmetric", 19},
               {"coordinate_transformation_mode", "tf_half_pixel_for_nn", 11, 12},
               {"mode", "cubic", 11}},
     .sample_inputs = {.lowest_rank = 3}},
    {.type = "Upsample",
     .traits = kScaling,
     .shape = resize_shape,
     .axis_role = resize_axis,
     .changes = {{10, upsample_as_resize}},
     .successor = {"Resize", 10}},
    {.type = "GridSample",
     .traits = kInterpolates | kSeveralDataInputs | kKeepsPrecision,
     .axis_role = grid_sample_axis,
     .changes = {{20, grid_sample_across_20}}},
    {.type = "RoiAlign",
     .traits = kInterpolates | kKeepsPrecision,
     .operands = {{.name = "coordinate_transformation_mode", .implied = {16, output_half_pixel}}}},
    {"AffineGrid", kKeepsPrecision, {{"size", kShape}}},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::resize
