#include "engine/passes/interface/dynamic/axis_roles.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <ranges>

#include "graph/facts/transfer.h"
#include "graph/ops/op_traits.h"

namespace regraft::engine {
namespace {

using analysis::first_axes;
using ir::Dim;
using DimList = std::vector<Dim>;
using Partners = std::vector<AxisRole::Partner>;
using enum AxisRole::Kind;

/// One axis of one input of a node, whose inputs all have a known rank.
struct Axis : analysis::Transfer {
  std::size_t index, axis;
  Dim size;

  std::size_t rank_of(std::size_t other) const { return shape(other) ? shape(other)->size() : 0; }
  std::size_t rank() const { return rank_of(index); }
  std::size_t from_back() const { return rank() - axis; }
  bool is_at(Dim written) const { return analysis::normalize_axis(written, rank()) == axis; }

  /// The op's `axis`, counted from the front of input 0.
  std::size_t its_axis(std::int64_t otherwise) const {
    const std::int64_t written = node.integer("axis", otherwise);
    return written < 0 ? written + rank_of(0) : written;
  }

  /// A list of axes, counted from the front; nothing if one is not known.
  std::optional<std::vector<std::size_t>> axes(const List& written, std::size_t among) const {
    std::vector<std::size_t> all;
    for (const Dim each : written.value_or(DimList{Dim()})) {
      const auto place = analysis::normalize_axis(each, among);
      if (!place) return std::nullopt;
      all.push_back(*place);
    }
    return all;
  }

  /// The other inputs below `count` that reach this axis when they are aligned at the back.
  Partners broadcast_partners(std::size_t count) const {
    Partners partners;
    for (std::size_t other = 0; other < count; ++other) {
      if (other != index && rank_of(other) >= from_back())
        partners.push_back({other, rank_of(other) - from_back(), /*broadcasts=*/true});
    }
    return partners;
  }

  Partners same_axis_of(std::initializer_list<std::size_t> others) const {
    Partners partners;
    for (const std::size_t other : others) {
      if (other != index && rank_of(other) > axis) partners.push_back({other, axis});
    }
    return partners;
  }

