#include "matcher/run/match.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "graph/ops/op_info.h"
#include "graph/ops/operands.h"
#include "graph/values/convert.h"
#include "matcher/builtins/operators.h"
#include "matcher/run/evaluate.h"
#include "matcher/run/literals.h"
#include "matcher/run/matcher.h"
#include "matcher/run/neighbours.h"
#include "matcher/run/node_parts.h"

namespace regraft::matcher {
namespace {

using Form = code::Pattern::Kind;

/// Of more operands or readers than these, a built-in rule cannot afford work for every pair.
constexpr std::size_t kManyOperands = 64;

std::size_t width_of(const ir::Node& node) { return node.inputs.size() + node.outputs.size(); }

bool with_pushed(auto& stack, auto item, const auto& then) {
  stack.push_back(item);
  const bool found = then();
  stack.pop_back();
  return found;
}

/// `root` is a node or an end.
bool match_from(const auto& root, const Code& code, Machine& machine, Accept accept,
                MatchListener* listener) {
  ++machine.counts.attempts;
  machine.load(code);
  const Machine::Checkpoint checkpoint(machine);
  const Budget::Limited limited(machine.budget, kMatching);
  try {
    return Matcher(root.graph, machine, listener).run(root, accept);
  } catch (const PastLimit&) {
    if (!code->is_builtin) throw;
    return false;
  }
}

}  // namespace

Matcher::Matcher(const ir::Graph* graph, Machine& machine, MatchListener* listener)
    : graph_(graph),
      machine_(machine),
      code_(machine.code()),
      facts_(machine.facts),
      listener_(listener) {
  if (listener_) listener_->follow(machine_, matched_);
}

bool Matcher::run(const ir::Node& root, Accept accept) {
  root_ = &root;
  return match_block(code_->block, first_output(root), [&] {
    return !matched_.nodes.empty() && matched_.nodes.front() == root_ && conclude(accept);
  });
}

bool Matcher::conclude(Accept accept) {
  if (listener_) listener_->see_whole();
  return numbers_keep_shapes(0) && !outside_use(machine_, matched_.nodes) &&
         proves(code_[code_->guards], machine_) && accept(machine_.frame());
}

bool Matcher::run(const Pattern& pattern, View subject) {
  return match(pattern, subject, [&] { return numbers_keep_shapes(0); });
}

bool Matcher::match(const Pattern& pattern, View subject, Then then, const Operand* operand) {
  machine_.spend(1 + steps_to_read(subject), pattern.place);
  machine_.see(subject);
  if (!listener_) return dispatch(pattern, subject, then, operand);
  const auto attempt = [&](Then rest) { return dispatch(pattern, subject, rest, operand); };
  return listener_->watch(pattern, subject, attempt, then);
}

bool Matcher::dispatch(const Pattern& pattern, View subject, Then then, const Operand* operand) {
  switch (pattern.kind) {
    case Form::Wildcard: return then();
    case Form::Binding: return match_name(pattern, subject, then);
    case Form::Literal:
    case Form::About: return match_literal(pattern, subject, then, operand);
    case Form::List: return match_list(pattern, subject, then, operand);
    case Form::Alternatives:
      return std::ranges::any_of(code_[pattern.parts], [&](const Pattern& option) {
        return match(option, subject, then, operand);
      });
    case Form::Node: return match_node(pattern, subject, then);
    case Form::Expansion:
      return match_block(code_[code_.detail<code::Expansion>(pattern).body], subject,
                         [&] { return match_arguments(pattern, 0, then); });
    case Form::Each: return match_each(pattern, subject, then);
    case Form::End: return match_end(pattern, subject, then);
  }
  return false;
}

bool Matcher::bind(Slot slot, View value, Then then) {
  if (machine_[slot].is_bound()) return equal(machine_[slot], value, facts_) == true && then();
  machine_.bind(slot, value);
  const bool found = then();
  machine_.unbind_last();
  return found;
}

bool Matcher::match_name(const Pattern& name, View subject, Then then) {
  if (name.parts.empty() || machine_[name.slot].is_bound() || subject.is_none())
    return bind(name.slot, subject, then);
  return bind(name.slot, subject, [&] {
    return match(code_[name.parts][0],
                 subject.is_list() ? item_at(subject, std::int64_t{0}) : subject, then);
  });
}

bool Matcher::match_literal(const Pattern& literal, View subject, Then then,
                            const Operand* operand) {
  {
    const Machine::Checkpoint checkpoint(machine_);
    View wanted = machine_.literal(code_.detail<code::Expr>(literal));
    if (literal.is_normalized)
      wanted = as_read_by(operand->node, operand->keyword, operand->value, wanted, machine_);
    if (!fits_literal(wanted, literal.kind == Form::About, subject, facts_)) return false;
  }
  return subject.value() ? with_pushed(matched_.numbers, subject.value(), then) : then();
}

bool Matcher::match_list(const Pattern& list, View subject, Then then, const Operand* operand) {
  if (!subject.is_tensor())
    return subject.is_list() && match_sequence(code_[list.parts], subject.items(), then, operand);
  const ir::TensorRef tensor = FactOf(subject, facts_)->tensor();
  const Machine::Checkpoint checkpoint(machine_);
  return tensor &&
         match_list(list, machine_.arena.view_of(analysis::from_tensor(*tensor)), then, operand);
}

bool Matcher::match_arguments(const Pattern& expansion, std::size_t index, Then then) {
  if (index == expansion.parts.size) return then();
  const auto others = [&] { return match_arguments(expansion, index + 1, then); };
  const View bound = machine_[code_[code_.detail<code::Expansion>(expansion).parameters][index]];
  if (!bound.is_bound()) return others();  // It is in the other alternative.
  return match(code_[expansion.parts][index], bound, others);
}

bool Matcher::match_node(const Pattern& pattern, View subject, Then then) {
  const ir::Value* value = subject.value();
  if (!value) return false;
  const ir::Node* node = value->producer;
  const auto& detail = code_.detail<code::NodePattern>(pattern);
  if (detail.is_constant && (!node || node != root_)) return match_constant(detail, *value, then);
  const auto parts = [&] { return match_outputs(pattern, *node, then); };
  const auto op_and_parts = [&] {
    return pattern.slot == code::kNoSlot ? parts() : bind(pattern.slot, node->op, parts);
  };
  if (node && is_made_as(code_, *value, detail) &&
      (node->graph == graph_ || is_in_reach(*node, graph_, machine_.facts)) && can_afford(*node) &&
      with_pushed(matched_.nodes, node, op_and_parts)) {
    return true;
  }
  return detail.may_be_missing && match(code_[pattern.parts][0], subject, then);
}

/// Each of a wide node's many readers would otherwise go through all its operands.
bool Matcher::can_afford(const ir::Node& node) const {
  if (!code_->is_builtin || width_of(node) <= kManyOperands + (root_ ? width_of(*root_) : 0))
    return true;
  return node.outputs.size() <= kManyOperands && first_output(node)->uses.size() <= kManyOperands;
}

/// Up to what count of spent steps it may try one more way to pair patterns with these operands. A
/// built-in rule misses a match at a node with many operands rather than take quadratic time.
std::size_t Matcher::allowance_for(View::List operands) const {
  return code_->is_builtin && operands.size() > kManyOperands
             ? machine_.budget.spent() + (kManyOperands * operands.size())
             : SIZE_MAX;
}

/// An initializer and a Constant are the same.
bool Matcher::match_constant(const code::NodePattern& pattern, const ir::Value& value, Then then) {
  const ir::TensorRef& tensor = facts_.of(value).constant;
  if (!tensor) return false;
  if (pattern.keywords.empty()) return then();
  const auto& [name, wanted] = code_[pattern.keywords][0];
  const Machine::Checkpoint checkpoint(machine_);
  return match(
      wanted,
      machine_.arena.view_of(code_[name] == "value" ? tensor : analysis::from_tensor(*tensor)),
      then);
}

/// And then its inputs, and then its keywords.
bool Matcher::match_outputs(const Pattern& pattern, const ir::Node& node, Then then) {
  const auto& detail = code_.detail<code::NodePattern>(pattern);
  if (unmentioned_output(code_, detail, node)) return false;
  const auto operands = [&] {
    return match_inputs(pattern, node, [&] { return match_keywords(detail, node, 0, then); });
  };
  if (detail.outputs.empty()) return operands();
  const std::optional<Views> outputs = named_outputs(code_, detail, node);
  return outputs && match_sequence(code_[detail.outputs], *outputs, operands);
}

struct Matcher::Pairing {
  Patterns patterns;
  View::List items;
  absl::InlinedVector<bool, 8> is_taken;
};

bool Matcher::match_inputs(const Pattern& pattern, const ir::Node& node, Then then) {
  const Views inputs = positional_inputs(code_, pattern, node, facts_);
  const Patterns patterns = code_[pattern.parts];
  const std::size_t runs = code_.detail<code::NodePattern>(pattern).runs;
  // Two runs find their operand in any place already.
  if (runs > 1 || !ops::has(node, ops::kCommutative)) return match_sequence(patterns, inputs, then);
  if (runs == 1 && match_sequence(patterns, inputs, then)) return true;
  if (runs == 0 && inputs.size() > patterns.size()) return false;
  Pairing pairing{patterns, inputs, absl::InlinedVector<bool, 8>(inputs.size())};
  return match_unordered(pairing, 0, then);
}

/// Gives each pattern from `next` on any item that is still free, and a run whatever is left.
bool Matcher::match_unordered(Pairing& pairing, std::size_t next, Then then) {
  auto& [patterns, items, is_taken] = pairing;
  if (next == patterns.size()) {
    Views left;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!is_taken[i]) left.push_back(items[i]);
    }
    const auto run = std::ranges::find_if(patterns, &Pattern::is_run);
    return run == patterns.end() ? left.empty() && then() : match(*run, View(left), then);
  }
  const auto others = [&] { return match_unordered(pairing, next + 1, then); };
  if (patterns[next].is_run) return others();
  bool is_any_free = false;
  const std::size_t allowance = allowance_for(items);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (is_taken[i]) continue;
    if (machine_.budget.spent() > allowance) return false;
    is_any_free = is_taken[i] = true;
    const bool found = match(patterns[next], items[i], others);
    is_taken[i] = false;
    if (found) return true;
  }
  return !is_any_free && match_sequence(patterns.subspan(next, 1), {}, others);
}

