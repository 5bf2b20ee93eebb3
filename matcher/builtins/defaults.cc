#include "matcher/builtins/defaults.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/ops/op_traits.h"
#include "matcher/builtins/convert.h"
#include "matcher/builtins/operands.h"
#include "matcher/builtins/operators.h"

namespace regraft::matcher {
namespace {

using List = Datum::List;
using Count = std::optional<std::int64_t>;

/// A node, with what defaults depend on.
struct Site {
  const ir::Node& node;
  analysis::Facts& facts;

  const ir::Shape* shape(std::size_t input) const {
    const ir::Value* value = node.input(input);
    return value && facts.of(*value).type.shape ? &*facts.of(*value).type.shape : nullptr;
  }
  Count rank(std::size_t input = 0) const {
    return shape(input) ? Count(std::ssize(*shape(input))) : std::nullopt;
  }
  Datum operand(std::string_view name) const {
    return read_operand(node, name, facts).value_or(Unknown());
  }
  bool operand_is(std::string_view name, const Datum& value) const {
    return equal(operand(name), value, facts) == true;
  }
};

Datum repeated(std::int64_t value, Count count) { return count ? List(*count, value) : Datum(); }

Datum first_axes(Count count) { return count ? leading_axes(*count) : Datum(); }

std::size_t weight_input(const Site& site) { return site.node.is("QLinearConv") ? 3 : 1; }

Count spatial_rank(const Site& site) {
  if (site.node.is("Col2Im")) return std::nullopt;
  if (const ir::Attribute* kernel = site.node.attribute("kernel_shape"))
    return std::ssize(kernel->all<std::int64_t>());
  const Count rank = site.rank() ? site.rank() : site.rank(weight_input(site));
  return rank >= 2 ? Count(*rank - 2) : std::nullopt;
}

Datum ones_for_each_spatial_axis(const Site& site) { return repeated(1, spatial_rank(site)); }
Datum zeros_for_each_spatial_axis(const Site& site) { return repeated(0, spatial_rank(site)); }
Datum no_padding(const Site& site) {
  return repeated(0, spatial_rank(site) ? Count(2 * *spatial_rank(site)) : std::nullopt);
}
Datum every_axis(const Site& site) { return first_axes(site.rank()); }
Datum reversed_axes(const Site& site) {
  return slice_of(every_axis(site), None(), None(), std::int64_t{-1});
}
Datum input_rank(const Site& site) { return site.rank() ? Datum(*site.rank()) : Datum(); }
Datum output_count(const Site& site) { return std::ssize(site.node.outputs); }

template <std::int64_t Value>
Datum always(const Site& /*site*/) {
  return Value;
}

Datum kernel_of_weight(const Site& site) {
  const ir::Shape* weight = site.shape(weight_input(site));
  return weight ? slice_of(Datum::list_of(*weight), std::int64_t{2}, None(), None()) : Datum();
}

Count slice_count(const Site& site) {
  if (const Datum starts = site.operand("starts"); starts.list()) return std::ssize(*starts.list());
  const bool is_known = site.rank(1) == 1 && site.shape(1)->front().is_constant();
  return is_known ? Count(std::min(site.shape(1)->front().value(), kLongestList)) : std::nullopt;
}
Datum slice_axes(const Site& site) { return first_axes(slice_count(site)); }
Datum slice_steps(const Site& site) { return repeated(1, slice_count(site)); }

Datum unit_axes(const Site& site) {
  if (!site.shape(0)) return Unknown();
  List axes;
  for (std::int64_t axis = 0; axis < site.rank(); ++axis) {
    const Truth is_unit = site.facts.dims().equal((*site.shape(0))[axis], 1);
    if (!is_unit) return Unknown();
    if (*is_unit) axes.emplace_back(axis);
  }
  return axes;
}

Datum reduced_axes(const Site& site) {
  return site.node.integer("noop_with_empty_axes", 0) != 0 ? List() : every_axis(site);
}

/// Where the parts cannot be equal, the last is the smaller.
Datum even_split(const Site& site) {
  const ir::Dim total = site.shape(0)
                            ? item_at(Datum::list_of(*site.shape(0)), site.operand("axis")).dim()
                            : ir::Dim();
  const std::int64_t parts = std::ssize(site.node.outputs);
  analysis::Dims& dims = site.facts.dims();
  const ir::Dim each = dims.floor_divide(dims.add(total, parts - 1), parts);
  if (!each.is_known()) return Unknown();
  List sizes(parts, each);
  sizes.back() = dims.subtract(total, dims.multiply(each, parts - 1));
  return sizes;
}

template <bool Highest>
Datum clip_bound(const Site& site) {
  const ir::DType dtype =
      site.node.input(0) ? site.facts.of(*site.node.input(0)).type.dtype : ir::DType::Unknown;
  if (ir::is_float(dtype)) return Real{(Highest ? 1 : -1) * ir::largest_float(dtype), dtype};
  if (!ir::is_integer(dtype)) return Unknown();
  const auto [lowest, highest] = ir::integer_range(dtype);
  if (!Highest) return lowest;
  return std::in_range<std::int64_t>(highest) ? Datum(static_cast<std::int64_t>(highest)) : Datum();
}

Datum float_zero(const Site& /*site*/) {
  return to_tensor(List{std::int64_t{0}}, ir::DType::Float32);
}

struct Default {
  std::string_view op;  ///< The start of the op's name; empty for every op that has the operand.
  std::string_view operand;
  Datum (*value)(const Site&);
};

/// The defaults that ONNX gives in prose alone. The first row that fits counts.
constexpr auto kDefaults = std::to_array<Default>({
    {"Clip", "max", clip_bound<true>},
    {"Clip", "min", clip_bound<false>},
    {"ConstantOfShape", "value", float_zero},
    {"DFT", "axis", always<-2>},
    {"Dropout", "training_mode", always<0>},
    {"Pad", "constant_value", always<0>},
    {"Pad", "value", always<0>},
    {"Reduce", "axes", reduced_axes},
    {"Shape", "end", input_rank},
    {"Slice", "axes", slice_axes},
    {"Slice", "steps", slice_steps},
    {"Split", "num_outputs", output_count},
    {"Squeeze", "axes", unit_axes},
    {"Transpose", "perm", reversed_axes},
    {"Trilu", "k", always<0>},
    {"", "axes", every_axis},
    {"", "dilations", ones_for_each_spatial_axis},
    {"", "kernel_shape", kernel_of_weight},
    {"", "output_padding", zeros_for_each_spatial_axis},
    {"", "pads", no_padding},
    {"", "strides", ones_for_each_spatial_axis},
});

Datum asymmetric(const Site& /*site*/) { return std::string("asymmetric"); }
Datum output_half_pixel(const Site& /*site*/) { return std::string("output_half_pixel"); }
Datum has_statistics(const Site& site) {
  const auto present =
      std::ssize(site.node.outputs) - std::ranges::count(site.node.outputs, nullptr);
  return std::int64_t{present > 1 ? 1 : 0};
}

/// The runtime rounds down where it enlarges, and up where it shrinks.
Datum old_nearest_mode(const Site& site) {
  if (!site.operand_is("mode", std::string("nearest")))
    return default_operand(site.node, "nearest_mode", site.facts);
  const Datum scales = site.operand("scales");
  const auto all_scales = [&](Operator op) {
    return scales.list() && std::ranges::all_of(*scales.list(), [&](const Datum& scale) {
             return compare(op, scale, std::int64_t{1}, site.facts) == true;
           });
  };
  if (all_scales(Operator::GreaterEqual)) return std::string("floor");
  return all_scales(Operator::LessEqual) ? std::string("ceil") : Datum();
}

struct Implied {
  std::string_view op;
  std::int64_t since;  ///< The first opset that has the operand.
  std::string_view operand;
  Datum (*value)(const Site&);
};

/// Where an opset that lacks an operand does not behave as that operand's default. Everywhere else
/// it does: Reshape before opset 14 has `allowzero=0`.
constexpr auto kImplied = std::to_array<Implied>({
    {"BatchNormalization", 14, "training_mode", has_statistics},
    {"Resize", 11, "coordinate_transformation_mode", asymmetric},
    {"Resize", 11, "nearest_mode", old_nearest_mode},
    {"RoiAlign", 16, "coordinate_transformation_mode", output_half_pixel},
});

bool applies(const Implied& row, const ir::Node& node) {
  return node.op->opset < row.since && node.is(row.op);
}

}  // namespace

Datum default_operand(const ir::Node& node, std::string_view name, analysis::Facts& facts) {
  const ir::Schema& schema = *node.op->schema;
  if (const auto stated = schema.default_attribute(name)) return from_attribute(*stated);
  if (!node.is_opaque()) {
    if (node.is("Split") && name == "split") return even_split({node, facts});
    for (const Default& row : kDefaults) {
      if (row.operand == name && node.op->type.starts_with(row.op)) return row.value({node, facts});
    }
  }
  if (schema.attribute(name)) return None();
  for (const ir::Schema& other : ir::Schema::history(node.op->domain, node.op->type)) {
    if (const auto stated = other.default_attribute(name)) return from_attribute(*stated);
  }
  return None();
}

std::optional<Datum> overriding_meaning(const ir::Node& node, std::string_view name,
                                        const Datum& given, analysis::Facts& facts) {
  for (const Implied& row : kImplied) {
    if (row.operand == name && applies(row, node)) return row.value({node, facts});
  }
  if (name == "pads") {
    const bool is_derived =
        analysis::pads_itself(node) || (node.is("ConvTranspose") && node.attribute("output_shape"));
    if (is_derived) return Unknown();
  }
  if (name == "axes" && given.list() && given.list()->empty()) {
    // A reduction takes empty axes as none given. For a Squeeze, ONNX and the runtime disagree.
    if (node.op->type.starts_with("Reduce")) return None();
    if (node.is("Squeeze")) return Unknown();
  }
  return std::nullopt;
}

std::vector<std::string_view> implied_operands(const ir::Node& node) {
  std::vector<std::string_view> names;
  for (const Implied& row : kImplied) {
    if (applies(row, node)) names.push_back(row.operand);
  }
  return names;
}

bool ever_implies_operands(const ir::Op& op) {
  return std::ranges::count(kImplied, op.type, &Implied::op) > 0;
}

}  // namespace regraft::matcher
