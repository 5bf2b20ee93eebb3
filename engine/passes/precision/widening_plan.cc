// Float32 holds all that a half type does, so every node can be widened whose op we know, unless a
// declaration fixes its types.

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <vector>

#include "engine/passes/precision/precision_plan.h"
#include "graph/ops/op_info.h"

namespace regraft::engine {
namespace {

bool can_be_widened(const ir::Node& node, const analysis::Facts& facts) {
  const auto is_typed_tensor = [&](const ir::Value* value) {
    return !value || (facts.of(*value).type.kind == ir::Type::Kind::Tensor &&
                      facts.of(*value).type.dtype != ir::DType::Unknown);
  };
  return !node.is_opaque() && !node.has_subgraphs() && !node.is("BitCast") &&
         std::ranges::all_of(node.inputs, is_typed_tensor) &&
         std::ranges::all_of(node.outputs, is_typed_tensor);
}

/// A Cast from float32, which widened readers pass by, or what reads only the shape of an input.
bool needs_no_change(const ir::Node& node, const analysis::Facts& facts) {
  const ir::Value* input = node.input(0);
  if (!input) return node.is("Constant");
  return (node.is("Cast") && facts.of(*input).type.dtype == ir::DType::Float32) ||
         (ops::has(node, ops::kReadsShape) && input->is_input);
}

}  // namespace

PrecisionPlan plan_widening(const ir::Model& model, const analysis::Facts& facts) {
  PrecisionPlan plan;
  const auto has_half = [&](const ir::Values& values) {
    bool has_one = false;
    for (const ir::Value* value : values) {
      const ir::DType dtype = value ? facts.of(*value).type.innermost_dtype() : ir::DType::Unknown;
      if (dtype == ir::DType::BFloat16) plan.half = dtype;
      has_one = has_one || is_half(dtype);
    }
    return has_one;
  };
  ir::for_each_node(model.main_graph(), [&](const ir::Node& node) {
    if (node.is_unused() || needs_no_change(node, facts)) return;
    if (has_half(node.inputs) || has_half(node.outputs))
      (can_be_widened(node, facts) ? plan.nodes : plan.kept).push_back(&node);
  });
  const absl::flat_hash_set<const ir::Node*> widened(plan.nodes.begin(), plan.nodes.end());
  absl::flat_hash_set<const ir::Value*> seen;
  const auto is_widened = [&](const ir::Use& use) { return widened.contains(use.node); };
  for (const ir::Node* node : plan.nodes) {
    for (const ir::Value* input : node->inputs) {
      if (has_half({input}) && facts.of(*input).constant && seen.insert(input).second &&
          std::ranges::all_of(input->uses, is_widened))
        plan.constants.push_back(input);
    }
  }
  return plan;
}

}  // namespace regraft::engine