/// Past the end of `items`, everything is absent.
bool Matcher::match_sequence(Patterns patterns, View::List items, Then then,
                             const Operand* operand) {
  if (patterns.empty()) return items.empty() && then();
  const Pattern& pattern = patterns.front();
  const Patterns later = patterns.subspan(1);
  if (!pattern.is_run) {
    const auto others = [&] {
      return match_sequence(later, items.subspan(items.empty() ? 0 : 1), then, operand);
    };
    if (!items.empty() && !items.front().is_none())
      return match(pattern, items.front(), others, operand);
    if (!pattern.may_be_absent) return false;
    return pattern.kind == Form::Binding ? match(pattern, None(), others) : others();
  }
  // The list is made last, so that trying every length of a long run stays linear.
  const bool is_last_run = std::ranges::none_of(later, &Pattern::is_run);
  const std::size_t shortest =
      is_last_run ? items.size() - std::min(items.size(), later.size()) : 0;
  const std::size_t allowance = allowance_for(items);
  for (std::size_t length = shortest;
       length <= items.size() && machine_.budget.spent() <= allowance; ++length) {
    machine_.spend(1, pattern.place);
    const auto bind_run = [&] { return match(pattern, View(items.first(length)), then); };
    if (match_sequence(later, items.subspan(length),
                       pattern.kind == Form::Wildcard ? then : Then(bind_run), operand)) {
      return true;
    }
  }
  return false;
}

