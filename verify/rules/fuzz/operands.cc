#include "verify/rules/fuzz/operands.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

namespace regraft::verify {
namespace {

using ir::DType;
using matcher::Datum;
using matcher::Real;

std::int64_t any_size(Dice& dice) { return dice.pick({1, 1, 2, 2, 2, 3, 3, 4}); }

Sizes several(std::int64_t count, absl::FunctionRef<std::int64_t()> one) {
  Sizes sizes;
  while (std::ssize(sizes) < count) sizes.push_back(one());
  return sizes;
}

Sizes of_rank(std::int64_t rank, Dice& dice) {
  return several(rank, [&] { return any_size(dice); });
}

/// A shape that broadcasts to this one.
Sizes narrower(Sizes shape, Dice& dice) {
  if (dice.chance(0.4))
    shape.erase(shape.begin(), shape.begin() + dice.between(0, std::ssize(shape)));
  for (std::int64_t& size : shape) size = dice.chance(0.3) ? 1 : size;
  return shape;
}

/// A shape that this one broadcasts to.
Sizes wider(Sizes shape, Dice& dice) {
  for (std::int64_t& size : shape) size = size == 1 ? any_size(dice) : size;
  if (dice.chance(0.4)) shape.insert(shape.begin(), any_size(dice));
  return shape;
}

const Sizes& shape_of(const Site& site) { return site.shapes[0]; }
std::int64_t rank_of(const Site& site) { return std::ssize(shape_of(site)); }
std::int64_t spatial_rank(const Site& site) { return rank_of(site) - 2; }

std::int64_t size_at(const Sizes& shape, std::int64_t axis) {
  const std::int64_t place = axis < 0 ? axis + std::ssize(shape) : axis;
  return place >= 0 && place < std::ssize(shape) ? shape[place] : 1;
}

std::int64_t integer(const Site& site, std::string_view name, std::int64_t otherwise) {
  return site.operand(name).integer().value_or(otherwise);
}

Sizes integers(const Site& site, std::string_view name) {
  Sizes values;
  const Datum list = site.operand(name);
  for (const Datum& item : list.list() ? *list.list() : Datum::List())
    values.push_back(item.integer().value_or(0));
  return values;
}

std::int64_t size_on_axis(const Site& site) {
  const auto stated = site.schema.default_attribute("axis");
  return size_at(shape_of(site),
                 integer(site, "axis", stated ? stated->single<std::int64_t>() : 0));
}

/// Some axes of this rank, in any order and counted from either end.
Sizes some_axes(std::int64_t rank, std::int64_t count, Dice& dice) {
  Sizes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  dice.shuffle(axes);
  axes.resize(std::min(count, rank));
  for (std::int64_t& axis : axes) axis -= dice.chance(0.3) ? rank : 0;
  return axes;
}

// Values.

Datum axis(const Site& site) {
  return site.dice.between(site.dice.chance(0.3) ? -rank_of(site) : 0, rank_of(site) - 1);
}

Datum axes(const Site& site) {
  return Datum::list_of(some_axes(rank_of(site), site.dice.pick({1, 1, 2, 3}), site.dice));
}

Datum new_axes(const Site& site) {
  const std::int64_t count = site.dice.pick({1, 1, 2});
  return Datum::list_of(some_axes(rank_of(site) + count, count, site.dice));
}

Datum unit_axes(const Site& site) {
  Sizes found = some_axes(rank_of(site), rank_of(site), site.dice);
  std::erase_if(found, [&](std::int64_t axis) { return size_at(shape_of(site), axis) != 1; });
  found.resize(std::min<std::size_t>(found.size(), site.dice.between(1, 2)));
  return Datum::list_of(found);
}

Datum permutation(const Site& site) {
  Sizes axes = some_axes(rank_of(site), rank_of(site), site.dice);
  for (std::int64_t& axis : axes) axis += axis < 0 ? rank_of(site) : 0;
  return Datum::list_of(axes);
}

Datum reshape_target(const Site& site) {
  Dice& dice = site.dice;
  const Sizes& input = shape_of(site);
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
    if (target[i] == input[i] && integer(site, "allowzero", 0) == 0 && dice.chance(0.5))
      target[i] = 0;
  }
  if (dice.chance(0.4)) dice.pick(target) = -1;
  return Datum::list_of(target);
}

Datum expand_target(const Site& site) {
  const Sizes whole = site.wanted.value_or(wider(shape_of(site), site.dice));
  return Datum::list_of(site.dice.chance(0.2) ? narrower(whole, site.dice) : whole);
}

Datum pads(const Site& site) {
  const Sizes axes = integers(site, "axes");
  const std::int64_t count = axes.empty() ? rank_of(site) : std::ssize(axes);
  Sizes sizes = several(2 * count, [&] { return site.dice.pick({0, 0, 0, 1, 1, 1, 1, 2}); });
  if (count > 0 && site.dice.chance(0.1)) site.dice.pick(sizes) = -1;
  if (count > 2 && site.dice.chance(0.8)) sizes[0] = sizes[1] = sizes[count] = sizes[count + 1] = 0;
  return Datum::list_of(sizes);
}

template <std::int64_t PerAxis, std::int64_t... Choices>
Datum spatial(const Site& site) {
  return Datum::list_of(
      several(PerAxis * spatial_rank(site), [&] { return site.dice.pick({Choices...}); }));
}

Datum window_pads(const Site& site) {
  const Datum mode = site.operand("auto_pad");
  const bool is_automatic = mode.get<std::string>() && *mode.get<std::string>() != "NOTSET";
  return is_automatic ? matcher::None() : spatial<2, 0, 0, 1>(site);
}

Datum group(const Site& site) {
  const std::int64_t channels = size_at(shape_of(site), 1);
  return site.dice.pick<std::int64_t>({1, channels, channels % 2 == 0 ? 2 : 1});
}

template <std::int64_t... Choices>
Datum for_each_sliced_axis(const Site& site) {
  const std::int64_t count = std::max<std::int64_t>(std::ssize(integers(site, "axes")), 1);
  return Datum::list_of(several(count, [&] { return site.dice.pick({Choices...}); }));
}

Datum split(const Site& site) {
  Sizes sizes(std::max<std::size_t>(site.output_count, 1));
  for (std::int64_t i = 0; i < size_on_axis(site); ++i)
    ++(i < std::ssize(sizes) ? sizes[i] : site.dice.pick(sizes));
  return Datum::list_of(sizes);
}

Datum output_count(const Site& site) {
  return site.operand("split").is_none() ? Datum(static_cast<std::int64_t>(site.output_count))
                                         : matcher::None();
}

Datum indices(const Site& site) {
  const auto one = [&] { return site.dice.between(-size_on_axis(site), size_on_axis(site) - 1); };
  return site.dice.chance(0.4) ? Datum(one()) : Datum::list_of(several(any_size(site.dice), one));
}

Datum repeats(const Site& site) {
  return Datum::list_of(several(rank_of(site), [&] { return site.dice.pick({1, 1, 2}); }));
}

Datum bound(const Site& site) {
  if (!ir::is_float(site.dtype)) return site.dice.between(-2, 3);
  return Real{site.dice.pick({-3.0, -2.0, -1.0, -0.5, 0.0, 0.0, 0.5, 1.0, 2.0, 6.0})};
}

Datum fill(const Site& site) {
  if (ir::is_float(site.dtype) && site.dice.chance(0.3))
    return Real{-std::numeric_limits<double>::infinity()};
  return site.dice.chance(0.6) ? std::int64_t{0} : bound(site);
}

Datum element_type(const Site& site) {
  constexpr std::array kTypes{DType::Float32, DType::Float16, DType::Float64, DType::Int64,
                              DType::Int32,   DType::Int8,    DType::UInt8,   DType::Bool};
  return site.dice.pick(kTypes);
}

Datum word(const Site& site, std::initializer_list<const char*> words) {
  return std::string(site.dice.pick(words));
}

struct ValueRow {
  std::string_view op;  ///< The start of the op's name; empty for every op.
  std::string_view operand;
  Datum (*choose)(const Site&);
};

constexpr std::int64_t kEnd = std::numeric_limits<std::int64_t>::max();

/// The first row that fits counts.
constexpr auto kValues = std::to_array<ValueRow>({
    {"Clip", "max", bound},
    {"Clip", "min", bound},
    {"Conv", "kernel_shape", [](const Site&) -> Datum { return matcher::None(); }},
    {"Dropout", "ratio", [](const Site& s) -> Datum { return Real{s.dice.pick({0.0, 0.5})}; }},
    {"Dropout", "training_mode", [](const Site&) -> Datum { return false; }},
    {"Expand", "shape", expand_target},
    {"Gather", "indices", indices},
    {"Gelu", "approximate", [](const Site& s) { return word(s, {"none", "tanh"}); }},
    {"Pad", "constant_value", fill},
    {"Pad", "mode",
     [](const Site& s) { return word(s, {"constant", "constant", "edge", "reflect"}); }},
    {"Pad", "pads", pads},
    {"Pad", "value", fill},
    {"Reshape", "shape", reshape_target},
    {"Slice", "ends", for_each_sliced_axis<kEnd, kEnd, 1, 2, 3, -1, -9>},
    {"Slice", "starts", for_each_sliced_axis<0, 0, 0, 1, 2, -1>},
    {"Slice", "steps", for_each_sliced_axis<1, 1, 1, 2, -1>},
    {"Split", "num_outputs", output_count},
    {"Split", "split", split},
    {"Squeeze", "axes", unit_axes},
    {"Tile", "repeats", repeats},
    {"TopK", "K", [](const Site&) -> Datum { return Datum::List{std::int64_t{1}}; }},
    {"Trilu", "k", [](const Site& s) -> Datum { return s.dice.between(-1, 1); }},
    {"Unsqueeze", "axes", new_axes},
    {"", "auto_pad",
     [](const Site& s) { return word(s, {"NOTSET", "NOTSET", "VALID", "SAME_UPPER"}); }},
    {"", "axes", axes},
    {"", "axis", axis},
    {"", "dilations", spatial<1, 1, 1, 1, 2>},
    {"", "epsilon", [](const Site& s) -> Datum { return Real{s.dice.pick({1e-5, 0.25})}; }},
    {"", "group", group},
    {"", "kernel_shape", spatial<1, 1, 2, 2, 3, 3>},
    {"", "num_groups", group},
    {"", "pads", window_pads},
    {"", "perm", permutation},
    {"", "strides", spatial<1, 1, 1, 2>},
    {"", "to", element_type},
});

// Shapes of later inputs.

Sizes partner(const Site& site) {
  const double roll = site.dice.real(0, 1);
  if (roll < 0.3) return shape_of(site);
  return narrower(roll < 0.8 ? shape_of(site) : wider(shape_of(site), site.dice), site.dice);
}

Sizes within_first(const Site& site) { return narrower(shape_of(site), site.dice); }
Sizes per_channel(const Site& site) { return {size_at(shape_of(site), 1)}; }

Sizes trailing(const Site& site) {
  const std::int64_t axis = integer(site, "axis", -1);
  const std::int64_t first =
      std::clamp<std::int64_t>(axis < 0 ? axis + rank_of(site) : axis, 0, rank_of(site));
  return {shape_of(site).begin() + first, shape_of(site).end()};
}

Sizes piece(const Site& site) {
  Sizes shape = shape_of(site);
  const std::int64_t axis = integer(site, "axis", 0);
  const std::int64_t place = axis < 0 ? axis + rank_of(site) : axis;
  if (place >= 0 && place < rank_of(site)) shape[place] = any_size(site.dice);
  return shape;
}

Sizes conv_weights(const Site& site) {
  const std::int64_t groups = std::max<std::int64_t>(integer(site, "group", 1), 1);
  const std::int64_t channels = size_at(shape_of(site), 1);
  const std::int64_t outputs = site.dice.between(1, 3);
  Sizes shape = site.op == "ConvTranspose" ? Sizes{channels, outputs}
                                           : Sizes{outputs * groups, channels / groups};
  Sizes kernel = integers(site, "kernel_shape");
  if (kernel.empty())
    kernel = several(spatial_rank(site), [&] { return site.dice.pick({1, 1, 2}); });
  shape.insert(shape.end(), kernel.begin(), kernel.end());
  return shape;
}

Sizes conv_bias(const Site& site) {
  const Sizes& weights = site.shapes.back();
  return {site.op == "ConvTranspose" ? size_at(weights, 1) * integer(site, "group", 1)
                                     : size_at(weights, 0)};
}

Sizes right_factor(const Site& site) {
  const Sizes& left = shape_of(site);
  Sizes shape{size_at(left, integer(site, "transA", 0) != 0 ? 0 : -1), any_size(site.dice)};
  if (integer(site, "transB", 0) != 0) std::swap(shape[0], shape[1]);
  if (left.size() > 2 && site.dice.chance(0.4))
    shape.insert(shape.begin(), left.begin(), left.end() - 2);
  return shape;
}

Sizes gemm_bias(const Site& site) {
  return narrower({size_at(shape_of(site), integer(site, "transA", 0)),
                   size_at(site.shapes.back(), 1 - integer(site, "transB", 0))},
                  site.dice);
}

struct ShapeRow {
  std::string_view op, input;  ///< As in `ValueRow`; an empty input is every input.
  Sizes (*choose)(const Site&);
};

constexpr auto kShapes = std::to_array<ShapeRow>({
    {"Attention", "", [](const Site& site) { return shape_of(site); }},
    {"BatchNormalization", "", per_channel},
    {"Concat", "", piece},
    {"Conv", "B", conv_bias},
    {"Conv", "", conv_weights},
    {"DequantizeLinear", "", [](const Site&) { return Sizes(); }},
    {"Gemm", "C", gemm_bias},
    {"Gemm", "", right_factor},
    {"GroupNormalization", "", per_channel},
    {"InstanceNormalization", "", per_channel},
    {"LayerNormalization", "", trailing},
    {"MatMul", "", right_factor},
    {"PRelu", "", within_first},
    {"QuantizeLinear", "", [](const Site&) { return Sizes(); }},
    {"RMSNormalization", "", trailing},
    {"", "", partner},
});

struct RankRow {
  std::string_view part;  ///< Of the op's name.
  std::int64_t lowest, highest, smallest_size = 1;
};

constexpr auto kRanks = std::to_array<RankRow>({
    {"Attention", 4, 4},
    {"BatchNormalization", 2, 4},
    {"ConstantOfShape", 1, 1},
    {"Conv", 3, 4, 2},
    {"Gemm", 2, 2},
    {"GroupNormalization", 3, 4},
    {"InstanceNormalization", 3, 4, 2},
    {"MatMul", 2, 4},
    {"Pool", 3, 4, 2},
    {"Range", 0, 0},
    {"Transpose", 2, 4},
    {"Trilu", 2, 3},
    {"", 0, 4},
});

const ValueRow* value_row(std::string_view op, std::string_view operand) {
  const auto* row = std::ranges::find_if(kValues, [&](const ValueRow& each) {
    return each.operand == operand && op.starts_with(each.op);
  });
  return row == kValues.end() ? nullptr : row;
}

}  // namespace

