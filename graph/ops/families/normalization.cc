// Normalizations, and Softmax with its like.

#include "graph/ops/families/family.h"

namespace regraft::ops::normalization {
namespace {

/// For an op that keeps the shape, and works along an axis that it must have.
template <std::int64_t DefaultAxis>
bool infer_along_axis(const PlainNode& n) {
  return n.axis(DefaultAxis) && n.set_shape(n.shape(0));
}

bool infer_softmax(const PlainNode& n) {
  return n.node.op->opset < 13 ? infer_along_axis<1>(n) : infer_along_axis<-1>(n);
}

Datum has_statistics(const NodeFacts& n) {
  const auto present = std::ssize(n.node.outputs) - std::ranges::count(n.node.outputs, nullptr);
  return std::int64_t{present > 1 ? 1 : 0};
}

AxisRole batch_axis(const Axis& a) {
  const bool is_training = a.node.outputs.size() > 1 || a.node.integer("training_mode", 0) != 0;
  return is_training ? AxisRole() : image_axis<Apart>(a);
}

AxisRole layer_axis(const Axis& a) {
  return a.axis < a.its_axis(-1) ? broadcast_axis(a) : AxisRole();
}

AxisRole lp_axis(const Axis& a) { return {a.axis == a.its_axis(-1) ? Mixed : Apart, {a.axis}}; }

std::string check_axis(const ir::Node& node, KnownInputs /*inputs*/) {
  return check_at_least(node, "axis", -ir::kHighestRank);
}

Sizes sample_per_channel(const Sample& s) { return {size_at(s.shape(), 1)}; }

Sizes sample_trailing(const Sample& s) {
  const std::int64_t axis = s.integer("axis", -1);
  const std::int64_t first =
      std::clamp<std::int64_t>(axis < 0 ? axis + s.rank() : axis, 0, s.rank());
  return {s.shape().begin() + first, s.shape().end()};
}

AxisRole softmax_axis(const Axis& a) {
  const bool mixes = a.node.op->opset < 13 ? a.axis >= a.its_axis(1) : a.axis == a.its_axis(-1);
  return {mixes ? Mixed : Apart, {a.axis}};
}

/// Before opset 13 these flatten everything from their axis on.
void softmax_across_13(Conversion& c) {
  const Datum axis = c.operand("axis");
  c.set("axis", axis);
  const std::optional<ir::Shape>& shape = c.required(0).type.shape;
  if (axis.integer() == -1) return;
  if (shape && axis.integer() >= 0 && axis.integer() < std::ssize(*shape)) {
    const bool is_last = std::all_of(shape->begin() + *axis.integer() + 1, shape->end(),
                                     [](ir::Dim dim) { return dim == 1; });
    if (is_last || std::ranges::count(*shape, ir::Dim(0)) > 0) return;
  }
  c.require(c.goes_up(), c.node.op->type + " over one inner axis");
  c.flattened_at = axis;
  c.set("axis", std::int64_t{1});
}

constexpr std::initializer_list<OpsetChange> kSoftmaxChanges{{13, softmax_across_13}};

constexpr OpInfo like_softmax(std::string_view type, Traits traits) {
  return {.type = type,
          .traits = traits,
          .infer = infer_softmax,
          .axis_role = softmax_axis,
          .changes = kSoftmaxChanges};
}

/// At older opsets ONNX Runtime leaves the epsilon out, and so makes NaN of equal elements.
void needs_epsilon(Conversion& c) {
  c.require(c.goes_up(), "MeanVarianceNormalization with an epsilon");
}

constexpr Traits kByOwnDeviation = kNormalization | kSums | kBounded;

constexpr OpInfo kOps[] = {
    {.type = "BatchNormalization",
     .traits = kContinuous,
     .operands = {{.name = "training_mode", .implied = {14, has_statistics}}},
     .first_parameter = 1,
     .axis_role = batch_axis,
     .sample_inputs = {.lowest_rank = 2, .later = sample_per_channel}},
    {.type = "InstanceNormalization",
     .traits = kByOwnDeviation,
     .first_parameter = 1,
     .axis_role = image_axis<Mixed>,
     .sample_inputs = {.lowest_rank = 3, .smallest_size = 2, .later = sample_per_channel}},
    {.type = "GroupNormalization",
     .traits = kByOwnDeviation,
     .first_parameter = 1,
     .axis_role = image_axis<Mixed>,
     .sample_inputs = {.lowest_rank = 3, .later = sample_per_channel}},
    {.type = "LayerNormalization",
     .traits = kByOwnDeviation,
     .first_parameter = 1,
     .infer = infer_along_axis<-1>,
     .malformed = check_axis,
     .axis_role = layer_axis,
     .sample_inputs = {.later = sample_trailing}},
    {.type = "RMSNormalization",
     .traits = kByOwnDeviation,
     .first_parameter = 1,
     .axis_role = layer_axis,
     .sample_inputs = {.later = sample_trailing}},
    {.type = "LpNormalization", .traits = kContinuous | kPole | kBounded, .axis_role = lp_axis},
    {.type = "MeanVarianceNormalization",
     .traits = kKeepsPrecision,  // The runtime fails on it in float16.
     .changes = {{29, needs_epsilon, OpsetChange::Kind::Limit}}},
    {.type = "LRN", .traits = kContinuous, .axis_role = image_axis<Apart>},
    like_softmax("Softmax", kContinuous | kSums | kBounded),
    like_softmax("LogSoftmax", kContinuous),
    like_softmax("Hardmax", kBounded),
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::normalization
