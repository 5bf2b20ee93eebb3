#include "engine/edit/plan.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/ir_version.h"
#include "graph/ir/sort.h"

namespace regraft::engine {
namespace {

using ir::Node;
using ir::Type;
using ir::Value;

bool is_draft(const Value& value) { return value.graph == nullptr; }

class Planner {
 public:
  explicit Planner(Edit& edit) : edit_(edit), facts_(edit.facts()), graph_(edit.graph()) {}

  Plan plan() && {
    if (edit_.changes().replacements.empty() && !edit_.changes().outputs) return {};
    resolve_replacements();
    for (const Plan::Replacement& each : plan_.replacements) {
      // The sizes of an input go with it if it leaves the interface.
      if (!each.old->is_input || !edit_.changes().inputs) check_type(*each.old, *each.replacement);
    }
    assign_names();
    place_nodes();
    check_moved_subgraphs();
    return std::move(plan_);
  }

 private:
  const Value& after_edit(const Value& value) const {
    const auto replaced = replacement_of_.find(&value);
    return replaced == replacement_of_.end() ? value : *replaced->second;
  }

  bool is_stored_outside(const Value& draft) const {
    return edit_.changes().homes.contains(&draft);
  }

  void resolve_replacements() {
    for (const auto& [old, replacement] : edit_.changes().replacements) {
      if (old == replacement) continue;
      if (!replacement_of_.emplace(old, replacement).second)
        throw Refusal(fmt::format("'{}' is defined twice", old->name));
      plan_.replacements.push_back({old, replacement});
    }
    if (plan_.replacements.empty() && !edit_.changes().outputs)
      throw Refusal("it would change nothing");
    for (Plan::Replacement& each : plan_.replacements) {
      for (std::size_t steps = 0; replacement_of_.contains(each.replacement); ++steps) {
        if (steps > replacement_of_.size())
          throw Refusal(fmt::format("it would make a cycle through '{}'", each.old->name));
        each.replacement = &after_edit(*each.replacement);
      }
      replacement_of_[each.old] = each.replacement;
    }
  }

  void check_type(const Value& old, const Value& replacement) const {
    analysis::Dims& dims = facts_.dims();
    const Type& before = facts_.of(old).type;
    const Type& after = facts_.of(replacement).type;
    // Where the inputs' shapes settle both sizes, there is nothing that inference could have
    // missed.
    const auto may_differ = [&](ir::Dim a, ir::Dim b) {
      a = facts_.simplify(a, graph_);
      b = facts_.simplify(b, graph_);
      return a != b &&
             (dims.equal(a, b) == false || (dims.is_from_inputs(a) && dims.is_from_inputs(b)));
    };
    if (analysis::differs(before, after, may_differ)) {
      throw Mistake(fmt::format("'{}' would change from {} to {}", old.name,
                                facts_.to_string(before), facts_.to_string(after)));
    }
    if (old.named_uses == 0) return;
    const Type declared = facts_.declared(old);
    if (contradicts(declared, after, dims) && !contradicts(declared, before, dims)) {
      throw Refusal(fmt::format("'{}' is declared as {}, and would be {}", old.name,
                                facts_.to_string(declared), facts_.to_string(after)));
    }
  }

  /// Outputs must keep their names, so they choose first. Other values pass theirs on to a draft,
  /// so that what a user knows by name stays in the model.
  void assign_names() {
    std::ranges::stable_partition(
        plan_.replacements, [](const Plan::Replacement& each) { return each.old->named_uses > 0; });
    absl::flat_hash_set<const Value*> renamed;
    for (Plan::Replacement& each : plan_.replacements) {
      const Value& value = *each.replacement;
      if (each.old->named_uses == 0) {
        const bool is_new_input = !value.producer && !value.initializer;
        each.takes_name = is_draft(value) && !is_new_input && !is_stored_outside(value) &&
                          renamed.insert(&value).second;
        continue;
      }
      const bool can_be_renamed =
          value.producer && (is_draft(value) || (value.graph == &graph_ && value.named_uses == 0));
      if (!can_be_renamed || !renamed.insert(&value).second) {
        each.replacement = replacement_of_[each.old] = &carrier_of(value, *each.old);
      }
      each.takes_name = true;
    }
  }

