// Ops that go between floats and quantized integers, or pack those.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "graph/ops/families/family.h"

namespace regraft::ops::quantization {
namespace {

/// One scale is chosen for all elements.
AxisRole dynamic_axis(const Axis& a) { return {Mixed, {a.axis, AxisRole::kNowhere}}; }

AxisRole packed_axis(const Axis& a) { return a.axis == a.its_axis(-1) ? AxisRole() : same_axis(a); }

/// From the 0th, as far as they are below `limit`.
Sizes powers_below(std::int64_t radix, std::uint64_t limit) {
  Sizes powers{1};
  while (std::cmp_less_equal(powers.back(), (limit - 1) / radix))
    powers.push_back(powers.back() * radix);
  return powers;
}

/// Nodes that make a number `to` of each run of digits along the last axis of `from`.
std::string join_digits(std::string_view from, std::string_view to, const Sizes& powers) {
  return fmt::format(
      R"({1}_n = Constant<value_ints = [{2}]>()  {1}_powers = Constant<value_ints = [{3}]>()
         {1}_length = Shape<start = -1>({0})  {1}_short = Neg({1}_length)
         {1}_missing = Mod({1}_short, {1}_n)  {1}_pads = Concat<axis = 0>(zero, {1}_missing)
         {1}_padded = Pad({0}, {1}_pads, "", last)  {1}_shape = Concat<axis = 0>(lead, last, {1}_n)
         {1}_runs = Reshape({1}_padded, {1}_shape)  {1} = MatMul({1}_runs, {1}_powers))",
      from, to, powers.size(), fmt::join(powers, ", "));
}

/// ONNX's function sums in a type for which the runtime has no kernel.
std::string define_pack(const NodeFacts& n) {
  const auto axis = normalize_axis(n.node.integer("axis", -1), n.rank(0).value_or(0));
  const std::int64_t bits = std::clamp<std::int64_t>(n.node.integer("bits", 0), 0, 8);
  const std::int64_t radix = n.node.integer("radix", std::int64_t{1} << bits);
  const std::int64_t group = n.node.integer("group_size", 1);
  if (!axis || radix < 2 || group < 1) return {};
  Sizes powers = powers_below(radix, std::numeric_limits<std::int64_t>::max());
  if (group >= std::ssize(powers)) return {};
  const Sizes group_bits = powers_below(2, powers[group]);
  powers.resize(group);
  const std::int64_t word = n.node.integer("output_type", static_cast<int>(ir::DType::UInt8));
  const int width = word == static_cast<int>(ir::DType::UInt8) ? 8 : 32;
  Sizes swap(*n.rank(0));
  std::iota(swap.begin(), swap.end(), 0);
  std::swap(swap[*axis], swap.back());
  return fmt::format(
      R"(zero = Constant<value_ints = [0]>()  last = Constant<value_ints = [-1]>()
         two = Constant<value_int = 2>()  places = Constant<value_ints = [{1}]>()
         wide = Cast<to = 7>(X)  codes = Transpose<perm = [{0}]>(wide)  lead = Shape<end = -1>(codes)
         {2}
         column = Unsqueeze(groups, last)  shifted = Div(column, places)  digits = Mod(shifted, two)
         flat = Concat<axis = 0>(lead, last)  stream = Reshape(digits, flat)
         {3}
         turned = Transpose<perm = [{0}]>(words)  Y = Cast<to = {4}>(turned))",
      fmt::join(swap, ", "), fmt::join(group_bits, ", "), join_digits("codes", "groups", powers),
      join_digits("stream", "words", powers_below(2, std::uint64_t{1} << width)), word);
}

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
    {"DequantizePacked", kQuantization | kKeepsPrecision},
    {.type = "Pack",
     .operands = {{"output_type", kDType}},
     .axis_role = packed_axis,
     .definition = define_pack},
    {.type = "Unpack",
     .traits = kSizedByData | kMayInflate,
     .operands = {{"count", kCount}},
     .axis_role = packed_axis},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::quantization
