#include "matcher/run/node_parts.h"

#include <algorithm>

#include "graph/ops/operands.h"

namespace regraft::matcher {
namespace {

bool is_named(const ir::Node& node, const OpName& name) {
  if (node.op->type != name.type || node.op->domain != name.domain) return false;
  return name.domain.empty() ? !node.is_opaque()
                             : node.op->overload.empty() && !node.depends_on_caller();
}

/// Whether the node would compute something else with fewer outputs.
bool counts_its_outputs(const ir::Node& node) {
  return ops::has(node, ops::kCountsOutputs) ||
         (node.is("BatchNormalization") && node.op->opset < 14) || node.has_subgraphs();
}

std::size_t mentioned_outputs(const NodePattern& pattern, const ir::Node& node) {
  return std::ranges::any_of(pattern.outputs, &Pattern::is_run)
             ? node.outputs.size()
             : std::max<std::size_t>(pattern.outputs.size(), 1);
}

void drop_trailing_absent(Data& data) {
  while (!data.empty() && data.back().is_none()) data.pop_back();
}

}  // namespace

const ir::Value* first_output(const ir::Node& node) {
  const auto* found =
      std::ranges::find_if(node.outputs, [](const ir::Value* output) { return output != nullptr; });
  return found == node.outputs.end() ? nullptr : *found;
}

bool is_made_as(const ir::Value& value, const NodePattern& pattern) {
  const ir::Node* node = value.producer;
  return node && (!pattern.outputs.empty() || node->outputs[0] == &value) &&
         std::ranges::any_of(pattern.ops,
                             [&](const OpName& name) { return is_named(*node, name); });
}

const ir::Value* unmentioned_output(const NodePattern& pattern, const ir::Node& node) {
  for (std::size_t i = mentioned_outputs(pattern, node); i < node.outputs.size(); ++i) {
    if (node.outputs[i] && (!node.outputs[i]->uses.empty() || counts_its_outputs(node)))
      return node.outputs[i];
  }
  return nullptr;
}

std::optional<Data> named_outputs(const NodePattern& pattern, const ir::Node& node) {
  const std::size_t named = mentioned_outputs(pattern, node);
  if (ops::has(node, ops::kCountsOutputs) && named != node.outputs.size()) return std::nullopt;
  Data outputs(node.outputs.begin(), node.outputs.begin() + std::min(named, node.outputs.size()));
  drop_trailing_absent(outputs);
  return outputs;
}

Data positional_inputs(const NodePattern& pattern, const ir::Node& node,
                       const analysis::Facts& facts) {
  Data inputs(node.inputs.begin(), node.inputs.end());
  for (const std::string& keyword : pattern.keywords) {
    const auto index = ops::slot_of(*node.op, keyword).input;
    if (index && *index < inputs.size()) inputs[*index] = None();
  }
  const bool has_run = std::ranges::any_of(pattern.inputs, &Pattern::is_run);
  for (std::size_t i = pattern.inputs.size(); !has_run && i < inputs.size(); ++i) {
    if (ops::is_placeholder(node, i, facts)) inputs[i] = None();
  }
  drop_trailing_absent(inputs);
  return inputs;
}

Rest unmentioned_attributes(const NodePattern& pattern, const ir::Node& node) {
  Rest rest{&node, ops::implied_operands(node), pattern.keywords};
  for (const ir::Attribute& attribute : node.attributes) rest.names.emplace_back(attribute.name);
  std::erase_if(rest.names, [&](std::string_view name) {
    return std::ranges::any_of(pattern.keywords, [&](const std::string& keyword) {
      return ops::same_operand(ops::info_of(*node.op), keyword, name);
    });
  });
  return rest;
}

}  // namespace regraft::matcher
