#include "engine/edit/commit.h"

#include <algorithm>
#include <utility>

#include "engine/edit/annotations.h"
#include "engine/edit/naming.h"
#include "graph/ir/versions.h"

namespace regraft::engine {
namespace {

using ir::Node;
using ir::Value;

class Committer {
 public:
  Committer(ir::Model& model, const Edit& edit, const Plan& plan)
      : model_(model),
        facts_(edit.facts()),
        graph_(edit.graph()),
        changes_(edit.changes()),
        plan_(plan),
        namer_(model, plan.replacements.empty() ? nullptr : plan.replacements.back().old) {}

  Outcome run() && {
    for (const Plan::Replacement& each : plan_.replacements)
      outcome_.replaced.push_back(
          {each.old, each.replacement, each.old->name, each.replacement->name});
    insert_nodes();
    for (const Plan::Replacement& each : plan_.replacements) replace(each);
    describe_opaque_results();
    change_declarations();
    if (changes_.outputs) set_outputs(*changes_.outputs);
    for (const Value* value : changes_.detached) detach(*value);
    if (changes_.inputs) set_inputs(*changes_.inputs);
    for (const Node* node : changes_.removed_nodes) remove(*node);
    for (const Value* value : changes_.removed_initializers) orphans_.push_back(value);
    for (const ir::Function* function : changes_.removed_functions) remove(*function);
    for (const Edit::NewFunction& function : changes_.new_functions) add(function);
    remove_orphans();
    for (const std::string& name : changes_.stale_dim_names) drop_dim_name(name, model_);
    rename_values();
    name_drafts();
    std::ranges::sort(outcome_.removed, {}, &Node::id);
    pass_annotations_on(model_, changes_.copies, successions_, outcome_);
    return std::move(outcome_);
  }

 private:
  void insert_nodes() {
    const Node* previous = plan_.anchor;
    for (const Node* node : plan_.nodes) {
      if (!node->graph) adopt(*node);
      model_.insert_after(*std::exchange(previous, node), *node);
      touch_with_inputs(*node);
      for (const Value* output : node->outputs) {
        if (output && !output->name.empty()) model_.unshadow(*output);
      }
    }
  }

  void touch_with_inputs(const Node& node) {
    facts_.revisions.touch(node);
    ir::for_each_dependency(node, [&](const Value& value) { facts_.revisions.touch(value); });
  }

  /// Gives a draft what it needs in the model: its constants, its subgraphs and its domain.
  void adopt(const Node& node) {
    ir::for_each_dependency(node, [&](const Value& value) {
      adopt_if_constant(value);
      if (value.graph != &graph_ && !value.name.empty()) model_.unshadow(value);
    });
    record_added(node);
    ir::for_each_subgraph(node, [&](const ir::Graph& subgraph) {
      if (subgraph.owner == &node)
        return ir::for_each_node(subgraph, [&](const Node& inner) { record_added(inner); });
      for (ir::Attribute& attribute : model_.edit(*subgraph.owner).attributes) {
        if (auto* graphs = std::get_if<std::vector<const ir::Graph*>>(&attribute.values))
          std::erase(*graphs, &subgraph);
      }
      model_.edit(subgraph).owner = &node;
    });
  }

  void record_added(const Node& node) {
    if (!node.op->domain.empty()) {
      model_.add_import(graph_.function, node.op->domain, node.op->opset);
      model_.add_import(nullptr, node.op->domain, node.op->opset);
    }
    outcome_.added.push_back(&node);
    outcome_.touched.push_back(&node);
    outcome_.growth += 1 + std::ssize(node.inputs);
  }

  void adopt_if_constant(const Value& value) {
    if (value.graph || !value.initializer) return;
    new_initializers_.push_back(&value);
    const auto home = changes_.homes.find(&value);
    if (model_.ir_version >= ir::kDefaultsSince)
      return model_.add_initializer(home == changes_.homes.end() ? graph_ : *home->second, value);
    // Before IR version 4 an initializer must be an input too, which would break a subgraph.
    const ir::Graph& main = model_.main_graph();
    model_.add_initializer(main, value);
    model_.edit(value).is_input = true;
    model_.edit(main).inputs.push_back({&value, facts_.declaration(facts_.of(value).type)});
  }