bool Matcher::match_keywords(const code::NodePattern& pattern, const ir::Node& node,
                             std::size_t index, Then then) {
  if (index == pattern.keywords.size) return match_rest(pattern, node, then);
  const auto& [name, wanted] = code_[pattern.keywords][index];
  const std::optional<View> value = machine_.read_operand(node, code_[name]);
  if (!value) return false;
  const Operand operand{node, code_[name], *value};
  const auto others = [&] { return match_keywords(pattern, node, index + 1, then); };
  return match(wanted, *value, others, &operand);
}

bool Matcher::match_rest(const code::NodePattern& pattern, const ir::Node& node, Then then) {
  if (!pattern.rest) {
    const auto is_at_default = [&](std::string_view name) {
      return ops::is_at_default(node, name, facts_);
    };
    return std::ranges::all_of(unmentioned_attributes(code_, pattern, node), is_at_default) &&
           then();
  }
  if (code_[pattern.rest].kind == Form::Wildcard) return then();
  Rest rest{&node, unmentioned_attributes(code_, pattern, node)};
  for (const code::Keyword& keyword : code_[pattern.keywords])
    rest.mentioned.push_back(code_[keyword.name]);
  const Machine::Checkpoint checkpoint(machine_);
  return match(code_[pattern.rest], machine_.arena.view_of(std::move(rest)), then);
}

bool Matcher::numbers_keep_shapes(std::size_t first_node) {
  return matched_.numbers.empty() ||
         std::ranges::none_of(
             std::span(matched_.nodes).subspan(first_node),
             [&](const ir::Node* node) { return may_widen(*node, matched_.numbers, facts_); });
}

bool find_match(const Code& code, const ir::Node& root, Machine& machine, Accept accept,
                MatchListener* listener) {
  return match_from(root, code, machine, accept, listener);
}

bool find_match(const Code& code, const ir::Value& end, Machine& machine, Accept accept,
                MatchListener* listener) {
  return match_from(end, code, machine, accept, listener);
}

bool find_match(const Code& code, const ir::Node& root, analysis::Facts& facts, Accept accept) {
  Machine machine(facts);
  return find_match(code, root, machine, accept);
}

bool has_match(const Code& code, const ir::Node& root, analysis::Facts& facts) {
  return find_match(code, root, facts, [](const Frame& /*frame*/) { return true; });
}

bool fits(const code::Pattern& pattern, View subject, Machine& machine, MatchListener* listener) {
  const Budget::Limited limited(machine.budget, kMatching);
  const ir::Graph* graph = subject.value() ? subject.value()->graph : nullptr;
  return Matcher(graph, machine, listener).run(pattern, subject);
}

}  // namespace regraft::matcher