Sizes first_shape(std::string_view op, const std::optional<Sizes>& wanted, Dice& dice) {
  const RankRow& row = *std::ranges::find_if(
      kRanks, [&](const RankRow& each) { return op.find(each.part) != std::string_view::npos; });
  const bool is_free =
      !wanted || std::ssize(*wanted) < row.lowest || std::ssize(*wanted) > row.highest;
  const std::int64_t lowest = row.lowest == 0 && dice.chance(0.9) ? 1 : row.lowest;
  Sizes shape =
      is_free ? of_rank(dice.between(std::min(lowest, row.highest), row.highest), dice) : *wanted;
  if (op == "Expand") return narrower(shape, dice);
  if (op == "Squeeze") shape.insert(shape.begin() + dice.between(0, std::ssize(shape)), 1);
  for (std::size_t axis = 2; axis < shape.size(); ++axis) shape[axis] += row.smallest_size - 1;
  return shape;
}

Sizes later_shape(const Site& site, std::string_view input) {
  return std::ranges::find_if(kShapes,
                              [&](const ShapeRow& row) {
                                return site.op.starts_with(row.op) &&
                                       (row.input.empty() || row.input == input);
                              })
      ->choose(site);
}

bool is_structural(std::string_view op, std::string_view input) {
  return value_row(op, input) != nullptr;
}

