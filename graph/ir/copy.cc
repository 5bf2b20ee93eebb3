#include "graph/ir/copy.h"

#include <utility>
#include <vector>

namespace regraft::ir {
namespace {

class ModelCopier {
 public:
  explicit ModelCopier(const Model& source) : source_(source), twins_(source.value_ids()) {
    static_cast<ModelFields&>(model_) = source;
    model_.declare(source.declared_ops());
  }

  Model copy() && {
    const Graph& main = model_.new_graph(nullptr, nullptr);
    for (const Function& from : source_.functions()) {
      if (!from.body) continue;
      Function& to = model_.new_function(from.domain, from.name, from.overload);
      to = from;
      to.body = &model_.new_graph(nullptr, &to);
      fill(*to.body, *from.body);
      copy_subgraphs(to.defaults, nullptr, &to);
    }
    fill(main, source_.main_graph());
    return std::move(model_);
  }

 private:
  Value* define(const Value* from, const Graph& graph) {
    if (!from) return nullptr;
    Value*& twin = twins_[from->id];
    if (twin) return twin;
    twin = &model_.new_value();
    twin->graph = &graph;
    twin->is_input = from->is_input;
    twin->may_be_absent = from->may_be_absent;
    twin->initializer = from->initializer;
    twin->sparse_initializer = from->sparse_initializer;
    model_.set_name(*twin, from->name, graph);
    return twin;
  }

  void copy_inputs(const Node& from, const Node& to) {
    for (const Value* input : from.inputs)
      model_.add_input(to, input ? twins_[input->id] : nullptr);
  }

  void copy_subgraphs(std::vector<Attribute>& attributes, const Node* owner,
                      const Function* function) {
    for (Attribute& attribute : attributes) {
      auto* graphs = std::get_if<std::vector<const Graph*>>(&attribute.values);
      for (std::size_t i = 0; graphs && i < graphs->size(); ++i) {
        const Graph& inner = model_.new_graph(owner, function);
        fill(inner, *std::exchange((*graphs)[i], &inner));
      }
    }
  }

  void append(const Node& from, const Graph& graph) {
    const Op& op = *from.op;
    Node& node = model_.new_node(model_.intern_op(op.domain, op.type, op.overload, op.opset));
    node.name = from.name;
    node.kept = from.kept;
    node.attributes = from.attributes;
    model_.insert_after(*graph.results->previous, node);
    copy_inputs(from, node);
    copy_subgraphs(node.attributes, &node, graph.function);
    for (const Value* output : from.outputs) {
      Value* twin = define(output, graph);
      if (twin) twin->producer = &node;
      node.outputs.push_back(twin);
    }
  }

  void fill(const Graph& graph, const Graph& from) {
    Graph& to = model_.edit(graph);
    to.kept = from.kept;
    to.output_declarations = from.output_declarations;
    for (const auto& [input, body] : from.inputs) {
      if (input->graph) to.inputs.push_back({define(input, to), body});
    }
    for (const Value* value : from.initializers) {
      if (value->graph) model_.add_initializer(to, *define(value, to));
    }
    for (const Node& node : from) append(node, to);
    copy_inputs(*from.results, *to.results);
    copy_inputs(*from.pins, *to.pins);
    for (const auto& [value, body] : from.value_infos) {
      if (value && value->graph == &from) model_.set_value_info(*twins_[value->id], body);
    }
  }

  const Model& source_;
  Model model_;
  std::vector<Value*> twins_;  ///< By the id of the source's value.
};

}  // namespace

Model copy_of(const Model& model) { return ModelCopier(model).copy(); }

std::optional<Model> copy_declaring(const Model& model, std::shared_ptr<const DeclaredOps> ops) {
  if (!ops || ops == model.declared_ops()) return std::nullopt;
  bool has_one = false;
  model.for_each_node([&](const Node& node) {
    has_one = has_one || (node.is_opaque() && ops->contains({node.op->domain, node.op->type}));
  });
  if (!has_one) return std::nullopt;
  Model copy = copy_of(model);
  copy.declare(std::move(ops));
  return copy;
}

}  // namespace regraft::ir
