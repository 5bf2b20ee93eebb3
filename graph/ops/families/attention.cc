// Attention, and the embedding of positions for it.

#include "graph/ops/families/family.h"

namespace regraft::ops::attention {
namespace {

std::string check_heads(const ir::Node& node, KnownInputs inputs) {
  // Its inputs then have an axis of heads, and the attributes are not read.
  if (known_shape(inputs, 0) && known_shape(inputs, 0)->size() == 4) return {};
  const std::string problem = check_at_least(node, "kv_num_heads", 1);
  return problem.empty() ? check_at_least(node, "q_num_heads", 1) : problem;
}

/// ONNX adds a symbol to the length of the past as if it were 0.
void attention_disputed(const Transfer& t) {
  if (!t.input(4) || !t.any_input_size([](Dim dim) { return dim.is_symbol(); })) return;
  for (Fact& output : t.outputs.subspan(1)) output.type.shape.reset();
}

AxisRole attention_axis(const Axis& a) {
  constexpr std::size_t kMask = 3;
  if (a.axis != 0 || (a.index == kMask && a.rank() != 4)) return {};
  AxisRole role{Apart, {0}, a.same_axis_of({0, 1, 2, 4, 5, 6})};
  if (a.index != kMask && a.rank_of(kMask) == 4) role.partners.push_back({kMask, 0, true});
  return role;
}

bool shares_heads(const ir::Node& node) {
  return node.integer("q_num_heads", 0) != node.integer("kv_num_heads", 0);
}

/// The runtime reads the keys and the values with sizes that it takes from the input before each.
bool has_misshapen_values(const NodeFacts& n) {
  const auto differ = [&](std::size_t input, std::size_t axis) {
    const auto& before = n.shape(input - 1);
    const auto& own = n.shape(input);
    return before && own && axis + 1 < std::min(before->size(), own->size()) &&
           (*before)[axis].is_constant() && (*own)[axis].is_constant() &&
           (*before)[axis] != (*own)[axis];
  };
  return differ(1, 0) || differ(2, 0) || differ(2, 1) || differ(2, 2);
}

/// The last element would have no partner.
bool rotates_odd_size(const NodeFacts& n) {
  const std::int64_t stated = n.node.integer("rotary_embedding_dim", 0);
  if (stated != 0 || n.shape(0)->empty() || !n.shape(0)->back().is_constant())
    return stated % 2 != 0;
  const std::int64_t heads = n.shape(0)->size() == 3 ? n.node.integer("num_heads", 1) : 1;
  return n.shape(0)->back().value() / std::max<std::int64_t>(heads, 1) % 2 != 0;
}

Sizes sample_like_query(const Sample& s) { return s.shape(); }

/// The tables have the batch unless there are positions.
AxisRole rotary_axis(const Axis& a) {
  if (a.axis != 0 || (a.input(3) && (a.index == 1 || a.index == 2))) return {};
  return {Apart, {0}, a.input(3) ? a.same_axis_of({0, 3}) : a.same_axis_of({0, 1, 2})};
}

constexpr OpInfo kOps[] = {
    {.type = "Attention",
     .traits = kContinuous | kSums | kBounded | kSeveralDataInputs,
     .malformed = check_heads,
     .disputed = attention_disputed,
     .axis_role = attention_axis,
     .lacks_float16_kernel = shares_heads,
     .is_undefined = has_misshapen_values,
     .sample_inputs = {.lowest_rank = 4, .later = sample_like_query}},
    {"LinearAttention"},
    {.type = "RotaryEmbedding",
     .traits = kContinuous | kSeveralDataInputs,
     .operands = {{.name = "position_ids", .roles = kIndices, .table = 1}},
     .axis_role = rotary_axis,
     .is_undefined = rotates_odd_size},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::attention