  std::size_t highest_rank() const {
    std::size_t highest = 0;
    for (std::size_t other = 0; other < node.inputs.size(); ++other)
      highest = std::max(highest, rank_of(other));
    return highest;
  }
};

std::size_t count_below(std::span<const std::size_t> axes, std::size_t limit) {
  return std::ranges::count_if(axes, [&](std::size_t each) { return each < limit; });
}

AxisRole broadcasting(const Axis& a) {
  return {Apart, {a.highest_rank() - a.from_back()}, a.broadcast_partners(a.node.inputs.size())};
}

AxisRole elementwise(const Axis& a) { return {Apart, {a.axis}}; }

AxisRole quantization(const Axis& a) {
  const bool is_per_tensor =
      a.shape(1) && std::ranges::count(*a.shape(1), Dim(1)) == std::ssize(*a.shape(1));
  return is_per_tensor || (a.rank_of(1) == 1 && a.axis != a.its_axis(1)) ? elementwise(a)
                                                                         : AxisRole();
}

AxisRole mat_mul(const Axis& a) {
  const std::size_t other = 1 - a.index;
  if (a.index > 1 || a.rank_of(other) == 0) return {};
  const auto inner = [&](std::size_t index) {
    return a.rank_of(index) - std::min(a.rank_of(index), index + 1);
  };
  if (a.axis == inner(a.index)) return {Mixed, {}, {{other, inner(other)}}};
  if (a.rank_of(other) == 1) return {Apart, {std::min(a.axis, a.rank() - 2)}};
  const std::size_t result = std::max(a.rank(), a.rank_of(other)) - a.from_back();
  return {Apart, {result}, a.from_back() > 2 ? a.broadcast_partners(2) : Partners()};
}

AxisRole gemm(const Axis& a) {
  if (a.index == 2) {
    const std::size_t result = 2 - a.from_back();
    const bool is_transposed = a.node.integer(result == 0 ? "transA" : "transB", 0) != 0;
    return {Apart, {result}, {{result, is_transposed ? 1 - result : result}}};
  }
  const auto inner = [&](std::size_t index) {
    return a.node.integer(index == 0 ? "transA" : "transB", 0) != 0 ? index : 1 - index;
  };
  if (a.axis == inner(a.index)) return {Mixed, {}, {{1 - a.index, inner(1 - a.index)}}};
  AxisRole role{Apart, {a.index}};
  if (a.rank_of(2) + a.index >= 2) role.partners = {{2, a.rank_of(2) + a.index - 2, true}};
  return role;
}

AxisRole einsum(const Axis& a) {
  const ir::Attribute* written = a.node.attribute("equation");
  std::string equation = written ? written->single<std::string>() : "";
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  if (arrow == std::string::npos || equation.find('.') != std::string::npos) return {};
  const std::string_view left(equation.data(), arrow);
  std::vector<std::string_view> terms;
  for (const auto& term : std::views::split(left, ','))
    terms.emplace_back(term.begin(), term.end());
  if (terms.size() != a.node.inputs.size() || terms[a.index].size() != a.rank()) return {};
  const char label = terms[a.index][a.axis];
  const std::size_t kept = equation.find(label, arrow);
  AxisRole role = kept == std::string::npos ? AxisRole{Mixed} : AxisRole{Apart, {kept - arrow - 2}};
  for (std::size_t other = 0; other < terms.size(); ++other) {
    if (std::ranges::count(terms[other], label) > 1) return {};
    if (const std::size_t axis = terms[other].find(label);
        other != a.index && axis < a.rank_of(other))
      role.partners.push_back({other, axis});
  }
  return role;
}

/// Batch, channels, and spatial axes, with which the op does `Spatial`.
template <AxisRole::Kind Spatial>
AxisRole image(const Axis& a) {
  return a.axis == 1 ? AxisRole() : AxisRole{a.axis == 0 ? Apart : Spatial, {a.axis}};
}

AxisRole conv_transpose(const Axis& a) {
  return a.axis > 0 && a.node.attribute("output_shape") ? AxisRole() : image<Resized>(a);
}

AxisRole global_pool(const Axis& a) { return a.axis < 2 ? elementwise(a) : AxisRole{Mixed}; }

/// Indices count through the whole tensor, and a window over all of an axis stands for a global
/// one.
AxisRole pool(const Axis& a) {
  if (a.node.output(1)) return {};
  if (a.axis < 2) return elementwise(a);
  const auto kernel = a.operand("kernel_shape");
  const bool is_local = kernel && a.axis - 2 < kernel->size() && (*kernel)[a.axis - 2] != a.size;
  return is_local ? AxisRole{Resized, {a.axis}} : AxisRole();
}

AxisRole batch_normalization(const Axis& a) {
  const bool is_training = a.node.outputs.size() > 1 || a.node.integer("training_mode", 0) != 0;
  return is_training ? AxisRole() : image<Apart>(a);
}

AxisRole layer_normalization(const Axis& a) {
  return a.axis < a.its_axis(-1) ? broadcasting(a) : AxisRole();
}

AxisRole softmax(const Axis& a) {
  const bool mixes = a.node.op->opset < 13 ? a.axis >= a.its_axis(1) : a.axis == a.its_axis(-1);
  return {mixes ? Mixed : Apart, {a.axis}};
}

AxisRole lp_normalization(const Axis& a) {
  return {a.axis == a.its_axis(-1) ? Mixed : Apart, {a.axis}};
}

AxisRole cumulative(const Axis& a) {
  const auto axes = a.contents(1) ? a.axes(*a.contents(1), a.rank()) : std::nullopt;
  return {axes && std::ranges::count(*axes, a.axis) == 0 ? Apart : Mixed, {a.axis}};
}

AxisRole trilu(const Axis& a) { return {a.from_back() > 2 ? Apart : Mixed, {a.axis}}; }

AxisRole top_k(const Axis& a) {
  return a.axis == a.its_axis(-1) ? AxisRole{Mixed} : elementwise(a);
}

AxisRole reducing(const Axis& a, std::span<const std::size_t> axes) {
  if (std::ranges::count(axes, a.axis) > 0) return {Mixed};
  return {Apart, {a.axis - (a.node.integer("keepdims", 1) != 0 ? 0 : count_below(axes, a.axis))}};
}

AxisRole reduce(const Axis& a) {
  const auto axes = a.axes(a.operand("axes", DimList()), a.rank());
  if (!axes) return {};
  if (axes->empty() && a.node.integer("noop_with_empty_axes", 0) == 0) return {Mixed};
  return reducing(a, *axes);
}

AxisRole arg_extreme(const Axis& a) { return reducing(a, std::array{a.its_axis(0)}); }

AxisRole transpose(const Axis& a) {
  const auto perm = a.operand("perm", DimList());
  if (perm->empty()) return {Apart, {a.from_back() - 1}};
  const auto place = std::ranges::find_if(*perm, [&](Dim each) { return a.is_at(each); });
  return {Apart, {static_cast<std::size_t>(place - perm->begin())}};
}

AxisRole squeeze(const Axis& a) {
  const auto axes = a.axes(a.operand("axes", DimList()), a.rank());
  if (!axes || axes->empty() || std::ranges::count(*axes, a.axis) > 0) return {};
  return {Apart, {a.axis - count_below(*axes, a.axis)}};
}

AxisRole unsqueeze(const Axis& a) {
  const auto written = a.operand("axes");
  auto axes = written ? a.axes(written, a.rank() + written->size()) : std::nullopt;
  if (!axes) return {};
  std::ranges::sort(*axes);
  std::size_t result = a.axis;
  for (const std::size_t added : *axes) result += added <= result ? 1 : 0;
  return {Apart, {result}};
}

AxisRole concat(const Axis& a) {
  if (a.axis == a.its_axis(0)) return {Resized, {a.axis}};
  AxisRole role = broadcasting(a);
  for (AxisRole::Partner& partner : role.partners) partner.broadcasts = false;
  return role;
}

AxisRole split(const Axis& a) { return a.axis == a.its_axis(0) ? AxisRole() : elementwise(a); }

/// A place that is counted from the front may have been worked out from the size, unless it is one
/// of the first two, or lies past the end.
bool may_come_from_size(Dim place, Dim size) {
  if (!place.is_constant() || place.value() <= 0) return false;
  if (!size.is_constant()) return place.value() < std::numeric_limits<std::int32_t>::max();
  return place.value() <= size.value() && (place != 1 || size.value() <= 2);
}

AxisRole slice(const Axis& a) {
  const auto starts = a.operand("starts");
  const auto ends = a.operand("ends");
  if (!starts || !ends) return {};
  const auto axes = a.axes(a.operand("axes", first_axes(starts->size())), a.rank());
  const auto steps = a.operand("steps", DimList(starts->size(), 1));
  if (!axes || !steps) return {};
  const std::size_t k = std::ranges::find(*axes, a.axis) - axes->begin();
  if (k == axes->size()) return elementwise(a);
  if (k >= std::min({starts->size(), ends->size(), steps->size()})) return {};
  const Dim start = (*starts)[k];
  const Dim end = (*ends)[k];
  const bool is_open = end.is_constant() && end.value() >= std::numeric_limits<std::int32_t>::max();
  if (start == 0 && is_open && (*steps)[k] == 1) return elementwise(a);
  if (may_come_from_size(start, a.size) || may_come_from_size(end, a.size)) return {};
  const bool takes_one = (*steps)[k] == 1 && ((start == 0 && end == 1) || (start == -1 && is_open));
  return takes_one ? AxisRole{Mixed} : AxisRole{Resized, {a.axis}};
}

AxisRole pad(const Axis& a) {
  const auto pads = a.operand("pads");
  const auto axes = a.axes(a.operand("axes", first_axes(a.rank())), a.rank());
  if (!pads || !axes || pads->size() != 2 * axes->size()) return {};
  const std::size_t k = std::ranges::find(*axes, a.axis) - axes->begin();
  const bool stays = k == axes->size() || ((*pads)[k] == 0 && (*pads)[axes->size() + k] == 0);
  return {stays ? Apart : Resized, {a.axis}};
}

AxisRole tile(const Axis& a) {
  const auto repeats = a.operand("repeats");
  if (!repeats || repeats->size() != a.rank()) return {};
  return {(*repeats)[a.axis] == 1 ? Apart : Resized, {a.axis}};
}

/// One that has scales.
AxisRole resize(const Axis& a) {
  const auto axes = a.axes(a.operand("axes", first_axes(a.rank())), a.rank());
  const ir::Attribute* mode = a.node.attribute("coordinate_transformation_mode");
  if (!axes || (mode && mode->single<std::string>() == "tf_crop_and_resize")) return {};
  const std::size_t k = std::ranges::find(*axes, a.axis) - axes->begin();
  if (k == axes->size()) return elementwise(a);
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

AxisRole gather(const Axis& a) {
  const std::size_t along = a.its_axis(0);
  if (a.index == 1) return {Apart, {along + a.axis}};
  if (a.axis != along) return {Apart, {a.axis < along ? a.axis : a.axis + a.rank_of(1) - 1}};
  const auto is_suspect = [&](Dim index) { return may_come_from_size(index, a.size); };
  const bool is_baked = a.contents(1) ? std::ranges::any_of(*a.contents(1), is_suspect)
                                      : a.input(1)->constant != nullptr;
  return is_baked ? AxisRole() : AxisRole{Mixed};
}

AxisRole gather_elements(const Axis& a) {
  if (a.axis != a.its_axis(0)) return {Apart, {a.axis}, a.same_axis_of({0, 1})};
  return a.index == 1 ? elementwise(a) : AxisRole{a.input(1)->constant ? Fixed : Mixed};
}

AxisRole scatter_elements(const Axis& a) {
  return a.axis == a.its_axis(0) ? AxisRole()
                                 : AxisRole{Apart, {a.axis}, a.same_axis_of({0, 1, 2})};
}

AxisRole gather_nd(const Axis& a) {
  if (a.index > 1 || a.rank_of(1) == 0 || !a.shape(1)->back().is_constant()) return {};
  const auto shared = static_cast<std::size_t>(a.node.integer("batch_dims", 0));
  if (a.axis < shared) return {Apart, {a.axis}, a.same_axis_of({0, 1})};
  if (a.index == 1) return a.from_back() > 1 ? elementwise(a) : AxisRole();
  const std::size_t indexed = shared + a.shape(1)->back().value();
  if (a.axis >= indexed) return {Apart, {a.axis - indexed + a.rank_of(1) - 1}};
  return {a.input(1)->constant ? Fixed : Mixed};
}

AxisRole one_hot(const Axis& a) {
  const auto added = analysis::normalize_axis(a.node.integer("axis", -1), a.rank() + 1);
  return added ? AxisRole{Apart, {a.axis + (*added <= a.axis ? 1 : 0)}} : AxisRole();
}

AxisRole recurrent(const Axis& a) {
  constexpr std::size_t kLengths = 4;
  const bool is_batch_first = a.node.integer("layout", 0) != 0;
  const std::size_t batch = is_batch_first ? 0 : 1;
  // Only the first output has the steps.
  if (a.index == 0 && a.axis == 1 - batch && !(a.input(kLengths) && a.input(kLengths)->constant))
    return {Mixed, {a.axis, AxisRole::kNowhere}};
  AxisRole role{Fixed, {is_batch_first ? 0U : 2U, batch}};
  for (const AxisRole::Partner each : Partners{{0, batch}, {kLengths, 0}, {5, batch}, {6, batch}}) {
    if (each.input == a.index && each.axis == a.axis) {
      role.kind = Apart;
    } else if (a.input(each.input)) {
      role.partners.push_back(each);
    }
  }
  return role;
}

AxisRole attention(const Axis& a) {
  constexpr std::size_t kMask = 3;
  if (a.axis != 0 || (a.index == kMask && a.rank() != 4)) return {};
  AxisRole role{Apart, {0}, a.same_axis_of({0, 1, 2, 4, 5, 6})};
  if (a.index != kMask && a.rank_of(kMask) == 4) role.partners.push_back({kMask, 0, true});
  return role;
}

/// The tables have the batch unless there are positions.
AxisRole rotary_embedding(const Axis& a) {
  if (a.axis != 0 || (a.input(3) && (a.index == 1 || a.index == 2))) return {};
  return {Apart, {0}, a.input(3) ? a.same_axis_of({0, 3}) : a.same_axis_of({0, 1, 2})};
}

AxisRole grid_sample(const Axis& a) {
  return a.axis == 0 ? AxisRole{Apart, {0}, a.same_axis_of({0, 1})} : AxisRole();
}

AxisRole cast_like(const Axis& a) { return a.index == 0 ? elementwise(a) : AxisRole{Ignored}; }

struct Row {
  std::string_view type;
  AxisRole (*role)(const Axis&);
  bool any_input = false;  ///< Otherwise all but the first are parameters, and fixed.
};
// clang-format off
constexpr auto kRoles = std::to_array<Row>({
    {"ArgMax", arg_extreme}, {"ArgMin", arg_extreme}, {"Attention", attention, true},
    {"AveragePool", pool}, {"BatchNormalization", batch_normalization},
    {"CastLike", cast_like, true}, {"Concat", concat, true}, {"Conv", image<Resized>},
    {"ConvInteger", image<Resized>}, {"ConvTranspose", conv_transpose}, {"CumSum", cumulative},
    {"DepthToSpace", image<Resized>}, {"DequantizeLinear", quantization}, {"Dropout", elementwise},
    {"Einsum", einsum, true}, {"GRU", recurrent, true}, {"Gather", gather, true},
    {"GatherElements", gather_elements, true}, {"GatherND", gather_nd, true}, {"Gemm", gemm, true},
    {"GlobalAveragePool", global_pool}, {"GlobalLpPool", global_pool},
    {"GlobalMaxPool", global_pool}, {"GridSample", grid_sample, true},
    {"GroupNormalization", image<Mixed>}, {"Hardmax", softmax},
    {"InstanceNormalization", image<Mixed>}, {"LRN", image<Apart>}, {"LSTM", recurrent, true},
    {"LayerNormalization", layer_normalization}, {"LogSoftmax", softmax},
    {"LpNormalization", lp_normalization}, {"LpPool", pool}, {"MatMul", mat_mul, true},
    {"MaxPool", pool}, {"OneHot", one_hot}, {"PRelu", broadcasting}, {"Pad", pad},
    {"QLinearConv", image<Resized>}, {"QuantizeLinear", quantization},
    {"RMSNormalization", layer_normalization}, {"RNN", recurrent, true}, {"ReduceL1", reduce},
    {"ReduceL2", reduce}, {"ReduceLogSum", reduce}, {"ReduceLogSumExp", reduce},
    {"ReduceMax", reduce}, {"ReduceMean", reduce}, {"ReduceMin", reduce}, {"ReduceProd", reduce},
    {"ReduceSum", reduce}, {"ReduceSumSquare", reduce}, {"Resize", resize},
    {"RotaryEmbedding", rotary_embedding, true}, {"ScatterElements", scatter_elements, true},
    {"Slice", slice}, {"Softmax", softmax}, {"SpaceToDepth", image<Resized>}, {"Split", split},
    {"Squeeze", squeeze}, {"Tile", tile}, {"TopK", top_k}, {"Transpose", transpose},
    {"Trilu", trilu}, {"Unsqueeze", unsqueeze}, {"Upsample", resize},
});
// clang-format on

}  // namespace

AxisRole role_of_axis(const ir::Node& node, std::size_t input, std::size_t axis, Dim size,
                      analysis::Facts& facts) {
  const auto has_no_rank = [&](const ir::Value* each) { return each && !facts.of(*each).rank(); };
  if (node.is_opaque() || !facts.check(node).empty() ||
      std::ranges::any_of(node.inputs, has_no_rank))
    return {};
  const Axis asked{{node, facts, facts.dims(), {}}, input, axis, size};
  const auto* row = std::ranges::find(kRoles, std::string_view(node.op->type), &Row::type);
  if (row != kRoles.end()) return input == 0 || row->any_input ? row->role(asked) : AxisRole();
  if (!analysis::is_elementwise_in(node, input)) return {};
  return analysis::is_broadcasting(node) ? broadcasting(asked) : elementwise(asked);
}

}  // namespace regraft::engine
