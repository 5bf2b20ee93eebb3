#include "engine/edit/end_edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "engine/edit/ports.h"
#include "graph/ir/declaration.h"

namespace regraft::engine {
namespace {

using ir::Declaration;
using ir::Value;

bool is_among(const ir::Values& values, const Value* value) {
  return std::ranges::count(values, value) > 0;
}

bool is_annotated(const Value& value) {
  return value.graph && is_among(value.graph->pins->inputs, &value);
}

/// Null if no tensor of the graph has the name, and no entry of its `value_info`.
const Value* value_named(std::string_view name, const ir::Graph& graph) {
  const Value* found = nullptr;
  const auto look_at = [&](const Value* value) {
    if (value && value->graph == &graph && value->name == name) found = value;
  };
  std::ranges::for_each(graph.value_infos, look_at, &Declaration::value);
  std::ranges::for_each(graph.inputs, look_at, &Declaration::value);
  std::ranges::for_each(graph.initializers, look_at);
  for (const ir::Node& node : graph) std::ranges::for_each(node.outputs, look_at);
  return found;
}

/// An open size may become any other, and a fixed one has to stay.
void check_fits_input(const Value& input, const Value& value, analysis::Facts& facts) {
  const ir::Type& wanted = facts.of(input).type;
  const ir::Type& given = facts.of(value).type;
  const auto may_differ = [&](ir::Dim a, ir::Dim b) {
    return a.is_constant() && a != b && (b.is_constant() || facts.dims().is_from_inputs(b));
  };
  if (!analysis::differs(wanted, given, may_differ)) return;
  throw Refusal(fmt::format("the model needs {} for input '{}', and would get {}",
                            facts.to_string(wanted), input.name, facts.to_string(given)));
}

/// Whether `value` is `source`, or comes from it through drafts alone.
bool is_drafted_from(const Value& value, const Value& source) {
  absl::flat_hash_set<const Value*> seen{&value};
  for (std::vector open{&value}; !open.empty();) {
    const Value& next = *open.back();
    open.pop_back();
    if (next.graph || !next.producer) continue;
    ir::for_each_dependency(*next.producer, [&](const Value& read) {
      if (seen.insert(&read).second) open.push_back(&read);
    });
  }
  return seen.contains(&source);
}

void note_old(const Value& end, EndChange& change) {
  if (is_among(change.old_values, &end)) return;
  change.old_names.push_back(end.name);
  change.old_values.push_back(&end);
}

}  // namespace

EndEdit::EndEdit(const matcher::Code& program, const matcher::Frame& frame, ir::Values own_inputs,
                 InterfaceEdit& edit)
    : edit_(edit), facts_(edit.facts()), graph_(edit.graph()), own_inputs_(std::move(own_inputs)) {
  if (&graph_ != &edit.model().main_graph()) {
    throw Refusal(
        fmt::format("only a match in the main graph can change the interface, and this "
                    "one is in {}; a rewrite can read input(...) in a subgraph too",
                    ir::scope_name(graph_)));
  }
  const auto value_in = [&](matcher::Slot slot) {
    return frame[slot] ? frame[slot]->value() : nullptr;
  };
  for (const matcher::code::EndPattern& pattern : program[program->ends]) {
    ir::Values& matched = pattern.end == matcher::End::Input ? matched_inputs_ : matched_outputs_;
    const Value* end = value_in(pattern.slot);
    if (end && !is_among(matched, end)) matched.push_back(end);
  }
  for (const Declaration& input : inputs_of(edit.model())) {
    if (is_among(matched_inputs_, input.value) && !is_among(matched_outputs_, input.value) &&
        std::ranges::count(program[program->redefined], input.value, value_in) > 0)
      make_twin(input);
  }
  for (const Value* output : matched_outputs_) assume_declared_rank(*output);
  offer_inputs_for_sizes();
}

EndEdit::~EndEdit() {
  for (auto& [value, fact] : facts_to_restore_) facts_.assume(*value, std::move(fact));
}

void EndEdit::make_twin(const Declaration& input) {
  const Value& old = *input.value;
  if (old.has_initializer()) {
    throw Refusal(fmt::format(
        "input '{}' has a default, which would be lost; to keep only that, add --const, or "
        "--enable freeze-initializers",
        old.name));
  }
  if (old.named_uses > 0) {
    throw Refusal(
        fmt::format("input '{}' is an output too, or an annotation refers to it", old.name));
  }
  twins_[&old] = &edit_.add_input(facts_.of(old).type);
}

/// New outputs have to be declared with a rank, and are then no less right than the old one.
void EndEdit::assume_declared_rank(const Value& output) {
  const analysis::Fact known = facts_.of(output);
  ir::Type declared = facts_.declared(output);
  if (known.type.shape || !declared.shape || declared.dtype != known.type.dtype) return;
  std::ranges::fill(*declared.shape, ir::Dim());
  facts_to_restore_.emplace_back(&output, known);
  facts_.assume(output, {.type = std::move(declared)});
}

/// A size is read off a matched input only if no other has it, since that would have to stay.
void EndEdit::offer_inputs_for_sizes() {
  std::vector<Declaration> inputs = listed_inputs_of(edit_.model());
  std::erase_if(inputs, [&](const auto& input) { return is_among(matched_inputs_, input.value); });
  for (const Port& input : new_inputs_) inputs.push_back(input.declaration);
  const auto shape_of = [&](const Value* value) {
    return facts_.of(*value).type.shape.value_or(ir::Shape());
  };
  const auto is_at_hand = [&](ir::Dim size) {
    return size.is_constant() || std::ranges::any_of(inputs, [&](const Declaration& input) {
             return std::ranges::count(shape_of(input.value), size) > 0;
           });
  };
  for (const Value* input : matched_inputs_) {
    if (!std::ranges::all_of(shape_of(input), is_at_hand))
      inputs.push_back({&as_rewrite_reads(*input)});
  }
  edit_.set_inputs(std::move(inputs));
}

const Value& EndEdit::as_rewrite_reads(const Value& value) const {
  const auto twin = twins_.find(&value);
  return twin == twins_.end() ? value : *twin->second;
}

/// Null if the edit does not replace the value.
const Value* EndEdit::heir_of(const Value& value) const {
  const auto& all = edit_.changes().replacements;
  const auto found = std::ranges::find(all, &value, &Edit::Replacement::old);
  return found == all.end() || found->replacement == &value ? nullptr : found->replacement;
}

/// Facts give a name to only the first of the inputs' axes that bear it, and a file to all.
std::string EndEdit::declare(const ir::Type& type, std::string_view earlier) const {
  absl::flat_hash_map<ir::Dim, std::string> names;
  for (const auto& [input, body] : inputs_of(edit_.model())) {
    const std::optional<ir::Shape>& shape = facts_.of(*input).type.shape;
    ir::change_dimensions(body, [&](std::size_t axis, const ir::WrittenDim& dim) {
      if (shape && axis < shape->size()) names.try_emplace((*shape)[axis], dim.name);
    });
  }
  return ir::change_dimensions(facts_.declaration(type, earlier),
                               [&](std::size_t axis, ir::WrittenDim& dim) {
                                 if (type.shape && dim == ir::WrittenDim())
                                   dim.name = names[(*type.shape)[axis]];
                               });
}

const Value& EndEdit::add_input(std::string name, const ir::Type& type) {
  std::string body = declare(type);
  for (const auto& [input, own_body] : inputs_of(edit_.model())) {
    if (is_among(own_inputs_, input) && input->name == name && own_body == body) return *input;
  }
  const Value& input = edit_.add_input(type);
  new_inputs_.push_back({std::move(name), {&input, std::move(body)}});
  offer_inputs_for_sizes();
  return input;
}

void EndEdit::add_output(std::string name, const Value& value) {
  new_outputs_.emplace_back(std::move(name), &as_rewrite_reads(value));
}

bool EndEdit::redefine(const Value& matched, const Value& value) {
  if (twins_.contains(&matched)) {
    edit_.replace_as_declared(matched, as_rewrite_reads(value));
    check_fits_input(matched, value, facts_);
    drop_names_of_changed_sizes(matched, value);
    return true;
  }
  if (!is_among(matched_outputs_, &matched)) {
    for (const auto& [name, output] : new_outputs_) {
      if (!is_drafted_from(*output, matched)) continue;
      throw Refusal(fmt::format(
          "the new output '{}' reads '{}', which a later line defines again; use two rules", name,
          matched.name));
    }
    return false;
  }
  if (facts_.of(value).type.kind == ir::Type::Kind::Unknown && !value.graph)
    facts_.inherit(value, {.type = facts_.of(matched).type});
  redefined_outputs_[&matched] = &as_rewrite_reads(value);
  return true;
}

void EndEdit::drop_names_of_changed_sizes(const Value& input, const Value& value) {
  const std::optional<ir::Shape> before = facts_.of(input).type.shape;
  const std::optional<ir::Shape> after = facts_.of(value).type.shape;
  const std::vector<Declaration> inputs = inputs_of(edit_.model());
  ir::change_dimensions(find_named(inputs, input.name)->body,
                        [&](std::size_t axis, const ir::WrittenDim& dim) {
                          const bool stays = before && after && (*before)[axis] == (*after)[axis];
                          if (!stays && !dim.name.empty()) edit_.drop_dim_name(dim.name);
                        });
}

EndEdit::Changes EndEdit::finish() {
  Changes changes;
  const Ports outputs = plan_outputs(changes.outputs);
  const Ports inputs = plan_inputs(follow_reads(outputs), changes.inputs);
  give_names(inputs, outputs);
  const auto declarations = [&](const Ports& ports, std::string_view binding, EndChange& change) {
    std::vector<Declaration> all;
    matcher::Datum::List new_names;
    for (const auto& [name, declaration, is_new] : ports) {
      all.push_back(declaration);
      if (!is_new) continue;
      change.added.push_back(declaration);
      new_names.emplace_back(name);
    }
    if (!new_names.empty()) edit_.bind(binding, std::move(new_names));
    return all;
  };
  edit_.set_inputs(declarations(inputs, "new inputs", changes.inputs));
  std::vector<Declaration> declared = declarations(outputs, "new outputs", changes.outputs);
  if (declared != outputs_of(edit_.model())) edit_.set_outputs(std::move(declared));
  return changes;
}

/// The new outputs take the place of the matched ones, or else come last.
EndEdit::Ports EndEdit::plan_outputs(EndChange& change) {
  const std::vector<Declaration> before = outputs_of(edit_.model());
  Ports ports;
  for (const Declaration& output : before) {
    const bool goes = is_among(matched_outputs_, output.value) &&
                      (!new_outputs_.empty() || redefined_outputs_.contains(output.value));
    if (!goes) ports.push_back({output.value->name, output, /*is_new=*/false});
  }
  auto added = new_outputs_.begin();
  std::ptrdiff_t place = 0;
  const auto add = [&](const std::string& name, const Value& value) {
    Port port = make_output(name, value, ports);
    ports.insert(ports.begin() + place++, std::move(port));
  };
  const auto add_new_outputs = [&] {
    for (; added != new_outputs_.end(); ++added) add(added->first, *added->second);
  };
  for (const Declaration& output : before) {
    if (place < std::ssize(ports) && ports[place].declaration.value == output.value) {
      ++place;
      continue;
    }
    // In `y = new_output(...)`, the name on the left only says whose place that takes.
    const Value* value = redefined_outputs_[output.value];
    if (value && std::ranges::count(std::views::values(new_outputs_), value) == 0)
      add(output.value->name, *value);
    add_new_outputs();
  }
  add_new_outputs();
  for (const Value* output : matched_outputs_) {
    const auto keeps_it = [&](const Port& port) {
      return !port.is_new && port.declaration.value == output;
    };
    if (std::ranges::none_of(ports, keeps_it)) note_old(*output, change);
  }
  return ports;
}

EndEdit::Port EndEdit::make_output(std::string name, const Value& value, const Ports& others) {
  const std::vector<Declaration> before = outputs_of(edit_.model());
  const Declaration* namesake = find_named(before, name);
  if (namesake && !is_among(matched_outputs_, namesake->value)) namesake = nullptr;
  const auto has_value = [&](const Port& port) { return port.declaration.value == &value; };
  const bool is_listed = std::ranges::any_of(others, has_value);
  if (namesake && namesake->value == &value && !is_listed)
    return {std::move(name), *namesake, /*is_new=*/false};

  const ir::Type type = facts_.of(value).type;
  if (!type.has_dtype()) {
    throw Refusal(fmt::format(
        "the type of the new output '{}' is not known; if a custom op makes it, declare that op",
        name));
  }
  std::string body = !namesake                                  ? declare(type)
                     : type == facts_.of(*namesake->value).type ? namesake->body
                                                                : declare(type, namesake->body);
  const bool can_take_name =
      value.producer && !is_listed && !is_annotated(value) && !heir_of(value) &&
      std::ranges::count(edit_.changes().replacements, &value, &Edit::Replacement::replacement) ==
          0;
  const Value* carrier =
      can_take_name ? &value : edit_.add_node(edit_.op("", "Identity"), {&value}).outputs[0];
  return {std::move(name), {carrier, std::move(body)}};
}

/// The values that will still be read. On its way, it has the drafts read the twins.
absl::flat_hash_set<const Value*> EndEdit::follow_reads(const Ports& outputs) {
  std::vector<const Value*> open;
  const auto add = [&](const Value& value) { open.push_back(&value); };
  for (const Port& output : outputs) add(*output.declaration.value);
  for (const Edit::Replacement& each : edit_.changes().replacements) add(*each.replacement);
  ir::for_each_dependency(*graph_.pins, add);
  // The edit removes no node that was unused before it.
  for (const ir::Node& node : graph_) {
    if (std::ranges::all_of(node.outputs, [](const Value* v) { return !v || v->uses.empty(); }))
      ir::for_each_dependency(node, add);
  }
  absl::flat_hash_set<const Value*> read;
  while (!open.empty()) {
    const Value& value = *open.back();
    open.pop_back();
    if (heir_of(value) || !read.insert(&value).second || !value.producer) continue;
    for (const auto& [input, twin] : twins_) {
      if (!value.graph) edit_.redirect(*value.producer, *input, *twin);
    }
    ir::for_each_dependency(*value.producer, add);
  }
  return read;
}

/// A matched input goes if nothing reads it any more. The new inputs take the place of the first
/// that does, or else come last.
EndEdit::Ports EndEdit::plan_inputs(const absl::flat_hash_set<const Value*>& read,
                                    EndChange& change) const {
  Ports ports, added = new_inputs_;
  for (const auto& [input, body] : listed_inputs_of(edit_.model())) {
    const Value* heir = &as_rewrite_reads(*input);
    const bool stays = read.contains(heir) || !is_among(matched_inputs_, input) ||
                       (heir == input && (input->uses.empty() || input->initializer));
    if (stays) ports.push_back({input->name, {heir, body}, /*is_new=*/heir != input});
    if (!stays) std::ranges::move(std::exchange(added, {}), std::back_inserter(ports));
    if (!stays || heir != input) note_old(*input, change);
  }
  std::ranges::move(added, std::back_inserter(ports));
  return ports;
}

void EndEdit::give_names(const Ports& inputs, const Ports& outputs) {
  Ports all = inputs;
  all.insert(all.end(), outputs.begin(), outputs.end());
  for (const Port& port : all) {
    const auto clashes = [&](const Port& other) {
      return &other != &port && other.name == port.name;
    };
    if (!port.is_new) continue;
    if (const auto other = std::ranges::find_if(all, clashes); other != all.end()) {
      throw Refusal(fmt::format("the name '{}' is taken by another {}; choose another name",
                                port.name,
                                other - all.begin() < std::ssize(inputs) ? "input" : "output"));
    }
    free_name(port);
  }
  for (const Port& port : all) {
    if (port.is_new) edit_.rename(*port.declaration.value, port.name);
  }
}

/// An inner tensor gives its name up, and so does a draft that would inherit it.
void EndEdit::free_name(const Port& port) {
  const Value* holder = value_named(port.name, graph_);
  if (!holder || holder == port.declaration.value) return;
  if (is_annotated(*holder)) {
    throw Refusal(
        fmt::format("the name '{}' is taken by a tensor that an annotation refers to", port.name));
  }
  const Value* heir = heir_of(*holder);
  const bool inherits = heir && !heir->graph && (heir->producer || heir->initializer);
  edit_.rename_aside(inherits ? *heir : *holder);
}

}  // namespace regraft::engine
