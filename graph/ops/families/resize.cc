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

/// ONNX makes 10 * 0.7 a 6 and the runtime a 7, and they round an aspect ratio differently.
void resize_disputed(const Transfer& t) {
  const auto scales = t.node.op->schema->input_named("scales");
  const auto sizes = t.node.op->schema->input_named("sizes");
  const ir::Attribute* policy = t.node.attribute("keep_aspect_ratio_policy");
  const bool is_exact = sizes && t.input(*sizes)
                            ? !policy || policy->single<std::string>() == "stretch"
                            : scales && is_whole(t.input(*scales)) && !crops(t.node);
  if (!is_exact) forget_sizes(t);
}

/// A scale of 1 keeps a size, whatever the others do to theirs.
void resize_shape(const Transfer& t) {
  const auto index = t.node.op->schema->input_named("scales");
  const Fact* scales = index ? t.input(*index) : nullptr;
  std::optional<Shape>& shape = t.outputs[0].type.shape;
  if (!scales || !scales->constant || !shape || !t.shape(0) || t.node.attribute("axes") ||
      scales->constant->size() != std::ssize(*shape) || t.shape(0)->size() != shape->size() ||
      scales->type.dtype != ir::DType::Float32 || crops(t.node))
    return;
  const ir::Elements factors(*scales->constant);
  for (std::int64_t axis = 0; axis < factors.size(); ++axis) {
    if (ir::to_double(factors[axis]) == 1) (*shape)[axis] = (*t.shape(0))[axis];
  }
}

/// One that has scales.
AxisRole resize_axis(const Axis& a) {
  const auto axes = a.axes(a.integers("axes", first_axes(a.rank())), a.rank());
  if (!axes || crops(a.node)) return {};
  const std::size_t k = std::ranges::find(*axes, a.axis) - axes->begin();
  if (k == axes->size()) return same_axis(a);
  std::vector<double> scales;
  if (const ir::Attribute* written = a.node.attribute("scales")) {
    scales.assign(written->all<float>().begin(), written->all<float>().end());
  } else if (const auto* fact = a.input(a.node.op->schema->input_named("scales").value_or(1));
             fact && fact->constant) {
    const ir::Elements elements(*fact->constant);
    for (std::int64_t i = 0; i < elements.size(); ++i) scales.push_back(ir::to_double(elements[i]));
  }
  return {k < scales.size() && scales[k] == 1 ? Apart : Resized, {a.axis}};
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

constexpr Traits kScaling = kInterpolates | kSizedByScales | kMayInflate | kOwnParameterTypes;

constexpr OpInfo kOps[] = {
    {.type = "Resize",
     .traits = kScaling | kHasPlaceholders,
     .operands = {{"sizes", kShape},
                  {.name = "coordinate_transformation_mode", .implied = {11, asymmetric}},
                  {.name = "nearest_mode", .implied = {11, old_nearest_mode}}},
     .misread = has_open_size,
     .disputed = resize_disputed,
     .shape = resize_shape,
     .axis_role = resize_axis,
     .changes = {{11, drop_idle_nearest_mode}},
     .modes = {{"coordinate_transformation_mode", "half_pixel_symmetric", 19},
               {"coordinate_transformation_mode", "tf_half_pixel_for_nn", 11, 12},
               {"mode", "cubic", 11}}},
    {.type = "Upsample",
     .traits = kScaling,
     .disputed = resize_disputed,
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