  /// A new node's output that holds what `value` does, to take the name of `output`.
  const Value& carrier_of(const Value& value, const Value& output) {
    const ir::TensorRef constant =
        is_draft(value) && !is_stored_outside(value) ? facts_.of(value).constant : nullptr;
    // Before opset 9 a Constant holds only floats.
    if (constant && (ir::is_float(constant->dtype) || edit_.op("", "Constant").opset >= 9))
      return edit_.add_constant_node(constant);
    if (output.producer && output.producer->is("Identity") && output.producer->input(0) == &value) {
      throw Refusal(
          fmt::format("'{}' is an output, and '{}' cannot take its name", output.name, value.name));
    }
    return *edit_.add_node(edit_.op("", "Identity"), {&value}).outputs[0];
  }

  /// Lists what the replacements depend on, as far back as `anchor`.
  std::vector<const Node*> needed_after(const Node& anchor) const {
    const auto producer = [&](const Value& read) -> const Node* {
      const Value& value = after_edit(read);
      if (!value.producer || is_draft(value)) return value.producer;
      return value.graph == &graph_ && (!anchor.op || value.producer->order > anchor.order)
                 ? value.producer
                 : nullptr;
    };
    std::vector<const Node*> roots;
    for (const Plan::Replacement& each : plan_.replacements) {
      if (const Node* root = producer(*each.replacement)) roots.push_back(root);
    }
    for (const auto& output : edit_.changes().outputs.value_or(std::vector<ir::Declaration>())) {
      if (const Node* root = producer(*output.value)) roots.push_back(root);
    }
    ir::Ordering ordering = ir::order_by_dependency(roots, producer);
    if (ordering.on_cycle)
      throw Refusal(
          fmt::format("it would make a cycle through {}", ir::describe(*ordering.on_cycle)));
    return std::move(ordering.nodes);
  }

  /// Drafts take the place of the first node that they replace. If they read something later, they
  /// go after that; and only if a reader of theirs comes sooner do the nodes that they need move
  /// up.
  void place_nodes() {
    const Node* first = graph_.results;
    for (const Plan::Replacement& each : plan_.replacements) {
      const Node* producer = each.old->producer ? each.old->producer : graph_.results->next;
      if (producer->order < first->order) first = producer;
    }
    plan_.anchor = first->previous;
    plan_.nodes = needed_after(*plan_.anchor);

    const Node* last_needed = nullptr;
    for (const Node* node : plan_.nodes) {
      if (node->graph && (!last_needed || node->order > last_needed->order)) last_needed = node;
    }
    if (!last_needed) return;
    const Node* limit = last_needed->next;
    for (const Plan::Replacement& each : plan_.replacements) {
      for (const ir::Use& use : each.old->uses) {
        const Node* reader = ir::enclosing_node(*use.node, graph_);
        if (reader && reader->order < limit->order) limit = reader;
      }
    }
    plan_.anchor = limit->previous;
    plan_.nodes = needed_after(*plan_.anchor);
  }

  /// A subgraph is not copied: it moves from a node that goes to one that fits it as well.
  void check_moved_subgraphs() const {
    absl::flat_hash_set<const ir::Graph*> moved;
    const auto is_left_unused = [&](const Value* output) {
      const auto reads_it = [&](const Node* node) {
        return std::ranges::count(node->inputs, output) > 0;
      };
      const auto is_it = [&](const Plan::Replacement& each) { return each.replacement == output; };
      return !output || replacement_of_.contains(output) ||
             (output->uses.empty() && std::ranges::none_of(plan_.nodes, reads_it) &&
              std::ranges::none_of(plan_.replacements, is_it));
    };
    for (const Node* node : plan_.nodes) {
      if (node->graph) continue;
      ir::for_each_subgraph(*node, [&](const ir::Graph& subgraph) {
        const Node& owner = *subgraph.owner;
        if (&owner == node) return;  // It is a copy.
        if (!moved.insert(&subgraph).second ||
            !std::ranges::all_of(owner.outputs, is_left_unused)) {
          throw Refusal(fmt::format("a subgraph of {} would be needed twice", ir::describe(owner)));
        }
        if (!node->is_opaque() &&
            (owner.op->type != node->op->type || owner.inputs.size() != node->inputs.size() ||
             owner.outputs.size() != node->outputs.size())) {
          throw Refusal(fmt::format("a subgraph of {} does not fit the new {}", ir::describe(owner),
                                    node->op->type));
        }
      });
    }
  }

  Edit& edit_;
  analysis::Facts& facts_;
  const ir::Graph& graph_;
  Plan plan_;
  absl::flat_hash_map<const Value*, const Value*> replacement_of_;
};

}  // namespace

Plan plan_edit(Edit& edit) {
  Plan plan = Planner(edit).plan();
  fit_ir_version(edit, plan);
  return plan;
}

}  // namespace regraft::engine
