#include "engine/edit.h"

#include <fmt/format.h>

namespace regraft::engine {

void Edit::import(std::string_view domain, std::int64_t version) {
  for (const ir::Function* scope : {graph_.function, static_cast<const ir::Function*>(nullptr)}) {
    const std::int64_t imported = model_.opset(domain, scope);
    if (imported != 0 && imported != version) {
      throw Refusal(fmt::format("the rule needs version {} of {}, and the model imports version {}",
                                version, domain, imported));
    }
  }
  changes_.imports.emplace(domain, version);
}

const ir::Op& Edit::op(std::string_view domain, std::string_view type) {
  const auto added = changes_.imports.find(domain);
  const std::int64_t opset =
      added == changes_.imports.end() ? model_.opset(domain, graph_.function) : added->second;
  if (opset == 0) {
    throw Refusal(
        domain.empty()
            ? "the model imports no opset of ONNX's own domain"
            : fmt::format(
                  "the model does not import {0}; add 'imports: {{{0}: VERSION}}' to the rule",
                  domain));
  }
  const ir::Op& op = model_.intern_op(domain, type, "", opset);
  if (op.function) {
    // A function may call only what its own imports allow, and never itself.
    if (domain.empty() || graph_.function || !op.function->body) {
      throw Refusal(fmt::format("{} is a function of the model, which cannot be called here",
                                op.full_name()));
    }
  } else if (!op.schema && ir::Schema::newest_opset(domain) != 0) {
    throw Refusal(fmt::format("opset {} has no {}", opset, op.full_name()));
  }
  // The checker wants a function's ops to mean the same at the model's opset.
  const std::int64_t outer = model_.opset(domain);
  if (op.schema && outer != 0 && outer != opset &&
      ir::Schema::find(domain, type, outer) != op.schema) {
    throw Refusal(fmt::format("{} differs between the function's opset {} and the model's {}",
                              op.full_name(), opset, outer));
  }
  return op;
}

const ir::Node& Edit::add_node(const ir::Op& op, ir::Values inputs,
                               std::vector<ir::Attribute> attributes,
                               const std::vector<bool>& outputs) {
  ir::Node& node = model_.new_node(op);
  node.inputs = std::move(inputs);
  node.attributes = std::move(attributes);
  for (const bool is_present : outputs) {
    ir::Value* output = is_present ? &model_.new_value() : nullptr;
    if (output) output->producer = &node;
    node.outputs.push_back(output);
  }
  for (ir::Values* values : {&node.inputs, &node.outputs}) {
    while (!values->empty() && !values->back()) values->pop_back();
  }
  if (const std::string problem = facts_.infer_draft(node); !problem.empty()) {
    throw Refusal(
        fmt::format("the new {} is not valid at opset {}: {}", op.full_name(), op.opset, problem));
  }
  return node;
}

const ir::Value& Edit::add_constant(ir::TensorRef tensor) {
  if (graph_.function) return add_constant_node(std::move(tensor));
  ir::Value& value = model_.new_value();
  value.initializer = std::move(tensor);
  facts_.set_draft_constant(value);
  return value;
}

const ir::Value& Edit::add_constant_node(ir::TensorRef tensor) {
  ir::Attribute value =
      ir::make_attribute("value", ir::AttributeType::Tensor, std::vector{std::move(tensor)});
  return *add_node(op("", "Constant"), {}, {std::move(value)}).outputs[0];
}

ir::Values Edit::fold(const ir::Node& node) {
  const auto tensors = node.is("Constant") ? std::nullopt : evaluator_.evaluate(node, facts_);
  if (!tensors) return node.outputs;
  ir::Values constants;
  for (const ir::TensorRef& tensor : *tensors)
    constants.push_back(tensor ? &add_constant(tensor) : nullptr);
  return constants;
}

void Edit::replace(const ir::Value& old, const ir::Value& replacement) {
  if (old.graph != &graph_) throw Refusal(fmt::format("'{}' belongs to another graph", old.name));
  changes_.replacements.push_back({&old, &replacement});
}

void Edit::remove(const ir::Node& node) {
  if (!node.is_unused()) throw Refusal(fmt::format("{} is still used", ir::describe(node)));
  changes_.removed_nodes.push_back(&node);
}

void Edit::remove(const ir::Value& initializer) {
  if (!model_.is_fixed(initializer) || !initializer.uses.empty()) {
    throw Refusal(fmt::format("'{}' is still used", initializer.name));
  }
  changes_.removed_initializers.push_back(&initializer);
}

}  // namespace regraft::engine
