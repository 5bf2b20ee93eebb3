#include "verify/verdict/culprit.h"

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

/// Without Constants.
std::vector<const Node*> nodes_with(const std::vector<std::uint32_t>& ids, const ir::Model& model) {
  std::vector<const Node*> nodes;
  model.for_each_node([&](const Node& node) {
    if (std::ranges::count(ids, node.id) > 0 && !node.is("Constant")) nodes.push_back(&node);
  });
  return nodes;
}

/// With the inputs' sizes fixed, inference knows those of the values in between.
void pin_inputs(ir::Model& model, const analysis::Session::Inputs& values) {
  for (ir::Declaration& input : model.edit(model.main_graph()).inputs) {
    for (const auto& [name, value] : values) {
      const ir::TensorRef& tensor = value.tensor;
      if (!tensor || name != input.value->name) continue;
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
void find_example(Comparison::Culprit& culprit, std::vector<const Node*> region,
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

std::vector<const Node*> replaced_nodes(const engine::FiringLog& firing, const ir::Model& before) {
  std::vector<std::uint32_t> ids = firing.removed;
  ids.insert(ids.end(), firing.superseded.begin(), firing.superseded.end());
  return nodes_with(ids, before);
}

}  // namespace

Comparison::Culprit culprit_by(std::size_t step, const engine::Author& author,
                               std::vector<std::string> nodes) {
  // What a flag has asked for cannot be switched off.
  return {.step = step,
          .rule = author.id,
          .source = author.source,
          .nodes = std::move(nodes),
          .remedy = author.source.starts_with("--") ? "" : "--disable " + author.id};
}

Comparison::Culprit describe_culprit(std::size_t step, const Replay& run) {
  const engine::FiringLog firing = run.after(step).log;
  const ir::Model before = run.after(step - 1).model;
  Comparison::Culprit culprit = culprit_by(step, firing.author, {});
  for (const Node* node : replaced_nodes(firing, before))
    culprit.nodes.push_back(ir::describe(*node));
  const std::vector<const Node*> converted = nodes_with(firing.superseded, before);
  if (firing.author.id == engine::convert_precision_pass().id && culprit.remedy.empty() &&
      !converted.empty() && run.options.precision != "float32") {
    std::string name = engine::name_to_match(*converted[0]);
    RE2::GlobalReplace(&name, R"([^\w/.:-])", ".");
    culprit.remedy = "--keep-float32 " + name;
  }
  return culprit;
}

void add_example(Comparison::Culprit& culprit, const Replay& run, const Feeding& feeding) {
  ir::Model before = run.after(culprit.step - 1).model;
  pin_inputs(before, feeding.inputs);
  find_example(culprit, replaced_nodes(run.after(culprit.step).log, before), before,
               run.target.find_rule(culprit.rule), run.on_wait);
}

}  // namespace regraft::verify
