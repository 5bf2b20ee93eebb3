#include "graph/ir/graph.h"

#include <fmt/format.h>

#include <algorithm>

namespace regraft::ir {
namespace {

std::string qualified(std::string_view domain, std::string_view name, std::string_view overload) {
  return fmt::format("{}{}{}{}{}", domain, domain.empty() ? "" : ".", name,
                     overload.empty() ? "" : ":", overload);
}

void for_each_capture(const Graph& graph, absl::FunctionRef<void(const Value&)> visit) {
  const auto visit_outer = [&](const Value& value) {
    if (!is_within(value.graph, graph)) visit(value);
  };
  for (const Node& inner : graph) for_each_dependency(inner, visit_outer);
  for_each_dependency(*graph.results, visit_outer);
  for_each_dependency(*graph.pins, visit_outer);
}

}  // namespace

std::string Op::full_name() const { return qualified(domain, type, overload); }
std::string Function::full_name() const { return qualified(domain, name, overload); }

std::vector<const Graph*> Function::graphs() const {
  if (!body) return {};
  std::vector<const Graph*> all{body};
  for (const Attribute& attribute : defaults)
    std::ranges::copy(attribute.all<const Graph*>(), std::back_inserter(all));
  return all;
}

bool Node::is_unused() const {
  return std::ranges::any_of(outputs, [](const Value* output) { return output != nullptr; }) &&
         std::ranges::all_of(outputs,
                             [](const Value* output) { return !output || output->uses.empty(); });
}

bool Node::depends_on_caller() const {
  if (graph && !graph->function) return false;
  return std::ranges::any_of(attributes,
                             [](const Attribute& each) { return !each.reference.empty(); }) ||
         std::ranges::any_of(inputs,
                             [](const Value* input) { return input && input->may_be_absent; });
}

bool Node::has_subgraphs() const {
  return std::ranges::any_of(attributes,
                             [](const Attribute& a) { return !a.all<const Graph*>().empty(); });
}

const Attribute* Node::attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes, attribute_name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::int64_t Node::integer(std::string_view attribute_name, std::int64_t otherwise) const {
  const Attribute* found = attribute(attribute_name);
  return found ? found->single<std::int64_t>() : otherwise;
}

std::string_view Node::text(std::string_view attribute_name) const {
  const Attribute* found = attribute(attribute_name);
  if (!found || found->all<std::string>().empty()) return {};
  return found->all<std::string>().back();
}

const Graph* Node::subgraph(std::string_view attribute_name) const {
  const Attribute* found = attribute(attribute_name);
  return found ? found->single<const Graph*>() : nullptr;
}

std::string_view canonical_domain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : domain;
}

void for_each_subgraph(const Node& node, absl::FunctionRef<void(const Graph&)> visit) {
  for (const Attribute& attribute : node.attributes) {
    for (const Graph* graph : attribute.all<const Graph*>()) visit(*graph);
  }
}

void for_each_node(const Graph& graph, absl::FunctionRef<void(const Node&)> visit) {
  for (const Node& node : graph) {
    visit(node);
    for_each_subgraph(node, [&](const Graph& inner) { for_each_node(inner, visit); });
  }
}

void for_each_dependency(const Node& node, absl::FunctionRef<void(const Value&)> visit) {
  for (const Value* input : node.inputs) {
    if (input) visit(*input);
  }
  for_each_subgraph(node, [&](const Graph& graph) { for_each_capture(graph, visit); });
}

std::vector<const Value*> captures(const Graph& graph) {
  std::vector<const Value*> values;
  for_each_capture(graph, [&](const Value& value) { values.push_back(&value); });
  std::ranges::sort(values, {}, &Value::id);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

const Attribute* attribute_in_call(const Attribute& attribute, const Node& call) {
  if (attribute.reference.empty()) return &attribute;
  if (const Attribute* given = call.attribute(attribute.reference)) return given;
  const std::vector<Attribute>& defaults = call.op->function->defaults;
  const auto found =
      std::ranges::find(defaults, std::string_view(attribute.reference), &Attribute::name);
  return found == defaults.end() ? nullptr : &*found;
}

bool is_within(const Graph* inner, const Graph& outer) {
  while (inner && inner != &outer) inner = inner->parent();
  return inner != nullptr;
}

const Node* enclosing_node(const Node& node, const Graph& graph) {
  const Node* outer = &node;
  while (outer && outer->graph != &graph) outer = outer->graph ? outer->graph->owner : nullptr;
  return outer;
}

std::string describe(const Node& node) {
  if (!node.name.empty()) return fmt::format("{} node '{}'", node.op->full_name(), node.name);
  for (const Value* output : node.outputs) {
    if (output && !output->name.empty()) {
      return fmt::format("the {} node that makes '{}'", node.op->full_name(), output->name);
    }
  }
  return fmt::format("an unnamed {} node", node.op->full_name());
}

std::string scope_name(const Graph& graph) {
  if (!graph.owner) return graph.function ? graph.function->full_name() : "main";
  const Node& owner = *graph.owner;
  const auto holder = std::ranges::find_if(owner.attributes, [&](const Attribute& attribute) {
    return std::ranges::count(attribute.all<const Graph*>(), &graph) > 0;
  });
  return fmt::format(
      "{}/{}.{}", scope_name(*owner.graph),
      owner.name.empty() ? fmt::format("{}#{}", owner.op->type, owner.id) : owner.name,
      holder->name);
}

}  // namespace regraft::ir
