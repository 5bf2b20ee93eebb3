#include "verify/bisect/culprit.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "engine/passes/pass.h"
#include "engine/passes/precision/convert_precision.h"
#include "graph/ir/declaration.h"
#include "verify/rules/shrink.h"

namespace regraft::verify {
namespace {

using ir::Node;

std::vector<const Node*> nodes_with(const std::vector<std::uint32_t>& ids, const ir::Model& model) {
  std::vector<const Node*> nodes;
  model.for_each_node([&](const Node& node) {
    if (std::ranges::count(ids, node.id) > 0) nodes.push_back(&node);
  });
  return nodes;
}

/// With the inputs' sizes fixed, inference knows those of the values in between.
void pin_inputs(ir::Model& model, const analysis::Session::Feeds& feeds) {
  for (ir::Declaration& input : model.edit(model.main_graph()).inputs) {
    for (const auto& [name, tensor] : feeds) {
      if (name != input.value->name) continue;
      input.body = ir::pin_dimensions(input.body, [&](std::size_t axis, std::string_view) {
        return std::optional(tensor->dims[axis]);
      });
    }
  }
}

/// Adds the nodes of the same graph that make the inputs of these.
void widen(std::vector<const Node*>& region, const analysis::Facts& facts) {
  std::set<const Node*> nodes(region.begin(), region.end());
  for (const Node* node : region) {
    for (const ir::Value* input : node->inputs) {
      if (input && input->producer && input->graph == node->graph && !facts.of(*input).constant)
        nodes.insert(input->producer);
    }
  }
  region.assign(nodes.begin(), nodes.end());
  std::ranges::sort(region, {}, &Node::order);
}

/// The region's outputs are the values that it touches and that others read too, so that guards
/// which count users see what they saw.
std::optional<Sketch> cut_out(const std::vector<const Node*>& region, const ir::Model& model,
                              analysis::Facts& facts) {
  const auto is_outside = [&](const ir::Use& use) {
    return std::ranges::count(region, use.node) == 0;
  };
  std::vector<std::string> outputs;
  for (const Node* node : region) {
    for (const ir::Values* values : {&node->outputs, &node->inputs}) {
      for (const ir::Value* value : *values) {
        if (value && !facts.of(*value).tensor() && std::ranges::any_of(value->uses, is_outside) &&
            std::ranges::count(outputs, value->name) == 0)
          outputs.push_back(value->name);
      }
    }
  }
  return Sketch::cut_out(region, std::move(outputs), model, facts);
}

/// Cuts out ever more of what lies before the firing's nodes, until the rule alone is wrong on it.
void add_example(Comparison::Culprit& culprit, std::vector<const Node*> region,
                 const ir::Model& model, const RuleRef& rule,
                 const std::function<void()>& on_wait) {
  if (region.empty()) return;
  std::erase_if(region,
                [graph = region[0]->graph](const Node* node) { return node->graph != graph; });
  analysis::Facts facts(model);
  std::optional<Sketch> shown = cut_out(region, model, facts);
  if (rule) {
    const Referee referee(rule, std::make_shared<analysis::Worker>(analysis::Limits(), on_wait));
    bool has_fired = false;
    constexpr int kContext = 4;  // Guards may look further than the pattern.
    int reach = 0;
    for (const auto& program : rule->programs) reach = std::max<int>(reach, program->depth);
    for (int depth = 1; depth <= reach + kContext; ++depth, widen(region, facts)) {
      const std::optional<Sketch> sketch = cut_out(region, model, facts);
      const Finding finding = sketch ? referee.judge(*sketch) : Finding();
      if (finding.kind == Finding::Kind::Wrong) {
        shown = shrink({*sketch, finding.reason}, referee).sketch;
        culprit.example_fails = true;
        break;
      }
      if (finding.kind == Finding::Kind::Right && !std::exchange(has_fired, true)) shown = sketch;
    }
  }
  if (shown) culprit.example = shown->text();
}

/// What a flag has asked for cannot be switched off.
std::string remedy_for(const engine::FiringLog& firing, const ir::Model& before) {
  if (firing.author.id != engine::convert_precision_pass().id)
    return firing.author.source.starts_with("--") ? "" : "--disable " + firing.author.id;
  std::vector<const Node*> nodes = nodes_with(firing.superseded, before);
  std::erase_if(nodes, [](const Node* node) { return node->is("Constant"); });
  if (nodes.empty() || !firing.author.source.starts_with("--")) return {};
  std::string name = engine::name_to_match(*nodes[0]);
  RE2::GlobalReplace(&name, R"([^\w/.:-])", ".");
  return fmt::format("--keep-float32 {}", name);
}

}  // namespace

Comparison::Culprit describe_culprit(std::size_t step, ir::Model before,
                                     const engine::FiringLog& firing, const engine::Target& target,
                                     const Reference& reference) {
  Comparison::Culprit culprit{step, firing.author.id, firing.author.source};
  std::vector<std::uint32_t> ids = firing.removed;
  ids.insert(ids.end(), firing.superseded.begin(), firing.superseded.end());
  std::vector<const Node*> nodes = nodes_with(ids, before);
  std::erase_if(nodes, [](const Node* node) { return node->is("Constant"); });
  for (const Node* node : nodes) culprit.nodes.push_back(ir::describe(*node));
  culprit.remedy = remedy_for(firing, before);
  if (reference.obstacle().empty()) pin_inputs(before, reference.first_feeds());
  const auto rule = std::ranges::find(target.rules, firing.author.id,
                                      [](const RuleRef& each) { return each->author.id; });
  add_example(culprit, nodes, before, rule == target.rules.end() ? nullptr : *rule,
              reference.options().on_wait);
  return culprit;
}

}  // namespace regraft::verify