  void replace(const Plan::Replacement& each) {
    const Value& old = *each.old;
    const Value& replacement = *each.replacement;
    const bool is_new = replacement.name.empty();
    adopt_if_constant(replacement);
    if (is_new) facts_.inherit(replacement, facts_.of(old));
    const bool tells_more = facts_.of(replacement) != facts_.of(old);
    facts_.revisions.touch(old);
    facts_.revisions.touch(replacement);
    bool is_captured = replacement.graph != &graph_;
    for (const ir::Use& use : old.uses) {
      facts_.revisions.touch(*use.node);
      if (tells_more) facts_.invalidate(*use.node);
      outcome_.touched.push_back(use.node);
      outcome_.rewired.push_back(use);
      is_captured = is_captured || use.node->graph != &graph_;
    }
    model_.replace_uses(old, replacement);
    if (each.takes_name) pass_name_on(old, replacement);
    if ((each.takes_name || is_captured) && !replacement.name.empty()) model_.unshadow(replacement);
    if (old.producer) outcome_.superseded.push_back(old.producer);
    if (old.producer && is_new && replacement.producer)
      successions_.emplace_back(old.producer, replacement.producer);
    orphans_.push_back(&old);
    if (is_new) orphans_.push_back(&replacement);
  }

  void pass_name_on(const Value& old, const Value& heir) {
    model_.set_name(heir, old.name, *heir.graph);
    nameless_.push_back(&old);
    namer_.note_given_away(old);
    std::optional<std::string> declaration = model_.take_value_info(old);
    if (declaration && heir.producer &&
        !contradicts(facts_.declared(*declaration), facts_.of(heir).type, facts_.dims())) {
      model_.set_value_info(heir, std::move(*declaration));
    }
  }

  /// No inference could say what a new opaque node makes, in the next run or in another tool.
  void describe_opaque_results() {
    absl::flat_hash_map<const Value*, const Value*> originals;
    for (const auto& [original, copy] : changes_.copies) {
      if (!copy->is_opaque() || !original->graph || original->graph->function != graph_.function)
        continue;
      // In a loop's body, the name of a size means another size in each iteration.
      if (original->graph != &graph_ && !original->graph->inputs.empty()) continue;
      for (std::size_t i = 0; i < copy->outputs.size(); ++i)
        originals[copy->outputs[i]] = original->outputs[i];
    }
    for (const Node* node : outcome_.added) {
      for (const Value* output : node->is_opaque() ? node->outputs : ir::Values()) {
        if (!output || output->named_uses > 0 || !facts_.of(*output).type.has_dtype() ||
            ir::ir_version_for(facts_.of(*output).type) > model_.ir_version)
          continue;
        // Sizes that we do not believe are still all that another tool has.
        const auto original = originals.find(output);
        const ir::Type declared =
            facts_.declared(original == originals.end() ? *output : *original->second);
        ir::Type type = facts_.of(*output).type;
        if (type.shape && declared.shape && type.shape->size() == declared.shape->size()) {
          for (std::size_t axis = 0; ir::Dim& dim : *type.shape) {
            if (!facts_.dims().is_from_inputs(dim)) dim = (*declared.shape)[axis];
            ++axis;
          }
        }
        const std::string earlier = model_.take_value_info(*output).value_or("");
        model_.set_value_info(*output, facts_.declaration(type, earlier));
      }
    }
  }

  void change_declarations() {
    ir::Graph& graph = model_.edit(graph_);
    for (const auto& [index, body] : changes_.input_declarations) graph.inputs[index].body = body;
    for (const auto& [index, body] : changes_.output_declarations)
      graph.output_declarations[index] = body;
    if (changes_.value_infos) model_.set_value_infos(graph_, *changes_.value_infos);
    if (!changes_.removed_inputs.empty()) model_.remove_inputs(changes_.removed_inputs);
    if (changes_.ir_version) model_.ir_version = *changes_.ir_version;
    if (changes_.opset) model_.set_opset(*changes_.opset);
    for (const Node* node : changes_.carried_over) {
      model_.edit(*node).op =
          &model_.intern_op("", node->op->type, node->op->overload, *changes_.opset);
    }
  }

