#include "engine/passes/opset/opset_breaks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/edit/node_emitter.h"
#include "engine/edit/plan.h"
#include "engine/passes/opset/pool_windows.h"
#include "graph/ops/casts.h"
#include "matcher/builtins/convert.h"
#include "matcher/builtins/operands.h"
#include "matcher/builtins/operators.h"

namespace regraft::engine {
namespace {

using matcher::Datum;
using matcher::None;

constexpr std::int64_t kZero = 0, kOne = 1;

/// Before opset 13 these flatten everything from their axis on.
void softmax(Conversion& c) {
  const Datum axis = c.operand("axis");
  c.set("axis", axis);
  const std::optional<ir::Shape>& shape = c.input(0).type.shape;
  if (axis.integer() == -1) return;
  if (shape && axis.integer() >= 0 && axis.integer() < std::ssize(*shape)) {
    const bool is_last = std::all_of(shape->begin() + *axis.integer() + 1, shape->end(),
                                     [](ir::Dim dim) { return dim == 1; });
    if (is_last || std::ranges::count(*shape, ir::Dim(0)) > 0) return;
  }
  c.require(c.goes_up(), c.node.op->type + " over one inner axis");
  c.request.inputs[0] = add_op(c.edit, "Flatten", {c.node.inputs[0]}, {{"axis", axis}});
  c.set("axis", kOne);
  c.shaped_like = c.node.inputs[0];
}

void grid_sample(Conversion& c) {
  for (const std::string mode : {"linear", "cubic"}) {
    if (c.operand_is("mode", c.goes_up() ? "bi" + mode : mode))
      c.set("mode", c.goes_up() ? mode : "bi" + mode);
  }
  c.require(c.goes_up() || c.input(0).rank() == 4, "GridSample but for rank 4");
}

void keep_axis(Conversion& c) {
  if (!c.node.input(2)) c.set("axis", c.operand("axis"));
}

void uneven_split(Conversion& c) {
  if (c.goes_up() || c.node.input(1)) return;
  const Datum sizes = c.operand("split");
  const bool is_even = sizes.list() && matcher::equal(sizes.list()->front(), sizes.list()->back(),
                                                      c.edit.facts()) == true;
  if (!is_even) c.set("split", sizes);
}

void per_axis_scale(Conversion& c) {
  if (c.goes_up()) return;
  c.require(c.input(1).rank() == 0 || c.input(1).type.shape == ir::Shape{1},
            "scale for each channel");
  c.set("axis", None());
}

/// As attributes, these are float32; as inputs, of the data's own type.
void float_operands(Conversion& c) {
  const ir::DType dtype = c.input(0).type.dtype;
  for (auto& [name, value] : c.request.keywords) {
    const auto* real = value.get<matcher::Real>();
    if (!real || !std::isfinite(real->value)) continue;
    if (!c.goes_up()) {
      c.require(analysis::holds_exactly(ir::DType::Float32, real->value),
                fmt::format("'{}' that is not a float32", name));
    } else if (ir::is_float(dtype) && c.node.is("Clip")) {
      value = matcher::Real{
          std::clamp(real->value, -ir::largest_float(dtype), ir::largest_float(dtype))};
    }
  }
}

void tensor_valued_constant(Conversion& c) {
  const ir::TensorRef tensor =
      c.node.output(0) ? c.edit.facts().of(*c.node.outputs[0]).constant : nullptr;
  if (tensor) c.request.keywords = {{"value", tensor}};
}

void gemm_addend(Conversion& c) {
  if (!c.goes_up() && !c.node.input(2)) c.set("C", kZero);
}

/// A mask has another type before opset 10, and in the runtime other values before 12.
void dropout(Conversion& c) {
  c.require(!c.node.output(1) || c.node.outputs[1]->uses.empty(), "Dropout with such a mask");
  c.request.outputs = {true};
  if (!c.goes_up()) c.set("seed", None());
}

// Operands that an older opset lacks, where they do nothing.

void idle_allowzero(Conversion& c) {
  if (matcher::compare(matcher::Operator::NotIn, kZero, matcher::from_fact(c.input(1)),
                       c.edit.facts()) == true)
    c.set("allowzero", None());
}

void idle_noop(Conversion& c) {
  const Datum axes = c.operand("axes");
  if (axes.list() && !axes.list()->empty()) c.set("noop_with_empty_axes", None());
}

void idle_nearest_mode(Conversion& c) {
  if (!c.operand_is("mode", std::string("nearest"))) c.set("nearest_mode", None());
}

struct Break {
  std::string_view op;  ///< With a `*` at its end, every op that starts so.
  std::int64_t opset;   ///< The first after the change.
  void (*apply)(Conversion&);
  /// If not, it only helps to respell a node that the schemas show to need it.
  bool changes_meaning = true;
  /// Null if it concerns every node of the op.
  bool (*concerns)(const ir::Node&, analysis::Facts&) = nullptr;
};

constexpr auto kBreaks = std::to_array<Break>({
    {"AveragePool", kLastWindowDroppedSince, pad_instead_of_rounding_up, true,
     may_drop_last_window},
    {"Clip", 11, float_operands},
    {"Constant", 12, tensor_valued_constant, false},
    {"DFT", 20, keep_axis},
    {"DequantizeLinear", 13, per_axis_scale},
    {"Dropout", 10, dropout},
    {"Dropout", 12, dropout},
    {"Gemm", 11, gemm_addend, false},
    {"GridSample", 20, grid_sample},
    {"Hardmax", 13, softmax},
    {"LogSoftmax", 13, softmax},
    {"LpPool", kLastWindowDroppedSince, pad_instead_of_rounding_up, true, may_drop_last_window},
    {"MaxPool", kLastWindowDroppedSince, pad_instead_of_rounding_up, true, may_drop_last_window},
    {"Pad", 11, float_operands},
    {"QuantizeLinear", 13, per_axis_scale},
    {"Reduce*", 13, idle_noop, false},
    {"Reduce*", 18, idle_noop, false},
    {"Reshape", 14, idle_allowzero, false},
    {"Resize", 11, idle_nearest_mode},
    {"Softmax", 13, softmax},
    {"Split", 18, uneven_split},
});

void same_shapes(Conversion& c) {
  for (std::size_t i = 1; i < c.node.inputs.size() && !c.goes_up(); ++i) {
    c.require(c.input(i).type.shape && c.input(i).type.shape == c.input(0).type.shape,
              "broadcasting in " + c.node.op->type);
  }
}

void same_branches(Conversion& c) {
  std::vector<const ir::Values*> results;
  ir::for_each_subgraph(
      c.node, [&](const ir::Graph& branch) { results.push_back(&branch.results->inputs); });
  analysis::Facts& facts = c.edit.facts();
  const auto may_agree = [&](const ir::Value* a, const ir::Value* b) {
    return !contradicts(facts.of(*a).type, facts.of(*b).type, facts.dims());
  };
  c.require(
      c.goes_up() || results.size() != 2 || std::ranges::equal(*results[0], *results[1], may_agree),
      "If whose branches differ in shape");
}

template <std::size_t Input>
void no_negative_indices(Conversion& c) {
  const ir::TensorRef tensor = c.input(Input).tensor();
  const Datum indices = tensor ? matcher::elements_of(*tensor) : Datum();
  c.require(!indices.list() ||
                std::ranges::none_of(*indices.list(),
                                     [](const Datum& index) { return index.number() < 0; }),
            "negative indices in " + c.node.op->type);
}

/// The runtime counts the part of a window that `ceil_mode` adds before opset 19, and not from it.
void no_counted_overhang(Conversion& c) {
  c.require(c.node.integer("ceil_mode", 0) == 0 || c.node.integer("count_include_pad", 0) == 0,
            "AveragePool that counts padding under ceil_mode in the same way");
}

void not_convertible(Conversion& c) {
  c.require(false, fmt::format("{} like that of opset {}", c.node.op->type, c.node.op->opset));
}

constexpr auto kLimits = std::to_array<Break>({
    {"AveragePool", 19, no_counted_overhang},
    {"Gather", 11, no_negative_indices<1>},
    {"If", 11, same_branches},
    {"Max", 8, same_shapes},
    {"Mean", 8, same_shapes},
    {"Min", 8, same_shapes},
    {"OneHot", 11, no_negative_indices<0>},
    {"Scan", 9, not_convertible},
    {"Sum", 8, same_shapes},
});

/// A value of a string attribute that only some opsets have.
struct Mode {
  std::string_view op, attribute, value;
  std::int64_t first, last = std::numeric_limits<std::int64_t>::max();
};
constexpr auto kModes = std::to_array<Mode>({
    {"Pad", "mode", "wrap", 19},
    {"Resize", "coordinate_transformation_mode", "half_pixel_symmetric", 19},
    {"Resize", "coordinate_transformation_mode", "tf_half_pixel_for_nn", 11, 12},
    {"Resize", "mode", "cubic", 11},
    {"Scatter*", "reduction", "max", 18},
    {"Scatter*", "reduction", "min", 18},
});

bool is_named(const ir::Node& node, std::string_view op) {
  return op.ends_with('*') ? node.op->type.starts_with(op.substr(0, op.size() - 1))
                           : node.op->type == op;
}

bool crosses(const Break& row, const ir::Node& node, std::int64_t opset, analysis::Facts& facts) {
  return (node.op->opset >= row.opset) != (opset >= row.opset) && is_named(node, row.op) &&
         (!row.concerns || row.concerns(node, facts));
}

void apply_rows(std::span<const Break> rows, Conversion& conversion) {
  for (const Break& row : rows) {
    if (crosses(row, conversion.node, conversion.edit.opset(""), conversion.edit.facts()))
      row.apply(conversion);
  }
}

}  // namespace

const analysis::Fact& Conversion::input(std::size_t index) const {
  if (!node.input(index)) throw Refusal(fmt::format("its input {} is missing", index));
  return edit.facts().of(*node.inputs[index]);
}

Datum Conversion::operand(std::string_view name) const {
  return matcher::read_operand(node, name, edit.facts()).value_or(Datum());
}

bool Conversion::operand_is(std::string_view name, const Datum& value) const {
  return matcher::equal(operand(name), value, edit.facts()) == true;
}

void Conversion::set(std::string name, Datum value) {
  std::erase_if(request.keywords, [&](const auto& keyword) { return keyword.first == name; });
  request.keywords.emplace_back(std::move(name), std::move(value));
}

void Conversion::require(bool holds, std::string_view what) const {
  if (!holds) throw Refusal(fmt::format("opset {} has no {}", edit.opset(""), what));
}

void check_limits(const ir::Node& node, Edit& edit) {
  Conversion conversion{node, edit, {}};
  const std::int64_t opset = edit.opset("");
  for (const Mode& mode : kModes) {
    const ir::Attribute* attribute =
        is_named(node, mode.op) ? node.attribute(mode.attribute) : nullptr;
    if (!attribute || attribute->single<std::string>() != mode.value) continue;
    conversion.require(mode.first <= opset && opset <= mode.last,
                       fmt::format("{} '{}'", mode.attribute, mode.value));
  }
  apply_rows(kLimits, conversion);
}

bool crosses_a_break(const ir::Node& node, std::int64_t opset, analysis::Facts& facts) {
  return std::ranges::any_of(kBreaks, [&](const Break& row) {
    return row.changes_meaning && crosses(row, node, opset, facts);
  });
}

void adapt_to_breaks(Conversion& conversion) { apply_rows(kBreaks, conversion); }

}  // namespace regraft::engine
