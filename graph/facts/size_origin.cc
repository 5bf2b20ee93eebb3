#include "graph/facts/size_origin.h"

#include <algorithm>
#include <optional>

#include "graph/facts/determinism.h"
#include "graph/ops/op_info.h"

namespace regraft::analysis {
namespace {

/// Whether the op may read sizes, bounds or scales from this input's elements.
bool may_give_sizes(const ir::Node& node, const Fact& input) {
  if (ops::has(node, ops::kSizedByData)) return true;
  return input.rank() <= 1 &&
         (ir::is_integer(input.type.dtype) || ops::has(node, ops::kSizedByScales));
}

template <class Sizes>
bool are_from_shapes(const std::optional<Sizes>& sizes, Facts& facts) {
  return sizes &&
         std::ranges::all_of(*sizes, [&](Dim size) { return facts.dims().is_from_shapes(size); });
}

bool is_transparent(const ir::Node* node) {
  return node && !node->is_opaque() && !node->has_subgraphs();
}

/// Whether its elements are computed from sizes and constants alone, within `steps` nodes.
bool holds_no_data(const ir::Value& value, Facts& facts, int& steps) {
  const Fact& fact = facts.of(value);
  if (fact.constant || are_from_shapes(fact.contents, facts)) return true;
  if (--steps < 0 || !is_transparent(value.producer) || !is_deterministic(*value.producer, facts))
    return false;
  return std::ranges::all_of(value.producer->inputs, [&](const ir::Value* input) {
    return !input || holds_no_data(*input, facts, steps);
  });
}

}  // namespace

Dims::Origin origin_of_sizes(const ir::Value& value, Facts& facts) {
  const ir::Node* node = value.producer;
  if (!is_transparent(node)) return Dims::Origin::Inner;
  int steps = 64;
  const auto is_settled = [&](const ir::Value* input) {
    if (!input) return true;
    const Fact& fact = facts.of(*input);
    return are_from_shapes(fact.type.shape, facts) &&
           (!may_give_sizes(*node, fact) || holds_no_data(*input, facts, steps));
  };
  return std::ranges::all_of(node->inputs, is_settled) ? Dims::Origin::Shapes : Dims::Origin::Inner;
}

}  // namespace regraft::analysis
