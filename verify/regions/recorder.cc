#include "verify/regions/recorder.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "graph/io/encode.h"
#include "graph/ops/op_info.h"
#include "verify/models/noise.h"
#include "verify/models/tolerance.h"
#include "verify/regions/sides.h"

namespace regraft::verify {
namespace {

using ir::Node;
using ir::Value;
using Entry = Trace::Enter::Kind;

struct Body {
  std::string_view op, attribute;
  Entry entry;
};
constexpr auto kBodies = std::to_array<Body>({{"If", "then_branch", Entry::Then},
                                              {"If", "else_branch", Entry::Else},
                                              {"Loop", "body", Entry::Loop},
                                              {"Scan", "body", Entry::Scan},
                                              {"SequenceMap", "body", Entry::SequenceMap}});

ir::Type without_shapes(ir::Type type) {
  type.shape.reset();
  if (type.element) type.element = std::make_shared<ir::Type>(without_shapes(*type.element));
  return type;
}

/// Visits the nodes in its subgraphs and in the functions that it calls, at any depth.
void for_each_inner_node(const Node& node, absl::FunctionRef<void(const Node&)> visit) {
  absl::flat_hash_set<const ir::Function*> called;
  std::vector<const ir::Graph*> open;
  const auto add_callee = [&](const Node& each) {
    const ir::Function* callee = each.op->function;
    if (callee && callee->body && called.insert(callee).second) open.push_back(callee->body);
  };
  add_callee(node);
  ir::for_each_subgraph(node, [&](const ir::Graph& graph) { open.push_back(&graph); });
  while (!open.empty()) {
    const ir::Graph* graph = open.back();
    open.pop_back();
    ir::for_each_node(*graph, [&](const Node& inner) {
      visit(inner);
      add_callee(inner);
    });
  }
}

/// Such a node cannot be given the noise of another.
bool hides_random_node(const Node* node) {
  bool found = false;
  for_each_inner_node(*node, [&](const Node& inner) { found |= may_be_random(inner); });
  return found;
}

std::string place_of(const Value& value, const ir::Graph& graph) {
  const std::string what =
      value.producer ? ir::describe(*value.producer) : fmt::format("'{}'", value.name);
  return graph.owner || graph.function ? fmt::format("{} in {}", what, ir::scope_name(graph))
                                       : what;
}

}  // namespace

Recorder::Recorder(const ir::Model& model, analysis::Facts& facts, Meanings& meanings)
    : model_(model), meanings_(meanings), facts_(&facts) {
  const ir::Graph& main = model.main_graph();
  scopes_[&main] = Trace::kMainScope;
  add_graph(main, Trace::kMainScope);
  for (const ir::Declaration& input : main.inputs) {
    if (input.value->graph && !facts.of(*input.value).constant)
      trace_.inputs[input.value->name] = {slot_of(input.value), input.value->initializer};
  }
}

Trace::Slot Recorder::new_slot(const Value& value, std::size_t scope) {
  trace_.slots.push_back({scope, without_shapes(facts_->of(value).type)});
  return trace_.slots.size() - 1;
}

/// A value that nothing in the trace defines, such as a sparse initializer, gets a slot that stays
/// empty.
Trace::Slot Recorder::slot_of(const Value* value, const Slots& first) {
  if (!value) return Trace::kAbsent;
  if (const auto found = first.find(value); found != first.end()) return found->second;
  const ir::TensorRef& constant = facts_->of(*value).constant;
  Slot& slot = constant ? constants_[constant.get()] : slots_[value];
  if (slot == Trace::kAbsent) {
    slot = new_slot(*value, Trace::kMainScope);
    trace_.slots[slot].constant = constant;
  }
  return slot;
}

std::size_t Recorder::scope_of(const ir::Graph& graph) {
  const auto [entry, is_new] = scopes_.emplace(&graph, trace_.scopes.size());
  const std::size_t scope = entry->second;
  if (is_new) {
    trace_.scopes.push_back({.is_branch = graph.owner && graph.owner->is("If")});
    add_graph(graph, scope);
  }
  return scope;
}

void Recorder::add_graph(const ir::Graph& graph, std::size_t scope) {
  std::vector<Slot> parameters, results;
  for (const ir::Declaration& input : graph.inputs)
    parameters.push_back(slots_[input.value] = new_slot(*input.value, scope));
  Cursor cursor{scope, ++group_count_, slots_};
  for (const Node& node : graph) add_node(node, cursor, {});
  for (const Value* result : graph.results->inputs) results.push_back(slot_of(result));
  trace_.scopes[scope].parameters = std::move(parameters);
  trace_.scopes[scope].results = std::move(results);
}

/// It reads the slots in `inputs`, where that has them.
void Recorder::add_node(const Node& node, Cursor& cursor, const Slots& inputs) {
  if (node.output(0) && facts_->of(*node.output(0)).constant) return;
  if (node.graph && node.graph->owner && !facts_->contradiction(node).empty())
    failing_graphs_.insert(node.graph);
  Trace::Compute compute{node.op->domain, node.op->type, node.op->overload};
  compute.ir_version = model_.ir_version;
  compute.is_random = may_be_random(node);
  compute.group = cursor.group;
  compute.added_by = cursor.added_by;
  for (const Value* input : node.inputs) {
    const bool selects = ops::has_role(node, compute.inputs.size(), ops::kSelection);
    if (ops::has_role(node, compute.inputs.size(), ops::kThreshold))
      compute.threshold = compute.inputs.size();
    const Slot slot = compute.inputs.emplace_back(slot_of(input, inputs));
    trace_.slots[slot].is_selection |= selects && &cursor.outputs == &slots_;
  }

  absl::flat_hash_set<const Value*> outer;
  if (node.has_subgraphs())
    ir::for_each_dependency(node, [&](const Value& value) { outer.insert(&value); });
  const auto name_of = [&](const Value& value) {
    if (!outer.contains(&value)) return fmt::format("n{}", value.id);
    return Trace::capture_name(compute.captures.emplace_back(slot_of(&value, inputs)));
  };
  for (const ir::Attribute& attribute :
       compute.is_random ? with_seed(node, cursor.random_nodes++) : node.attributes) {
    if (attribute.all<const ir::Graph*>().empty()) {
      compute.attributes.push_back(attribute);
    } else {
      compute.graphs.push_back(ir::encode_attribute(attribute, name_of));
    }
  }
  add_needs(node, compute);
  for (const Value* output : node.outputs) {
    compute.outputs.push_back(output ? cursor.outputs[output] = new_slot(*output, cursor.scope)
                                     : Trace::kAbsent);
  }
  use_meaning(node, compute);
  const std::vector<Slot> operands = compute.inputs;
  trace_.scopes[cursor.scope].instructions.emplace_back(std::move(compute));
  if (&cursor.outputs == &slots_) add_entries(node, cursor.scope, operands);
}

void Recorder::add_needs(const Node& node, Trace::Compute& compute) {
  const auto add = [&](const Node& each) {
    compute.imports.emplace(each.op->domain, each.op->opset);
    const ir::Function* callee = each.op->function;
    if (!callee || !callee->body) return;
    auto& encoded = functions_[{callee, model_.opset("")}];
    if (!encoded) encoded = std::make_shared<std::string>(ir::encode_function(*callee));
    compute.functions.push_back(encoded);
  };
  add(node);
  for_each_inner_node(node, add);
  compute.imports.emplace("", model_.opset(""));
}

void Recorder::use_meaning(const Node& node, Trace::Compute& compute) {
  const Meanings::StandIn* stand_in = meanings_.stand_in(node, *facts_);
  if (!stand_in) return;
  compute.domain = Meanings::kDomain;
  compute.type = stand_in->name;
  compute.attributes.clear();
  compute.outputs.resize(std::max(compute.outputs.size(), stand_in->body.outputs.size()),
                         Trace::kAbsent);
  compute.functions.push_back(stand_in->encoded);
  compute.imports.emplace(Meanings::kDomain, 1);
  for (const ir::FunctionBody::Node& inner : stand_in->body.nodes)
    compute.imports[inner.domain] = inner.opset;
}

void Recorder::add_entries(const Node& node, std::size_t scope, const std::vector<Slot>& operands) {
  const auto enter = [&](Entry entry, const ir::Graph& graph,
                         std::span<const ir::Attribute> defaults) {
    Trace::Enter instruction{entry, scope_of(graph), operands, node.attributes};
    std::erase_if(instruction.attributes,
                  [](const auto& each) { return !each.template all<const ir::Graph*>().empty(); });
    instruction.attributes.insert(instruction.attributes.end(), defaults.begin(), defaults.end());
    trace_.scopes[scope].instructions.emplace_back(std::move(instruction));
  };
  if (const ir::Function* callee = node.op->function; callee && callee->body)
    enter(Entry::Call, *callee->body, callee->defaults);
  for (const auto& [op, name, entry] : kBodies) {
    const ir::Attribute* attribute = node.is(op) ? node.attribute(name) : nullptr;
    const ir::Graph* graph = attribute ? attribute->single<const ir::Graph*>() : nullptr;
    // A graph that a new node takes over is entered from the old one.
    if (graph && !scopes_.contains(graph)) enter(entry, *graph, {});
  }
}

void Recorder::record(std::size_t step, const engine::Author& author, const engine::Edit& edit,
                      const engine::Plan& plan) {
  facts_ = &edit.facts();
  const Sides sides = sides_of(plan, edit.graph(), *facts_);
  const auto is_constant = [&](const Value* value) {
    return !value || facts_->of(*value).constant;
  };
  const bool is_fold =
      std::ranges::all_of(plan.replacements, is_constant,
                          &engine::Plan::Replacement::replacement) &&
      std::ranges::all_of(
          plan.replacements,
          [&](const auto& each) { return each.old->producer || is_constant(each.old); }) &&
      std::ranges::all_of(sides.old_nodes, [&](const Node* node) {
        return !node->has_subgraphs() && std::ranges::all_of(node->inputs, is_constant);
      });
  const std::size_t scope = is_fold ? Trace::kConstantScope : scope_of(edit.graph());
  const std::size_t region = trace_.regions.size();
  std::optional<std::size_t> added_by;
  if (!plan.replacements.empty()) {
    trace_.regions.push_back(
        {step, author, scope, place_of(*plan.replacements.back().old, edit.graph())});
    added_by = region;
  }

  Slots expected, found;
  Cursor before{scope, ++group_count_, expected};
  for (const Node* node : sides.old_nodes) add_node(*node, before, expected);
  Cursor reused{scope, ++group_count_, found};
  for (const Node* node : sides.reused_nodes) add_node(*node, reused, found);

  // A new node that reads a replaced value will read its replacement.
  absl::flat_hash_map<const Value*, const Value*> heirs;
  for (const auto& [old, heir, takes_name] : plan.replacements) heirs[old] = heir;
  Cursor after{scope, ++group_count_, slots_, added_by};
  for (const Node* node : sides.new_nodes) {
    Slots inputs;
    ir::for_each_dependency(*node, [&](const Value& value) {
      if (heirs.contains(&value)) inputs[&value] = slot_of(heirs[&value]);
    });
    add_node(*node, after, inputs);
  }

  const bool is_comparable = std::ranges::none_of(sides.old_nodes, hides_random_node);
  for (const auto& [old, heir, takes_name] : plan.replacements) {
    if (!is_comparable || old->uses.empty()) continue;
    trace_.scopes[scope].instructions.emplace_back(
        Trace::Check{slot_of(old, expected), slot_of(heir, found), region, old->name,
                     is_blank_by_design(facts_->of(*old)) || is_constant(heir)});
  }
  for (const auto& [old, heir, takes_name] : plan.replacements) {
    if (heir->graph || is_constant(heir) || is_constant(old)) continue;
    const Slot slot = slot_of(old);
    slots_[heir] = slot;
  }
}

bool Recorder::can_run(const ir::Graph& graph, analysis::Facts& facts) const {
  if (!graph.owner) return !graph.function || graph.function->body;
  if (!graph.owner->graph || graph.owner->is_unused() || failing_graphs_.contains(&graph))
    return false;
  const ir::Graph* taken = facts.taken_branch(*graph.owner);
  return (!taken || taken == &graph) && can_run(*graph.owner->graph, facts);
}

Trace Recorder::finish() && {
  if (scopes_.size() == 1) return std::move(trace_);
  analysis::Facts facts(model_);
  for (const auto& [graph, scope] : scopes_) {
    trace_.scopes[scope].is_dead = !can_run(*graph, facts);
    if (!trace_.scopes[scope].is_dead) trace_.scopes[scope].name = ir::scope_name(*graph);
  }
  return std::move(trace_);
}

}  // namespace regraft::verify
