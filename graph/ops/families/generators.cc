// Ops that make values: constants, ranges and random numbers.

#include "graph/ops/families/family.h"

namespace regraft::ops::generators {
namespace {

// Constant and ConstantOfShape.

/// Before opset 12, a Constant's value is a tensor.
void tensor_valued_constant(Conversion& c) {
  const ir::TensorRef tensor = c.node.output(0) ? c.facts.of(*c.node.outputs[0]).constant : nullptr;
  if (tensor) c.keywords = {{"value", tensor}};
}

Datum float_zero(const NodeFacts& /*node*/) {
  return to_tensor(Datum::List{std::int64_t{0}}, ir::DType::Float32);
}

bool infer_filled(const PlainNode& n) {
  const ir::Attribute* value = n.node.attribute("value");
  const ir::TensorRef fill = value ? value->single<ir::TensorRef>() : nullptr;
  const std::optional<Shape> shape = shape_held_by(n, 0);
  if (!fill || fill->dims != Sizes{1} || !shape ||
      std::ranges::any_of(*shape, [](Dim size) { return size.value() < 0; })) {
    return false;
  }
  n.outputs[0].dtype = fill->dtype;
  return n.set_shape(shape);
}

Folded fold_filled(const Fold& f) {
  return {broadcast_to(*f.node.attribute("value")->single<ir::TensorRef>(), f.result_dims())};
}

void filled_shape(const Transfer& t) {
  if (const std::optional<DimList> target = t.integers("input"))
    t.set_shape({target->begin(), target->end()});
}

void filled_contents(const Transfer& t) {
  const ir::Attribute* value = t.node.attribute("value");
  if (!value || !value->single<ir::TensorRef>()) return;
  const Fact fill = Fact::of(value->single<ir::TensorRef>());
  if (fill.contents && fill.contents->size() == 1)
    t.set_contents(DimList(t.result_size(), fill.contents->front()));
}

Bounds filled_bounds(const Bounding& b) {
  const ir::Attribute* value = b.node.attribute("value");
  const ir::TensorRef fill = value ? value->single<ir::TensorRef>() : nullptr;
  return fill ? b.dims.bounds(Fact::of(fill).element()) : Bounds();
}

// Range.

/// ONNX and the runtime round the count of a fractional range at different precisions.
void range_disputed(const Transfer& t) {
  if (!is_whole(t.input(0)) || !is_whole(t.input(1)) || !is_whole(t.input(2))) forget_sizes(t);
}

void range_shape(const Transfer& t) {
  for (std::size_t i = 0; i < 3; ++i) {
    if (!t.contents(i) || t.contents(i)->size() != 1) return;
  }
  const Dim step = t.contents(2)->front();
  if (!step.is_constant() || step == 0 || step == std::numeric_limits<std::int64_t>::min()) return;
  const Dim distance = t.dims.multiply(
      t.dims.subtract(t.contents(1)->front(), t.contents(0)->front()), step.value() > 0 ? 1 : -1);
  t.set_shape({t.dims.max(ceil_divide(t.dims, distance, std::abs(step.value())), 0)});
}

void range_contents(const Transfer& t) {
  if (!t.contents(0) || !t.contents(2) || t.contents(0)->size() != 1 || t.contents(2)->size() != 1)
    return;
  DimList steps;
  for (Dim next = t.contents(0)->front(); steps.size() < t.result_size();
       next = t.dims.add(next, t.contents(2)->front())) {
    steps.push_back(next);
  }
  t.set_contents(std::move(steps));
}

/// The runtime takes the start from the limit in their own type, where that has to fit too.
Bounds range_bounds(const Bounding& b) {
  return kFitsInt32.contains(b[1] + -b[0]) ? hull(b[0], b[1]) : Bounds();
}

// Dropout.

/// A mask has another type before opset 10, and in the runtime other values before 12.
void drop_mask(Conversion& c) {
  c.require(!c.node.output(1) || c.node.outputs[1]->uses.empty(), "Dropout with such a mask");
  c.keeps_only_first_output = true;
  if (!c.goes_up()) c.set("seed", None());
}

Datum sample_ratio(const Sample& s) { return Real{s.dice.pick({0.0, 0.5})}; }
Datum sample_inference(const Sample& /*sample*/) { return false; }

constexpr OpInfo kOps[] = {
    {.type = "Constant", .changes = {{12, tensor_valued_constant, OpsetChange::Kind::Form}}},
    {.type = "ConstantOfShape",
     .traits = kMayInflate | kSafeOnEmpty | kChecksOperands,
     .operands = {{"input", kShape | kCount}, {.name = "value", .default_value = float_zero}},
     .infer = infer_filled,
     .shape = filled_shape,
     .contents = filled_contents,
     .bounds = filled_bounds,
     .fold = fold_filled,
     .sample_inputs = {1, 1}},
    {.type = "Range",
     .traits = kSizedByData | kMayInflate | kWidening | kChecksOperands,
     .operands = {{"start", kCount}, {"limit", kCount}, {"delta", kCount}},
     .disputed = range_disputed,
     .shape = range_shape,
     .contents = range_contents,
     .bounds = range_bounds,
     .sample_inputs = {0, 0}},
    {"EyeLike", kKeepsPrecision},
    {.type = "Dropout",
     .traits = kRandomInTraining | kContinuous | kOwnParameterTypes,
     .operands = {{.name = "ratio", .sample = sample_ratio},
                  {.name = "training_mode",
                   .default_value = always<0>,
                   .sample = sample_inference}},
     .first_parameter = 1,
     .axis_role = same_axis,
     .changes = {{10, drop_mask}, {12, drop_mask}}},
    {"Bernoulli", kRandom},
    {"Multinomial", kRandom},
    {"RandomNormal", kRandom},
    {"RandomNormalLike", kRandom},
    {"RandomUniform", kRandom},
    {"RandomUniformLike", kRandom},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::generators