  void set_outputs(const std::vector<ir::Declaration>& outputs) {
    std::vector<std::string>& declarations = model_.edit(graph_).output_declarations;
    for (std::size_t i = 0; i < declarations.size(); ++i) {
      // No inference could say what an opaque node makes, so its declaration moves inside.
      const Value& old = *graph_.results->inputs[i];
      if (!graph_.owner && old.producer && old.producer->is_opaque())
        model_.set_value_info(old, declarations[i]);
    }
    release_inputs(*graph_.results);
    declarations.clear();
    for (const auto& [listed, body] : outputs) {
      const auto replaced = std::ranges::find(plan_.replacements, listed, &Plan::Replacement::old);
      const Value* value = replaced == plan_.replacements.end() ? listed : replaced->replacement;
      model_.add_input(*graph_.results, value);
      facts_.revisions.touch(*value);
      model_.take_value_info(*value);
      declarations.push_back(body);
    }
  }

  /// The value keeps its name and its readers, and its node gets an output that nothing reads.
  void detach(const Value& value) {
    Value& detached = model_.edit(value);
    if (!value.producer) {
      outcome_.removed_initializers.push_back(value.name);
      std::erase(model_.edit(graph_).initializers, &value);
      detached.initializer.reset();
      detached.sparse_initializer.reset();
      return;
    }
    Value& unread = model_.new_value();
    unread.name = value.name;
    unread.graph = &graph_;
    unread.producer = std::exchange(detached.producer, nullptr);
    facts_.assume(unread, facts_.of(value));
    std::ranges::replace(model_.edit(*unread.producer).outputs, &value, &unread);
    orphans_.push_back(&unread);
    nameless_.push_back(&unread);
  }

  void set_inputs(std::vector<ir::Declaration> inputs) {
    // Before IR version 4, the edit's own constants have just been listed.
    std::ranges::copy_if(graph_.inputs, std::back_inserter(inputs), [&](const auto& input) {
      return std::ranges::count(new_initializers_, input.value) > 0;
    });
    const std::vector<ir::Declaration> former = std::exchange(model_.edit(graph_).inputs, inputs);
    for (const ir::Declaration& input : former) model_.edit(*input.value).is_input = false;
    for (const ir::Declaration& input : inputs) {
      model_.edit(*input.value).is_input = true;
      model_.edit(*input.value).graph = &graph_;
      model_.take_value_info(*input.value);
    }
    for (const auto& [value, body] : former) {
      if (value->is_input) continue;
      orphans_.push_back(value);
      if (!model_.is_fixed(*value)) model_.edit(*value).graph = nullptr;
    }
  }

  void rename_values() {
    for (const auto& [value, name] : changes_.names) {
      if (!value->graph) continue;
      if (!value->name.empty() && plan_.replacements.empty())
        outcome_.replaced.push_back({value, value, value->name, {}});
      if (!name.empty()) model_.value_names.add(name);
      model_.set_name(*value, name.empty() ? model_.value_names.fresh(value->name) : name, graph_);
      model_.unshadow(*value);
    }
  }

  void release_inputs(const Node& node) {
    for (const Value* input : node.inputs) {
      if (!input) continue;
      orphans_.push_back(input);
      facts_.revisions.touch(*input);
    }
    model_.drop_inputs(node);
  }

  void clear(const ir::Graph& graph) {
    release_inputs(*graph.results);
    release_inputs(*graph.pins);
    while (graph.results->previous != graph.results) remove(*graph.results->previous);
    for (const Value* value : graph.initializers) {
      if (value->graph) remove_initializer(*value);
    }
  }

  void remove(const Node& node) {
    ir::for_each_subgraph(node, [&](const ir::Graph& subgraph) { clear(subgraph); });
    outcome_.removed.push_back(&node);
    outcome_.growth -= 1 + std::ssize(node.inputs);
    release_inputs(node);
    for (const Value* output : node.outputs) {
      if (output) facts_.note_removed(*output);
    }
    model_.remove(node);
  }

