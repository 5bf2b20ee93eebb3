// Ops that go between floats and quantized integers.

#include "graph/ops/families/family.h"

namespace regraft::ops::quantization {
namespace {

/// One scale is chosen for all elements.
AxisRole dynamic_axis(const Axis& a) { return {Mixed, {a.axis, AxisRole::kNowhere}}; }

void per_axis_scale(Conversion& c) {
  if (c.goes_up()) return;
  c.require(c.required(1).rank() == 0 || c.required(1).type.shape == ir::Shape{1},
            "scale for each channel");
  c.set("axis", None());
}

/// A zero point has the shape of its scale.
Sizes sample_scale(const Sample& s) {
  if (s.shapes.size() > 1) return s.shapes[1];
  return s.schema.attribute("axis") && s.dice.chance(0.5) ? Sizes{s.size_on_axis()} : Sizes();
}

constexpr std::initializer_list<OpsetChange> kChanges{{13, per_axis_scale}};

constexpr OpInfo with_given_scale(std::string_view type) {
  return {.type = type,
          .traits = kQuantization | kKeepsPrecision,
          .first_parameter = 1,
          .axis_role = quantization_axis,
          .changes = kChanges,
          .sample_inputs = {.later = sample_scale}};
}

constexpr OpInfo kOps[] = {
    with_given_scale("QuantizeLinear"),
    with_given_scale("DequantizeLinear"),
    {.type = "DynamicQuantizeLinear", .traits = kQuantization, .axis_role = dynamic_axis},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::quantization
