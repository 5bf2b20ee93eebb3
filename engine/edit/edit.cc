#include "engine/edit/edit.h"

#include <fmt/format.h>

#include <algorithm>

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

std::int64_t Edit::opset(std::string_view domain) const {
  if (domain.empty() && changes_.opset) return *changes_.opset;
  const auto added = changes_.imports.find(domain);
  return added == changes_.imports.end() ? model_.opset(domain, graph_.function) : added->second;
}

const ir::Op& Edit::op(std::string_view domain, std::string_view type) {
  if (const ir::DeclaredOp* declared = model_.declared_op(domain, type);
      declared && !domain.empty() && this->opset(domain) == 0)
    import(domain, declared->version.value_or(std::max<std::int64_t>(model_.opset(domain), 1)));
  const std::int64_t opset = this->opset(domain);
  if (opset == 0) {
    throw Refusal(
        domain.empty()
            ? "the model imports no opset of ONNX's own domain"
            : fmt::format(
                  "the model does not import {0}; add 'imports: {{{0}: VERSION}}' to the rule",
                  domain));
  }
  const ir::Op& op = model_.intern_op(domain, type, "", opset);
  if (op.function && op.declared && op.declared->emits_function) {
    throw Refusal(
        fmt::format("the model has a function {}, which may fit only the calls that it "
                    "was written for; start from the model without it",
                    op.full_name()));
  }
  if (op.function) {
    // A function may call only what its own imports allow, and never itself.
    if (domain.empty() || graph_.function) {
      throw Refusal(fmt::format("{} is a function of the model, which cannot be called here",
                                op.full_name()));
    }
  } else if (!op.schema && ir::Schema::newest_opset(domain) != 0) {
    throw Refusal(fmt::format("opset {} has no {}", opset, op.full_name()));
  }
  // The checker wants a function's ops to mean the same at the model's opset.
  const std::int64_t outer = changes_.opset ? opset : model_.opset(domain);
  if (op.schema && !op.declared && outer != 0 && outer != opset &&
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
  trim_inputs(node);
  while (!node.outputs.empty() && !node.outputs.back()) node.outputs.pop_back();
  for (std::size_t i = 0; op.function && i < op.function->body->inputs.size(); ++i) {
    // Its body may have been rewritten on the understanding that every call gives this input.
    const ir::Value& formal = *op.function->body->inputs[i].value;
    if (!node.input(i) && !formal.may_be_absent)
      throw Refusal(
          fmt::format("the new {} leaves out its input '{}'", op.full_name(), formal.name));
  }
  check(node);
  return node;
}

void Edit::trim_inputs(ir::Node& draft) {
  // A Loop has two inputs, even if it leaves both out.
  const std::size_t fewest = draft.op->schema ? draft.op->schema->min_inputs() : 0;
  while (draft.inputs.size() > fewest && !draft.inputs.back()) draft.inputs.pop_back();
  if (draft.op->schema && draft.op->type == "Loop")
    draft.inputs.resize(std::max(draft.inputs.size(), fewest));
}

void Edit::check(const ir::Node& draft) {
  if (const std::string problem = facts_.infer_draft(draft, graph_); !problem.empty()) {
    const std::string at = draft.op->declared ? "" : fmt::format(" at opset {}", draft.op->opset);
    throw Invalid(fmt::format("the new {} is not valid{}: {}", draft.op->full_name(), at, problem));
  }
}

const ir::Node& Edit::add_variant(const ir::Node& node, ir::Values inputs) {
  std::vector<bool> outputs;
  for (const ir::Value* output : node.outputs) outputs.push_back(output != nullptr);
  const ir::Node& variant = add_node(*node.op, std::move(inputs), node.attributes, outputs);
  changes_.copies.emplace_back(&node, &variant);
  return variant;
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

const ir::Value& Edit::add_folded(ir::TensorRef tensor, const ir::Node& node) {
  // Single numbers and shapes are too many to look for, and too small to matter.
  if (!graph_.owner || graph_.function || tensor->size() <= 1 ||
      analysis::Fact::of(tensor).contents)
    return add_constant(std::move(tensor));
  const ir::Graph* home = nullptr;
  std::int64_t largest = 0;
  ir::for_each_dependency(node, [&](const ir::Value& input) {
    const ir::TensorRef& weight = facts_.of(input).constant;
    if (!weight || weight->size() <= largest) return;
    largest = weight->size();
    const auto moved = changes_.homes.find(&input);
    home = moved == changes_.homes.end() ? input.graph : moved->second;
  });
  if (!home || home == &graph_) return add_constant(std::move(tensor));
  for (const ir::Value* twin : home->initializers) {
    if (twin->initializer && model_.is_fixed(*twin) && ir::identical(*twin->initializer, *tensor))
      return *twin;
  }
  const ir::Value& value = add_constant(std::move(tensor));
  changes_.homes[&value] = home;
  return value;
}

const ir::Value& InterfaceEdit::add_input(ir::Type type) {
  const ir::Value& value = model_.new_value();
  facts_.assume(value, {.type = std::move(type)});
  return value;
}

void InterfaceEdit::redirect(const ir::Node& draft, const ir::Value& old, const ir::Value& value) {
  std::ranges::replace(model_.edit(draft).inputs, &old, &value);
}

ir::Values Edit::fold(const ir::Node& node, std::uint64_t growth) {
  const auto tensors =
      node.is("Constant") ? std::nullopt : evaluator_.evaluate(node, facts_, growth);
  if (!tensors) return node.outputs;
  std::vector<const ir::Value*> constants;
  for (const ir::TensorRef& tensor : *tensors)
    constants.push_back(tensor ? &add_folded(tensor, node) : nullptr);
  return {constants.begin(), constants.end()};
}

void Edit::replace(const ir::Value& old, const ir::Value& replacement) {
  if (old.graph != &graph_) throw Refusal(fmt::format("'{}' belongs to another graph", old.name));
  changes_.replacements.push_back({&old, &replacement});
}

void Edit::replace_as_declared(const ir::Value& old, const ir::Value& replacement) {
  if (!replacement.graph && replacement.producer && replacement.producer->is_opaque()) {
    ir::Type type = facts_.of(old).type;
    // What a declaration gives has to be held against the old type, so that must not hide it.
    const ir::Type own = facts_.of(replacement).type;
    if (const ir::DeclaredOp* declared = replacement.producer->op->declared;
        declared && declared->gives_types) {
      if (own.dtype != ir::DType::Unknown) type.dtype = own.dtype;
      if (own.shape) type.shape = own.shape;
    }
    facts_.inherit(replacement, {.type = std::move(type)});
  }
  replace(old, replacement);
}

void Edit::name_draft(const ir::Node& draft, std::string name) {
  model_.node_names.add(name);
  model_.edit(draft).name = std::move(name);
}

void Edit::refuse_if_idle() const {
  const auto is_read = [](const Replacement& each) {
    return each.old != each.replacement && !each.old->uses.empty();
  };
  if (std::ranges::none_of(changes_.replacements, is_read))
    throw Refusal("it would change nothing");
}

void Edit::replace_outputs(const ir::Node& node, const ir::Values& replacements) {
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.outputs[i] || node.outputs[i]->uses.empty()) continue;
    if (i >= replacements.size() || !replacements[i])
      throw Refusal(fmt::format("nothing would define '{}'", node.outputs[i]->name));
    replace(*node.outputs[i], *replacements[i]);
  }
}

void InterfaceEdit::carry_over(const ir::Node& node) {
  changes_.carried_over.push_back(&node);
  if (node.op->function || node.op->declared ||
      ir::Schema::find("", node.op->type, opset("")) == node.op->schema)
    return;
  // Another version of the op may take other element types, and a function may be called with any.
  const ir::Schema& schema = *op("", node.op->type).schema;
  for (std::size_t i = 0; graph_.function && i < std::min(node.inputs.size(), schema.max_inputs());
       ++i) {
    if (!node.inputs[i] || facts_.of(*node.inputs[i]).type.dtype != ir::DType::Unknown) continue;
    if (opset("") < node.op->opset &&
        !std::ranges::includes(schema.input_dtypes(i), node.op->schema->input_dtypes(i))) {
      throw Refusal(
          fmt::format("opset {} takes fewer element types there, and its function's callers choose "
                      "the type; inline the function in an earlier run",
                      opset("")));
    }
  }
  ir::Node there = node;
  there.op = &op("", node.op->type);
  if (const std::string problem = facts_.check(there); !problem.empty()) {
    throw Refusal(fmt::format("it is not valid at opset {}: {}", opset(""), problem));
  }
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