  void remove(const ir::Function& function) {
    for (const ir::Graph* graph : function.graphs()) clear(*graph);
    outcome_.removed_functions.push_back(function.full_name());
    model_.remove(function);
  }

  void add(const Edit::NewFunction& added) {
    const ir::Function& function = ir::add_function(model_, added.domain, added.name, added.body);
    for (const Node& node : *function.body) record_added(node);
    for (const auto& [node, attributes] : added.calls) {
      const Node& call = node->op->type == added.name ? *node : supersede(*node);
      ir::redirect(model_, call, function);
      model_.edit(call).attributes = attributes;
    }
  }

  /// A new node that takes over the old one's name and values, so that the audit has both.
  const Node& supersede(const Node& old) {
    Node& heir = model_.new_node(*old.op);
    heir.name = old.name;
    heir.kept = old.kept;
    heir.inputs = old.inputs;
    heir.outputs = std::exchange(model_.edit(old).outputs, {});
    for (const Value* output : heir.outputs) {
      if (output) model_.edit(*output).producer = &heir;
    }
    model_.insert_after(old, heir);
    record_added(heir);
    remove(old);
    return heir;
  }

  void remove_initializer(const Value& value) {
    if (std::erase(new_initializers_, &value) == 0)
      outcome_.removed_initializers.push_back(value.name);
    facts_.note_removed(value);
    model_.remove_initializer(value);
  }

  /// Removes what has lost its last use, and whatever only that needed.
  void remove_orphans() {
    // A value with more users than this is not about to become one pattern's alone.
    constexpr std::size_t kFewUses = 4;
    while (!orphans_.empty()) {
      const Value& value = *orphans_.back();
      orphans_.pop_back();
      if (!value.graph) continue;
      if (value.producer && value.producer->is_unused()) {
        remove(*value.producer);
      } else if (value.uses.empty() && model_.is_fixed(value)) {
        remove_initializer(value);
      } else if (value.producer && value.uses.size() <= kFewUses) {
        outcome_.touched.push_back(value.producer);
      }
    }
  }

  void name_drafts() {
    // A draft that only a replaced but unused value needed came and went.
    outcome_.drop_transient_nodes();
    for (const auto& [original, copy] : changes_.copies) {
      if (copy->graph && enclosing_node(*copy, graph_)) namer_.name_copy(*original, *copy);
    }
    for (const auto& [old, heir] : successions_) namer_.succeed(*old, *heir);
    for (const Node* node : outcome_.added) namer_.name(*node);
    for (const Value* value : new_initializers_) {
      namer_.name(*value, "constant");
      outcome_.added_initializers.push_back(value->name);
    }
    for (const Value* value : nameless_) {
      if (!value->graph) continue;
      model_.edit(*value).name.clear();
      namer_.name(*value, "unused");
    }
  }

  ir::Model& model_;
  analysis::Facts& facts_;
  const ir::Graph& graph_;
  const Edit::Changes& changes_;
  const Plan& plan_;
  Namer namer_;

  Outcome outcome_;
  std::vector<const Value*> orphans_;   ///< They have lost a use, perhaps their last.
  std::vector<const Value*> nameless_;  ///< They have passed their names on.
  std::vector<const Value*> new_initializers_;
  /// An old node, and the new one that makes what it made.
  std::vector<std::pair<const Node*, const Node*>> successions_;
};

}  // namespace

Outcome commit(ir::Model& model, const Edit& edit, const Plan& plan) {
  edit.discard_copies(plan.nodes);
  return Committer(model, edit, plan).run();
}

void Outcome::append(const Outcome& later) {
  const auto join = [](auto& list, const auto& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  join(removed, later.removed);
  join(added, later.added);
  join(removed_initializers, later.removed_initializers);
  join(added_initializers, later.added_initializers);
  join(removed_functions, later.removed_functions);
  join(replaced, later.replaced);
  join(superseded, later.superseded);
  join(touched, later.touched);
  join(rewired, later.rewired);
  growth += later.growth;
}

void Outcome::drop_transient_nodes() {
  std::erase_if(
      added, [&](const ir::Node* node) { return !node->graph && std::erase(removed, node) > 0; });
}

}  // namespace regraft::engine
