// Copies a branch or a function's body into an edit.
//
// Its own nodes become drafts. A subgraph of theirs is built whole at once, so that inference and
// ordering can look into it; it uses the values that it captures until it is kept or discarded.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/edit.h"
#include "graph/io/decode.h"

namespace regraft::engine {

using ir::Node;
using ir::Value;

class Edit::Copier {
 public:
  Copier(Edit& edit, const Node* call) : edit_(edit), model_(edit.model_), call_(call) {
    for (const ir::Graph* outer = edit.graph_.parent(); outer; outer = outer->parent()) ++depth_;
  }

  ir::Values copy_into_edit(const ir::Graph& graph) {
    for (std::size_t i = 0; i < graph.inputs.size(); ++i)
      copies_[graph.inputs[i].value] = call_ ? call_->input(i) : nullptr;
    for (const Value* value : graph.initializers) {
      if (value->sparse_initializer)
        throw Refusal(fmt::format("'{}' is a sparse initializer", value->name));
      if (value->initializer) copies_[value] = &edit_.add_constant(value->initializer);
    }
    for (const Node& node : graph) {
      if (node.outputs.empty())
        throw Refusal(fmt::format("{} has no outputs, and would be lost", ir::describe(node)));
      const Node& draft = copy(node);
      edit_.check(draft);
      // What the file says of an opaque node holds for a branch's only copy, not for every call.
      for (std::size_t i = 0; i < node.outputs.size() && !call_; ++i) {
        if (node.outputs[i])
          edit_.facts_.inherit(*draft.outputs[i], edit_.facts_.of(*node.outputs[i]));
      }
    }
    return copies_of(graph.results->inputs);
  }

 private:
  ir::Values copies_of(const ir::Values& values) const {
    ir::Values copies;
    for (const Value* value : values) {
      const auto found = copies_.find(value);
      copies.push_back(found == copies_.end() ? value : found->second);
    }
    return copies;
  }

  /// A function has opset imports of its own.
  const ir::Op& op_here(const ir::Op& op) {
    if (!call_) return op;
    if (!op.domain.empty() && edit_.opset(op.domain) == 0) edit_.import(op.domain, op.opset);
    const ir::Op& here = model_.intern_op(op.domain, op.type, op.overload, edit_.opset(op.domain));
    if (here.schema != op.schema || (!op.schema && here.opset != op.opset)) {
      throw Refusal(fmt::format("{} differs between the function's opset {} and the model's {}",
                                op.full_name(), op.opset, here.opset));
    }
    return here;
  }

  const Node& copy(const Node& node) {
    Node& draft = model_.new_node(op_here(*node.op));
    edit_.changes_.copies.emplace_back(&node, &draft);
    draft.kept = node.kept;
    draft.inputs = copies_of(node.inputs);
    if (draft.op->schema) trim_inputs(draft);
    for (const Value* output : node.outputs) {
      Value* copied = output ? &model_.new_value() : nullptr;
      draft.outputs.push_back(copied);
      if (!copied) continue;
      copied->producer = &draft;
      copies_[output] = copied;
    }
    for (const ir::Attribute& attribute : node.attributes) {
      const ir::Attribute* resolved = call_ ? ir::attribute_in_call(attribute, *call_) : &attribute;
      if (!resolved) continue;
      ir::Attribute copied = *resolved;
      copied.name = attribute.name;
      if (auto* graphs = std::get_if<std::vector<const ir::Graph*>>(&copied.values)) {
        for (const ir::Graph*& graph : *graphs) graph = &copy(*graph, draft);
      }
      draft.attributes.push_back(std::move(copied));
    }
    return draft;
  }

  const Value& copy_source(const Value& value, const ir::Graph& graph) {
    Value& copied = model_.new_value();
    copied.graph = &graph;
    copied.is_input = value.is_input;
    copied.initializer = value.initializer;
    copied.sparse_initializer = value.sparse_initializer;
    copied.name = model_.value_names.fresh(value.name);
    if (value.initializer || value.sparse_initializer) model_.add_initializer(graph, copied);
    copies_[&value] = &copied;
    return copied;
  }

  const ir::Graph& copy(const ir::Graph& original, const Node& owner) {
    if (!original.pins->inputs.empty())
      throw Refusal("a subgraph's annotations refer to its values by name");
    if (++depth_ > ir::kDeepestSubgraph)
      throw Refusal(
          fmt::format("subgraphs would be nested more than {} deep", ir::kDeepestSubgraph));
    ir::Graph& graph = model_.edit(model_.new_graph(&owner, edit_.graph_.function));
    edit_.changes_.copied_graphs.push_back(&graph);
    graph.kept = original.kept;
    graph.output_declarations = original.output_declarations;
    for (const auto& [value, body] : original.inputs)
      graph.inputs.push_back({&copy_source(*value, graph), body});
    for (const Value* value : original.initializers) {
      if (value->graph && !value->is_input) copy_source(*value, graph);
    }
    for (const Node& node : original) {
      const Node& copied = copy(node);
      model_.insert_after(*graph.results->previous, copied);
      for (const Value* output : node.is_opaque() && !call_ ? node.outputs : ir::Values()) {
        if (output && output->value_info)
          model_.set_value_info(*copies_[output], original.value_infos[*output->value_info].body);
      }
    }
    for (const Value* result : copies_of(original.results->inputs)) {
      if (!result) throw Refusal("a subgraph returns an input that the call leaves out");
      model_.add_input(*graph.results, result);
    }
    --depth_;
    return graph;
  }

  Edit& edit_;
  ir::Model& model_;
  const Node* call_;
  int depth_ = 0;
  absl::flat_hash_map<const Value*, const Value*> copies_;
};

ir::Values Edit::add_copy(const ir::Graph& graph, const Node* call) {
  return Copier(*this, call).copy_into_edit(graph);
}

void Edit::discard_copies(std::span<const Node* const> kept) const {
  if (changes_.copied_graphs.empty()) return;
  const absl::flat_hash_set<const Node*> kept_nodes(kept.begin(), kept.end());
  for (const ir::Graph* graph : changes_.copied_graphs) {
    const Node* draft = graph->owner;
    while (draft->graph) draft = draft->graph->owner;
    if (kept_nodes.contains(draft)) continue;
    model_.drop_inputs(*graph->results);
    for (const Node& node : *graph) model_.drop_inputs(node);
  }
}

}  // namespace regraft::engine
