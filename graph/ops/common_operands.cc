// The names that ONNX uses with one meaning in all its ops.

#include <algorithm>
#include <array>

#include "graph/ops/node_facts.h"
#include "graph/ops/operands.h"
#include "graph/ops/sample.h"
#include "graph/ops/windows.h"

namespace regraft::ops {
namespace {

const ir::Shape* weight_shape(const NodeFacts& n) {
  return n.shape(n.node.op->schema->input_named("w").value_or(1));
}

template <std::int64_t Value, std::int64_t PerAxis = 1>
Datum for_each_spatial_axis(const NodeFacts& n) {
  if (const ir::Attribute* kernel = n.node.attribute("kernel_shape"))
    return repeated(Value, PerAxis * std::ssize(kernel->all<std::int64_t>()));
  const ir::Shape* shape = n.shape(0) ? n.shape(0) : weight_shape(n);
  return shape && shape->size() >= 2 ? repeated(Value, PerAxis * (std::ssize(*shape) - 2))
                                     : Datum();
}

Datum every_axis(const NodeFacts& n) { return axes_below(n.rank(0)); }

Datum kernel_of_weight(const NodeFacts& n) {
  const ir::Shape* weight = weight_shape(n);
  if (!weight) return Unknown();
  return Datum::list_of(std::span(*weight).subspan(std::min<std::size_t>(2, weight->size())));
}

std::optional<Datum> unless_automatic(const NodeFacts& n, const Datum& /*given*/) {
  const bool is_derived = pads_itself(n.node) || has_disputed_pads(n.node);
  return is_derived ? std::optional<Datum>(Unknown()) : std::nullopt;
}

Datum sample_auto_pad(const Sample& s) {
  return s.word({"NOTSET", "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

Datum sample_epsilon(const Sample& s) { return Real{s.dice.pick({1e-5, 1e-5, 1e-6, 1e-3, 0.25})}; }

Datum sample_axis(const Sample& s) {
  return s.dice.between(s.dice.chance(0.3) ? -s.rank() : 0, s.rank() - 1);
}

Datum sample_axes(const Sample& s) {
  return Datum::list_of(some_axes(s.rank(), s.dice.pick({1, 1, 2, 3}), s.dice));
}

template <std::int64_t PerAxis, std::int64_t... Choices>
Datum sample_spatial(const Sample& s) {
  return Datum::list_of(
      several(PerAxis * s.spatial_rank(), [&] { return s.dice.pick({Choices...}); }));
}

Datum sample_window_pads(const Sample& s) {
  const Datum mode = s.operand("auto_pad");
  const bool is_automatic = mode.get<std::string>() && *mode.get<std::string>() != "NOTSET";
  return is_automatic ? None() : sample_spatial<2, 0, 0, 0, 0, 1, 1, 1, 2>(s);
}

Datum sample_groups(const Sample& s) {
  const std::int64_t channels = size_at(s.shape(), 1);
  return s.dice.pick<std::int64_t>({1, channels, channels % 2 == 0 ? 2 : 1});
}

Datum sample_dtype(const Sample& s) {
  constexpr std::array kTypes{ir::DType::Float32, ir::DType::Float16, ir::DType::Float64,
                              ir::DType::Int64,   ir::DType::Int32,   ir::DType::Int8,
                              ir::DType::UInt8,   ir::DType::Bool};
  return s.dice.pick(kTypes);
}

constexpr auto kCommonOperands = std::to_array<Operand>({
    {.name = "auto_pad", .sample = sample_auto_pad},
    {.name = "axes", .roles = kAxes, .default_value = every_axis, .sample = sample_axes},
    {.name = "axis", .roles = kAxes, .sample = sample_axis},
    {.name = "dilations",
     .default_value = for_each_spatial_axis<1>,
     .sample = sample_spatial<1, 1, 1, 1, 2>},
    {.name = "dtype", .roles = kDType},
    {.name = "epsilon", .sample = sample_epsilon},
    {.name = "group", .sample = sample_groups},
    {.name = "kernel_shape",
     .default_value = kernel_of_weight,
     .sample = sample_spatial<1, 1, 2, 2, 3, 3>},
    {.name = "num_groups", .sample = sample_groups},
    {.name = "output_dtype", .roles = kDType},
    {.name = "output_padding", .default_value = for_each_spatial_axis<0>},
    {.name = "pads",
     .default_value = for_each_spatial_axis<0, 2>,
     .meaning = unless_automatic,
     .sample = sample_window_pads},
    {.name = "precision", .roles = kDType},
    {.name = "softmax_precision", .roles = kDType},
    {.name = "stash_type", .roles = kDType},
    {.name = "strides",
     .default_value = for_each_spatial_axis<1>,
     .sample = sample_spatial<1, 1, 1, 2, 2, 3>},
    {.name = "to", .roles = kDType, .sample = sample_dtype},
});

}  // namespace

const Operand* common_operand(std::string_view name) {
  const auto* found = std::ranges::find(kCommonOperands, name, &Operand::name);
  return found == kCommonOperands.end() ? nullptr : found;
}

}  // namespace regraft::ops
