#include "matcher/run/node_parts.h"

#include <algorithm>

#include "graph/facts/determinism.h"
#include "graph/ops/operands.h"

namespace regraft::matcher {
namespace {

bool is_named(const Code& code, const ir::Node& node, const code::OpName& name) {
  if (name.opcode != 0) return node.op->opcode == name.opcode && !node.is_opaque();
  return (!name.domain.empty() || node.op->declared) && node.op->type == code[name.type] &&
         node.op->domain == code[name.domain] && node.op->overload.empty() &&
         !node.depends_on_caller();
}

/// Whether the node would compute something else with fewer outputs.
bool counts_its_outputs(const ir::Node& node) {
  return ops::has(node, ops::kCountsOutputs) ||
         (node.is("BatchNormalization") && node.op->opset < 14) || node.has_subgraphs();
}

std::size_t mentioned_outputs(const Code& code, const code::NodePattern& pattern,
                              const ir::Node& node) {
  return std::ranges::any_of(code[pattern.outputs], &code::Pattern::is_run)
             ? node.outputs.size()
             : std::max<std::size_t>(pattern.outputs.size, 1);
}

void drop_trailing_absent(Views& views) {
  while (!views.empty() && views.back().is_none()) views.pop_back();
}

}  // namespace

const ir::Value* first_output(const ir::Node& node) {
  const auto* found =
      std::ranges::find_if(node.outputs, [](const ir::Value* output) { return output != nullptr; });
  return found == node.outputs.end() ? nullptr : *found;
}

bool is_made_as(const Code& code, const ir::Value& value, const code::NodePattern& pattern) {
  const ir::Node* node = value.producer;
  return node && (!pattern.outputs.empty() || node->outputs[0] == &value) &&
         std::ranges::any_of(code[pattern.ops],
                             [&](const code::OpName& name) { return is_named(code, *node, name); });
}

bool is_in_reach(const ir::Node& node, const ir::Graph* graph, const analysis::Facts& facts) {
  bool is_repeated = false;
  for (; graph && graph != node.graph; graph = graph->parent())
    is_repeated = is_repeated || (graph->owner && !graph->owner->is("If"));
  return graph && (!is_repeated ||
                   (analysis::is_deterministic(node, facts) && !ops::has(node, ops::kProduct)));
}

const ir::Value* unmentioned_output(const Code& code, const code::NodePattern& pattern,
                                    const ir::Node& node) {
  for (std::size_t i = mentioned_outputs(code, pattern, node); i < node.outputs.size(); ++i) {
    if (node.outputs[i] && (!node.outputs[i]->uses.empty() || counts_its_outputs(node)))
      return node.outputs[i];
  }
  return nullptr;
}

std::optional<Views> named_outputs(const Code& code, const code::NodePattern& pattern,
                                   const ir::Node& node) {
  const std::size_t named = mentioned_outputs(code, pattern, node);
  if (ops::has(node, ops::kCountsOutputs) && named != node.outputs.size()) return std::nullopt;
  Views outputs(node.outputs.begin(), node.outputs.begin() + std::min(named, node.outputs.size()));
  drop_trailing_absent(outputs);
  return outputs;
}

Views positional_inputs(const Code& code, const code::Pattern& pattern, const ir::Node& node,
                        const analysis::Facts& facts) {
  const auto& detail = code.detail<code::NodePattern>(pattern);
  Views inputs(node.inputs.begin(), node.inputs.end());
  for (const code::Keyword& keyword : code[detail.keywords]) {
    const auto index = ops::slot_of(*node.op, code[keyword.name]).input;
    if (index && *index < inputs.size()) inputs[*index] = None();
  }
  for (std::size_t i = pattern.parts.size; detail.runs == 0 && i < inputs.size(); ++i) {
    if (ops::is_placeholder(node, i, facts)) inputs[i] = None();
  }
  drop_trailing_absent(inputs);
  return inputs;
}

std::vector<std::string_view> unmentioned_attributes(const Code& code,
                                                     const code::NodePattern& pattern,
                                                     const ir::Node& node) {
  const auto is_mentioned = [&](std::string_view name) {
    return std::ranges::any_of(code[pattern.keywords], [&](const code::Keyword& keyword) {
      return ops::same_operand(ops::info_of(*node.op), code[keyword.name], name);
    });
  };
  std::vector<std::string_view> names = ops::implied_operands(node);
  std::erase_if(names, is_mentioned);
  for (const ir::Attribute& attribute : node.attributes) {
    if (!is_mentioned(attribute.name)) names.emplace_back(attribute.name);
  }
  return names;
}

}  // namespace regraft::matcher
