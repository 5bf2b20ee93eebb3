// Copies a branch, or the body of a loop or a function, into an edit.
//
// Its own nodes become drafts. A subgraph of theirs is built whole at once, so that inference and
// ordering can look into it; it uses the values that it captures until it is kept or discarded.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/edit.h"
#include "graph/facts/determinism.h"
#include "graph/io/decode.h"
#include "graph/ops/op_info.h"

namespace regraft::engine {

using ir::Node;
using ir::Value;

namespace {

/// The first node, at any depth and in the functions that are called, that draws random numbers.
const Node* random_node(const ir::Graph& graph, const analysis::Facts& facts,
                        absl::flat_hash_set<const ir::Function*>& seen) {
  const Node* found = nullptr;
  ir::for_each_node(graph, [&](const Node& node) {
    const ir::Function* called = node.op->function;
    if (!found && called && called->body && seen.insert(called).second)
      found = random_node(*called->body, facts, seen);
    if (!found && ops::info_of(*node.op).traits.has_any(ops::kRandom | ops::kRandomInTraining) &&
        !analysis::is_deterministic(node, facts))
      found = &node;
  });
  return found;
}

/// Enough for counters, conditions and shapes. What is computed from a weight is left to folding,
/// since each copy would store it again.
bool is_small(const analysis::Fact& fact) {
  const auto count = fact.element_count();
  return count && *count <= analysis::kMostTrackedElements;
}

}  // namespace

class Edit::Copier {
 public:
  /// `call` is that of a function. `is_repeated` says that the edit may have many copies.
  Copier(Edit& edit, const Node* call, bool is_repeated)
      : edit_(edit),
        model_(edit.model_),
        facts_(edit.facts_),
        call_(call),
        is_repeated_(is_repeated) {
    for (const ir::Graph* outer = edit.graph_.parent(); outer; outer = outer->parent()) ++depth_;
  }

  ir::Values copy_into_edit(const ir::Graph& graph, const ir::Values& inputs) {
    for (const Value* value : graph.initializers) {
      if (value->sparse_initializer)
        throw Refusal(fmt::format("'{}' is a sparse initializer", value->name));
      if (value->initializer) add_constant(*value, value->initializer);
    }
    for (std::size_t i = 0; i < graph.inputs.size(); ++i)
      copies_[graph.inputs[i].value] = i < inputs.size() ? inputs[i] : nullptr;
    for (const Node& node : graph) {
      if (node.outputs.empty())
        throw Refusal(fmt::format("{} has no outputs, and would be lost", ir::describe(node)));
      if (is_repeated_ && (shares_constant(node) || passes_through(node))) continue;
      const Node& draft = copy(node);
      edit_.check(draft);
      inherit_facts(node, draft);
      if (is_repeated_) fold(node, draft);
    }
    return copies_of(graph.results->inputs);
  }

 private:
  void add_constant(const Value& original, const ir::TensorRef& tensor) {
    const Value*& shared = edit_.shared_constants_[&original];
    if (!shared) shared = &edit_.add_constant(tensor);
    copies_[&original] = shared;
  }

  bool shares_constant(const Node& node) {
    const Value* output = node.is("Constant") ? node.output(0) : nullptr;
    if (!output || !facts_.of(*output).constant) return false;
    add_constant(*output, facts_.of(*output).constant);
    return true;
  }

  /// An Identity needs no copy, and an If that is decided in this copy only its branch.
  bool passes_through(const Node& node) {
    ir::Values results = copies_of(node.inputs);
    const ir::Dim condition =
        node.is("If") && node.input(0) ? facts_.of(*results[0]).element() : ir::Dim();
    const ir::Graph* branch = node.subgraph(condition == 0 ? "else_branch" : "then_branch");
    if (condition.is_constant() && branch) {
      results = copy_into_edit(*branch, {});
    } else if (!node.is("Identity")) {
      return false;
    }
    if (results.size() != node.outputs.size())
      throw Refusal(fmt::format("{} has the wrong number of outputs", ir::describe(node)));
    set_copies(node.outputs, results);
    return true;
  }

  /// What the file says of an opaque node holds for a branch's only copy. It does not for every
  /// call of a function, nor do its sizes for every iteration.
  void inherit_facts(const Node& node, const Node& draft) {
    if (call_ || (is_repeated_ && !node.is_opaque())) return;
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.outputs[i]) continue;
      analysis::Fact fact = facts_.of(*node.outputs[i]);
      if (is_repeated_) fact = {.type = fact.type};
      if (is_repeated_ && fact.type.shape) std::ranges::fill(*fact.type.shape, ir::Dim());
      facts_.inherit(*draft.outputs[i], fact);
    }
  }

  void fold(const Node& node, const Node& draft) {
    const Value* result = draft.outputs.size() == 1 ? draft.outputs[0] : nullptr;
    if (!result || draft.has_subgraphs() || !is_small(facts_.of(*result))) return;
    const ir::TensorRef known = facts_.of(*result).tensor();
    set_copies(node.outputs, known ? ir::Values{&edit_.add_constant(known)} : edit_.fold(draft));
  }

  void set_copies(const ir::Values& originals, const ir::Values& copies) {
    for (std::size_t i = 0; i < originals.size(); ++i) {
      if (originals[i]) copies_[originals[i]] = copies[i];
    }
  }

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
    if (value.has_initializer()) model_.add_initializer(graph, copied);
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
      if (!value->graph || value->is_input) continue;
      if (is_repeated_ && value->initializer && value->named_uses == 0) {
        add_constant(*value, value->initializer);
      } else {
        copy_source(*value, graph);
      }
    }
    for (const Node& node : original) {
      if (is_repeated_ && node.output(0) && node.output(0)->named_uses == 0 &&
          shares_constant(node))
        continue;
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
  analysis::Facts& facts_;
  const Node* call_;
  bool is_repeated_;
  int depth_ = 0;
  absl::flat_hash_map<const Value*, const Value*> copies_;
};

ir::Values Edit::add_copy(const ir::Graph& graph, const Node* call) {
  return Copier(*this, call, /*is_repeated=*/false)
      .copy_into_edit(graph, call ? call->inputs : ir::Values());
}

ir::Values Edit::add_call(const ir::Graph& subgraph, const ir::Values& inputs) {
  absl::flat_hash_set<const ir::Function*> seen;
  if (const Node* random = random_node(subgraph, facts_, seen)) {
    throw Refusal(
        fmt::format("the copies of {} may all draw the same numbers", ir::describe(*random)));
  }
  return Copier(*this, nullptr, /*is_repeated=*/true).copy_into_edit(subgraph, inputs);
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
