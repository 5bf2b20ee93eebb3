#include "engine/declared/meaning.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/declared/op_declaration.h"
#include "engine/edit/rule_builder.h"
#include "graph/ir/sort.h"
#include "graph/ir/versions.h"
#include "graph/ops/conversion.h"

namespace regraft::engine {
namespace {

/// With the meanings of the declared ops in it, whose counts multiply.
constexpr std::size_t kMostNodesInMeaning = 10'000;

ir::Model empty_model(const ir::Model& outer, std::int64_t opset) {
  ir::Model model;
  model.ir_version = ir::newest_ir_version();
  model.add_import(nullptr, "", opset);
  model.declare(outer.declared_ops());
  model.new_graph(nullptr, nullptr);
  return model;
}

}  // namespace

Meaning::Meaning(const ir::Node& node, analysis::Facts& facts, std::int64_t opset)
    : model_(empty_model(facts.model(), opset)),
      facts_(model_, facts),
      edit_(model_, facts_, unused_evaluator_, model_.main_graph()),
      outer_(facts.model()) {
  const std::vector<ir::Signature::Port>& ports = node.op->declared->signature.inputs;
  const bool has_run = !ports.empty() && ports.back().arity == ir::Schema::Arity::Variadic;
  const std::size_t count = has_run ? std::max(ports.size() - 1, node.inputs.size()) : ports.size();
  ir::Values inputs;
  for (std::size_t i = 0; i < count; ++i) {
    const ir::Value& input = add_input(ports[std::min(i, ports.size() - 1)].name,
                                       node.input(i) ? facts.of(*node.input(i)) : analysis::Fact());
    inputs.push_back(node.input(i) ? &input : nullptr);
  }
  outputs_ = write_out(node, inputs);
}

const ir::Value& Meaning::add_input(const std::string& name, const analysis::Fact& fact) {
  ir::Graph& graph = model_.edit(model_.main_graph());
  ir::Value& input = model_.new_value();
  input.name = model_.value_names.fresh(name);
  input.graph = &graph;
  input.is_input = true;
  graph.inputs.push_back({&input});
  facts_.assume(input, fact);
  return input;
}

ir::Values Meaning::write_out(const ir::Node& node, const ir::Values& inputs) {
  const OpDeclaration& op = OpDeclaration::of(*node.op->declared);
  for (const auto& [made, place] : op.made_ops) {
    if (edit_.opset(made.domain) == 0 && !model_.declared_op(made.domain, made.type))
      edit_.import(made.domain, std::max<std::int64_t>(outer_.opset(made.domain), 1));
  }
  const auto expand = [&](const ir::Node& draft) {
    if (model_.node_ids() > kMostNodesInMeaning)
      throw Refusal(fmt::format("it has more than {} nodes", kMostNodesInMeaning));
    const bool has_meaning = draft.op->declared && draft.op->declared->has_meaning;
    return has_meaning ? write_out(draft, draft.inputs) : draft.outputs;
  };
  ir::Values outputs = build_body(*op.code, op.bind(node, inputs, facts_), op.text, edit_, expand);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (node.output(i) && !outputs[i])
      throw Invalid(fmt::format("the output '{}' is none", op.signature.outputs[i].name));
  }
  return outputs;
}

std::vector<ir::Type> Meaning::types() const {
  std::vector<ir::Type> types;
  for (const ir::Value* output : outputs_)
    types.push_back(output ? facts_.of(*output).type : ir::Type());
  return types;
}

std::vector<const ir::Node*> Meaning::needed_nodes() const {
  std::vector<const ir::Node*> roots;
  for (const ir::Value* output : outputs_) {
    if (output && output->producer) roots.push_back(output->producer);
  }
  return ir::order_by_dependency(roots, [](const ir::Value& value) { return value.producer; })
      .nodes;
}

bool Meaning::is_outdated() {
  return std::ranges::any_of(needed_nodes(), [&](const ir::Node* node) {
    return ops::crosses({*node, facts_}, ir::Schema::newest_opset(""),
                        ops::OpsetChange::Kind::Meaning);
  });
}

ir::Model Meaning::finish() && {
  while (!outputs_.empty() && !outputs_.back()) outputs_.pop_back();
  // Each output of a function must come from a node, and no two from the same.
  absl::flat_hash_set<const ir::Value*> taken;
  for (const ir::Value*& output : outputs_) {
    if (!output) throw Refusal("an output is none, and a later one is not");
    if (!output->producer || !taken.insert(output).second)
      output = edit_.add_node(edit_.op("", "Identity"), {output}).outputs[0];
  }

  ir::Graph& graph = model_.edit(model_.main_graph());
  for (auto& [input, body] : graph.inputs) body = facts_.declaration(facts_.of(*input).type);
  const auto name = [&](const ir::Value& value) {
    model_.set_name(value, model_.value_names.fresh("t"), graph);
  };
  for (const ir::Node* node : needed_nodes()) {
    if (ops::has(*node, ops::kRandom))
      throw Refusal(fmt::format("its {} is random", node->op->type));
    for (const ir::Value* input : node->inputs) {
      if (!input || input->graph) continue;
      model_.add_initializer(graph, *input);
      name(*input);
    }
    model_.add_import(nullptr, node->op->domain, node->op->opset);
    model_.insert_after(*graph.results->previous, *node);
    for (const ir::Value* output : node->outputs) {
      if (output) name(*output);
    }
  }
  for (const ir::Value* output : outputs_) model_.add_input(*graph.results, output);
  graph.output_declarations.resize(outputs_.size());
  return std::move(model_);
}

}  // namespace regraft::engine
