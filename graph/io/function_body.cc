#include "graph/io/function_body.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/io/encode.h"
#include "graph/io/fields.h"

namespace regraft::ir {
namespace {

std::vector<std::string> value_names(const Values& values) {
  std::vector<std::string> names;
  for (const Value* value : values) names.push_back(value ? value->name : "");
  return names;
}

}  // namespace

FunctionBody FunctionBody::of(const Graph& graph, std::int64_t opset) {
  FunctionBody body{.outputs = value_names(graph.results->inputs)};
  for (const Declaration& input : graph.inputs) body.inputs.push_back(input.value->name);
  for (const Value* value : graph.initializers) {
    if (!value->initializer) continue;
    Attribute tensor =
        make_attribute("value", AttributeType::Tensor, std::vector{value->initializer});
    body.nodes.push_back({"", "Constant", opset, {}, {value->name}, {std::move(tensor)}});
  }
  for (const ir::Node& node : graph) {
    body.nodes.push_back({node.op->domain, node.op->type, node.op->opset, value_names(node.inputs),
                          value_names(node.outputs), node.attributes});
  }
  return body;
}

std::string FunctionBody::encoded(const std::string& domain, const std::string& name) const {
  Model model;
  return encode_function(add_function(model, domain, name, *this));
}

Attribute reference_to(std::string referent, std::string name, AttributeType type) {
  wire::Message kept;
  kept.bytes(field::attribute::kReference, referent);
  Attribute attribute{.name = std::move(name), .type = type};
  attribute.reference = std::move(referent);
  attribute.kept = std::move(kept).flatten();
  return attribute;
}

const Function& add_function(Model& model, const std::string& domain, const std::string& name,
                             const FunctionBody& body) {
  Function& function = model.new_function(domain, name, "");
  wire::Message kept;
  for (const std::string& attribute : body.attributes)
    kept.bytes(field::function::kAttribute, attribute);
  function.kept = std::move(kept).flatten();
  Graph& graph = model.edit(model.new_graph(nullptr, &function));
  function.body = &graph;

  std::map<std::string, Value*> values{{"", nullptr}};
  const auto define = [&](const std::string& value_name, const Node* producer) -> Value* {
    if (value_name.empty()) return nullptr;
    Value& value = model.new_value();
    value.graph = &graph;
    value.producer = producer;
    value.is_input = !producer;
    model.value_names.add(value_name);
    model.set_name(value, value_name, graph);
    return values[value_name] = &value;
  };
  for (const std::string& input : body.inputs) graph.inputs.push_back({define(input, nullptr)});
  for (const FunctionBody::Node& written : body.nodes) {
    model.add_import(&function, written.domain, written.opset);
    model.add_import(nullptr, written.domain, written.opset);
    Node& node = model.new_node(model.intern_op(written.domain, written.type, "", written.opset));
    node.attributes = written.attributes;
    for (const std::string& input : written.inputs) node.inputs.push_back(values.at(input));
    for (const std::string& output : written.outputs) node.outputs.push_back(define(output, &node));
    model.insert_after(*graph.results->previous, node);
  }
  for (const std::string& output : body.outputs) model.add_input(*graph.results, values.at(output));
  graph.output_declarations.resize(body.outputs.size());
  return function;
}

void redirect(Model& model, const Node& node, const Function& function) {
  const Function* scope = node.graph->function;
  model.add_import(scope, function.domain, 1);
  model.add_import(nullptr, function.domain, 1);
  Node& call = model.edit(node);
  call.op =
      &model.intern_op(function.domain, function.name, "", model.opset(function.domain, scope));
  // ONNX's inference fails on a call with fewer outputs than its function, but takes empty names.
  call.outputs.resize(std::max(call.outputs.size(), function.body->results->inputs.size()));
  for (std::size_t i = 0; const Declaration& formal : function.body->inputs) {
    if (!call.input(i++)) model.edit(*formal.value).may_be_absent = true;
  }
}

}  // namespace regraft::ir
