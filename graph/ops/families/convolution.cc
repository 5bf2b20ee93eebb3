// Convolutions.

#include "graph/ops/families/family.h"

namespace regraft::ops::convolution {
namespace {

bool has_image(const NodeFacts& n) { return n.rank(0) >= 2; }

template <std::size_t Weights>
void conv_shape(const Transfer& t) {
  if (has_image(t)) t.agree_on(convolved_sizes(t, *t.shape(0), t.shape(Weights)), 2);
}

/// The channels agree, and at least one window fits.
template <std::size_t Weights>
void image_fits(const Transfer& t, Constraints& constraints) {
  if (!has_image(t) || t.rank(Weights) < 2) return;
  constraints.require_equal((*t.shape(0))[1],
                            t.dims.multiply((*t.shape(Weights))[1], t.node.integer("group", 1)));
  for (const Dim size : convolved_sizes(t, *t.shape(0), t.shape(Weights)))
    constraints.require_positive(size);
}

bool has_misshapen_bias(const NodeFacts& n) {
  if (!n.input(2)) return false;
  const std::optional<Shape>& result = n.facts.of(*n.node.outputs[0]).type.shape;
  return result && result->size() > 1 && n.input(2)->type.shape != Shape{(*result)[1]};
}

void transposed_shape(const Transfer& t) {
  if (has_image(t) && !t.node.attribute("output_shape"))
    t.agree_on(transposed_sizes(t, *t.shape(0), t.shape(1)), 2);
}

std::optional<Datum> transposed_pads(const NodeFacts& n, const Datum& /*given*/) {
  const bool is_derived =
      pads_itself(n.node) || has_disputed_pads(n.node) || n.node.attribute("output_shape");
  return is_derived ? std::optional<Datum>(Unknown()) : std::nullopt;
}

AxisRole transposed_axis(const Axis& a) {
  return a.axis > 0 && a.node.attribute("output_shape") ? AxisRole() : image_axis<Resized>(a);
}

/// For a Col2Im, whose input does not show how many spatial axes there are.
Datum not_known(const NodeFacts& /*node*/) { return Unknown(); }

Sizes sample_weights(const Sample& s) {
  const std::int64_t groups = std::max<std::int64_t>(s.integer("group", 1), 1);
  const std::int64_t channels = size_at(s.shape(), 1);
  const std::int64_t outputs = s.dice.between(1, 3);
  Sizes shape = s.op.type == "ConvTranspose" ? Sizes{channels, outputs}
                                             : Sizes{outputs * groups, channels / groups};
  Sizes kernel = s.integers("kernel_shape");
  if (kernel.empty()) kernel = several(s.spatial_rank(), [&] { return s.dice.pick({1, 1, 2}); });
  shape.insert(shape.end(), kernel.begin(), kernel.end());
  return shape;
}

Sizes sample_bias(const Sample& s) {
  const Sizes& weights = s.shapes.back();
  return {s.op.type == "ConvTranspose" ? size_at(weights, 1) * s.integer("group", 1)
                                       : size_at(weights, 0)};
}

Datum left_out(const Sample& /*sample*/) { return None(); }

constexpr Operand kKernel{.name = "kernel_shape", .sample = left_out};
constexpr Operand kBias{.name = "B", .sample_shape = sample_bias};
constexpr SampleInputs kImage{.lowest_rank = 3, .smallest_size = 2};
constexpr SampleInputs kImageAndWeights{
    .lowest_rank = 3, .smallest_size = 2, .later = sample_weights};

constexpr OpInfo kOps[] = {
    {.type = "Conv",
     .traits = kProduct | kLinearLayer,
     .operands = {kKernel, kBias},
     .first_parameter = 2,
     .shape = conv_shape<1>,
     .precondition = image_fits<1>,
     .axis_role = image_axis<Resized>,
     .is_undefined = has_misshapen_bias,
     .sample_inputs = kImageAndWeights},
    {.type = "ConvTranspose",
     .traits = kProduct | kLinearLayer | kMayInflate,
     .operands = {kKernel, kBias, {.name = "pads", .meaning = transposed_pads}},
     .first_parameter = 2,
     .shape = transposed_shape,
     .axis_role = transposed_axis,
     .is_undefined = has_misshapen_bias,
     .sample_inputs = kImageAndWeights},
    {.type = "ConvInteger",
     .operands = {kKernel},
     .first_parameter = 2,
     .shape = conv_shape<1>,
     .precondition = image_fits<1>,
     .axis_role = image_axis<Resized>,
     .sample_inputs = kImageAndWeights},
    {.type = "QLinearConv",
     .first_parameter = 8,
     .shape = conv_shape<3>,
     .precondition = image_fits<3>,
     .axis_role = image_axis<Resized>,
     .sample_inputs = kImage},
    {.type = "DeformConv", .sample_inputs = kImage},
    {.type = "CausalConvWithState", .sample_inputs = kImage},
    {.type = "Col2Im",
     .operands = {{"image_shape", kShape},
                  {.name = "dilations", .default_value = not_known},
                  {.name = "pads", .default_value = not_known},
                  {.name = "strides", .default_value = not_known}}},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::convolution
