#include "engine/commit.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/encode.h"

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
        plan_(plan) {}

  Outcome run() && {
    choose_stem();
    insert_nodes();
    for (const Plan::Replacement& each : plan_.replacements) replace(each);
    for (const Node* node : changes_.removed_nodes) remove(*node);
    for (const Value* value : changes_.removed_initializers) orphans_.push_back(value);
    for (const ir::Function* function : changes_.removed_functions) remove(*function);
    remove_orphans();
    name_drafts();
    std::ranges::sort(outcome_.removed, {}, &Node::id);
    return std::move(outcome_);
  }

 private:
  /// New names say where they came from, unless firing after firing has made that too long.
  void choose_stem() {
    constexpr std::size_t kLongestStem = 200;
    if (plan_.replacements.empty()) return;
    const Value& old = *plan_.replacements.back().old;
    const std::string& origin =
        old.producer && !old.producer->name.empty() ? old.producer->name : old.name;
    if (origin.size() <= kLongestStem) stem_ = origin + "_";
  }

  void insert_nodes() {
    const Node* previous = plan_.anchor;
    for (const Node* node : plan_.nodes) {
      if (!node->graph) adopt(*node);
      model_.insert_after(*std::exchange(previous, node), *node);
      for (const Value* output : node->outputs) {
        if (output && !output->name.empty()) model_.unshadow(*output);
      }
    }
  }

  /// Gives a draft what it needs in the model: its constants, its subgraphs and its domain.
  void adopt(const Node& node) {
    for (const Value* input : node.inputs) {
      if (input) adopt_if_constant(*input);
    }
    ir::for_each_subgraph(node, [&](const ir::Graph& subgraph) {
      for (ir::Attribute& attribute : model_.edit(*subgraph.owner).attributes) {
        if (auto* graphs = std::get_if<std::vector<const ir::Graph*>>(&attribute.values))
          std::erase(*graphs, &subgraph);
      }
      model_.edit(subgraph).owner = &node;
    });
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
    if (model_.ir_version >= 4) return model_.add_initializer(graph_, value);
    // Before IR version 4 an initializer must be an input too, which would break a subgraph.
    const ir::Graph& main = model_.main_graph();
    model_.add_initializer(main, value);
    model_.edit(value).is_input = true;
    model_.edit(main).inputs.push_back({&value, facts_.declaration(facts_.of(value).type)});
  }

  void replace(const Plan::Replacement& each) {
    const Value& old = *each.old;
    const Value& replacement = *each.replacement;
    adopt_if_constant(replacement);
    if (replacement.name.empty()) facts_.inherit(replacement, facts_.of(old));
    bool is_captured = false;
    for (const ir::Use& use : old.uses) {
      facts_.invalidate(*use.node);
      outcome_.touched.push_back(use.node);
      is_captured = is_captured || use.node->graph != &graph_;
    }
    const bool is_output = old.named_uses > 0;
    model_.replace_uses(old, replacement);
    if (each.takes_name) pass_name_on(old, replacement, is_output);
    if ((each.takes_name || is_captured) && !replacement.name.empty()) model_.unshadow(replacement);
    if (old.producer) outcome_.superseded.push_back(old.producer);
    orphans_.push_back(&old);
  }

  void pass_name_on(const Value& old, const Value& heir, bool is_output) {
    const bool is_new = heir.name.empty();
    model_.set_name(heir, old.name, *heir.graph);
    nameless_.push_back(&old);
    if (is_new && heir.producer && old.producer)
      successions_.emplace_back(old.producer, heir.producer);

    std::optional<std::string> declaration = model_.take_value_info(old);
    const ir::Type& type = facts_.of(heir).type;
    if (is_new && heir.producer && heir.producer->is_opaque() && !is_output &&
        type.kind != ir::Type::Kind::Unknown) {
      // No inference could say what an opaque node makes, in the next run or in another tool.
      model_.set_value_info(heir, facts_.declaration(type, declaration.value_or("")));
    } else if (declaration && heir.producer &&
               !contradicts(facts_.declared(*declaration), type, facts_.dims())) {
      model_.set_value_info(heir, std::move(*declaration));
    }
  }

  void release_inputs(const Node& node) {
    for (const Value* input : node.inputs) {
      if (input) orphans_.push_back(input);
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
    model_.remove(node);
  }

  void remove(const ir::Function& function) {
    for (const ir::Graph* graph : function.graphs()) clear(*graph);
    outcome_.removed_functions.push_back(function.full_name());
    model_.edit(function).body = nullptr;
  }

  void remove_initializer(const Value& value) {
    outcome_.removed_initializers.push_back(value.name);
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

  void name_value(const Value& value, std::string_view suffix) {
    model_.set_name(value, model_.value_names.fresh(fmt::format("{}{}", stem_, suffix)),
                    *value.graph);
  }

  void name_drafts() {
    // A draft that only a replaced but unused value needed came and went.
    std::erase_if(outcome_.added, [&](const Node* node) {
      return !node->graph && std::erase(outcome_.removed, node) > 0;
    });
    std::erase(outcome_.removed_initializers, "");
    for (const auto& [old, heir] : successions_) {
      if (old->graph || !heir->name.empty() || std::ranges::count(inherited_, old) > 0) continue;
      inherited_.push_back(old);
      model_.edit(*heir).kept = ir::node_documentation(*old);
      if (model_.node_names.is_unique(old->name)) model_.edit(*heir).name = old->name;
    }
    for (const Node* node : outcome_.added) {
      if (node->name.empty())
        model_.edit(*node).name = model_.node_names.fresh(stem_ + node->op->type);
      for (const Value* output : node->outputs) {
        if (output && output->name.empty()) name_value(*output, node->op->type + "_output");
      }
    }
    for (const Value* value : new_initializers_) {
      if (!value->graph) continue;
      if (value->name.empty()) name_value(*value, "constant");
      outcome_.added_initializers.push_back(value->name);
    }
    for (const Value* value : nameless_) {
      if (value->graph) name_value(*value, "unused");
    }
  }

  ir::Model& model_;
  analysis::Facts& facts_;
  const ir::Graph& graph_;
  const Edit::Changes& changes_;
  const Plan& plan_;

  Outcome outcome_;
  std::string stem_;
  std::vector<const Value*> orphans_;   ///< They have lost a use, perhaps their last.
  std::vector<const Value*> nameless_;  ///< They have passed their names on.
  std::vector<const Value*> new_initializers_;
  /// An old node, and the new one that makes what it made.
  std::vector<std::pair<const Node*, const Node*>> successions_;
  std::vector<const Node*> inherited_;
};

}  // namespace

Outcome commit(ir::Model& model, const Edit& edit, const Plan& plan) {
  return Committer(model, edit, plan).run();
}

}  // namespace regraft::engine