Datum choose_value(const Site& site, std::string_view operand) {
  if (const ValueRow* row = value_row(site.op, operand)) return row->choose(site);
  const auto stated = site.schema.default_attribute(operand);
  if (!stated) return matcher::None();
  if (stated->type == ir::AttributeType::Float)
    return Real{site.dice.pick({0.25, 0.5, 1.0, 1.0, 2.0, double{stated->single<float>()}})};
  // A default of 0 or 1 is nearly always a switch.
  const bool is_switch = stated->type == ir::AttributeType::Int && operand != "stash_type" &&
                         stated->single<std::int64_t>() / 2 == 0;
  return is_switch ? Datum(site.dice.between(0, 1)) : matcher::None();
}

DType choose_dtype(std::span<const DType> allowed, Dice& dice) {
  std::vector kinds{DType::Float32, DType::Float16, DType::Float64, DType::Int64,
                    DType::Int32,   DType::Int8,    DType::UInt8,   DType::Bool};
  std::erase_if(kinds, [&](DType dtype) { return std::ranges::count(allowed, dtype) == 0; });
  if (kinds.empty()) return DType::Unknown;
  return dice.chance(0.6) ? kinds.front() : dice.pick(kinds);
}

ir::TensorRef choose_constant(DType dtype, Sizes shape, Dice& dice) {
  const auto one = [&]() -> ir::Number {
    if (!ir::is_float(dtype))
      return dice.between(std::max<std::int64_t>(ir::integer_range(dtype).lowest, -3),
                          dtype == DType::Bool ? 1 : 3);
    return dice.chance(0.4) ? dice.pick({0.0, 1.0, -1.0, 2.0, 0.5})
                            : static_cast<double>(dice.between(-16, 24)) / 8;
  };
  std::vector<ir::Number> numbers(ir::element_count(shape).value_or(0), one());
  if (dice.chance(0.7)) std::ranges::generate(numbers, one);
  return ir::make_tensor(dtype, std::move(shape), numbers);
}

}  // namespace regraft::verify
