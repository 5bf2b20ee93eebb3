// Every method takes a continuation, `then`, which is the rest of the match. It calls that once for
// each way in which its own part fits, stops at the first true, and undoes its bindings on return.

#include "matcher/run/match.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "graph/ops/op_info.h"
#include "graph/ops/operands.h"
#include "graph/values/convert.h"
#include "matcher/builtins/budget.h"
#include "matcher/builtins/operators.h"
#include "matcher/run/evaluate.h"
#include "matcher/run/listener.h"
#include "matcher/run/literals.h"
#include "matcher/run/neighbours.h"
#include "matcher/run/node_parts.h"

namespace regraft::matcher {
namespace {

using Then = absl::FunctionRef<bool()>;

/// Of more operands or readers than these, a built-in rule cannot afford work for every pair.
constexpr std::size_t kManyOperands = 64;

std::size_t width_of(const ir::Node& node) { return node.inputs.size() + node.outputs.size(); }

class Matcher {
 public:
  /// Only nodes of `graph` match.
  Matcher(const ir::Graph* graph, Frame frame, analysis::Facts& facts, Budget& budget,
          MatchListener* listener)
      : graph_(graph),
        facts_(facts),
        budget_(budget),
        listener_(listener),
        frame_(std::move(frame)) {
    if (listener_) listener_->follow(frame_, nodes_, numbers_);
  }

  bool run(const Program& program, const ir::Node& root,
           absl::FunctionRef<bool(const Frame&)> accept) {
    root_ = &root;
    return match_block(program.block, first_output(root), [&] {
      if (listener_) listener_->see_whole(program, root);
      return !nodes_.empty() && nodes_.front() == root_ && numbers_keep_shapes(0) &&
             (program.shares_all || !outside_use(program, frame_, nodes_)) &&
             proves(program.guards) && accept(frame_);
    });
  }

  bool run(const Pattern& pattern, const Datum& datum) {
    return match(pattern, datum, [&] { return numbers_keep_shapes(0); });
  }

 private:
  bool proves(std::span<const Expr> guards) {
    return Interpreter(frame_, facts_, budget_).proves(guards);
  }

  /// Runs `attempt`, which matches `part`, under the eyes of the listener if there is one.
  bool watched(Then then, const auto& attempt, const auto&... part) {
    return listener_ ? listener_->watch(part..., attempt, then) : attempt(then);
  }

  template <typename T>
  static bool with_pushed(std::vector<T>& stack, T item, Then then) {
    stack.push_back(item);
    const bool found = then();
    stack.pop_back();
    return found;
  }

  bool bind(Slot slot, const Datum& datum, Then then) {
    if (frame_[slot]) return equal(*frame_[slot], datum, facts_) == true && then();
    frame_[slot] = datum;
    const bool found = then();
    frame_[slot].reset();
    return found;
  }

  bool match(const Pattern& pattern, const Datum& datum, Then then) {
    budget_.spend(1 + steps_to_read(datum), pattern.span);
    const auto attempt = [&](Then rest) {
      return std::visit([&](const auto& form) { return match(form, datum, rest); }, pattern.form);
    };
    return watched(then, attempt, pattern, datum);
  }

  static bool match(const Wildcard& /*wildcard*/, const Datum& /*datum*/, Then then) {
    return then();
  }

  bool match(const Binding& binding, const Datum& datum, Then then) {
    if (frame_[binding.slot] || !binding.definition || datum.is_none())
      return bind(binding.slot, datum, then);
    return bind(binding.slot, datum, [&] {
      return match(*binding.definition, datum.list() ? item_at(datum, std::int64_t{0}) : datum,
                   then);
    });
  }

  bool match(const Literal& literal, const Datum& datum, Then then) {
    if (!fits_literal(literal, datum, facts_)) return false;
    return datum.value() ? with_pushed(numbers_, datum.value(), then) : then();
  }

  bool match(const ListPattern& list, const Datum& datum, Then then) {
    if (!datum.is_tensor()) return datum.list() && match_sequence(list.items, *datum.list(), then);
    const ir::TensorRef tensor = fact_of(datum, facts_).tensor();
    return tensor && match(list, analysis::from_tensor(*tensor), then);
  }

  bool match(const Alternatives& alternatives, const Datum& datum, Then then) {
    return std::ranges::any_of(alternatives.options,
                               [&](const Pattern& option) { return match(option, datum, then); });
  }

  bool match(const Expansion& expansion, const Datum& datum, Then then) {
    return match_block(*expansion.body, datum, [&] { return match_arguments(expansion, 0, then); });
  }

  bool match_arguments(const Expansion& expansion, std::size_t index, Then then) {
    if (index == expansion.arguments.size()) return then();
    const auto others = [&] { return match_arguments(expansion, index + 1, then); };
    const std::optional<Datum>& bound = frame_[expansion.parameters[index]];
    if (!bound) return others();  // It is in the other alternative.
    return match(expansion.arguments[index], *bound, others);
  }

  bool match(const NodePattern& pattern, const Datum& datum, Then then) {
    const ir::Value* value = datum.value();
    if (!value) return false;
    const ir::Node* node = value->producer;
    if (pattern.ops.front() == OpName{"", "Constant"} && (!node || node != root_))
      return match_constant(pattern, *value, then);
    if (node && node->graph == graph_ && is_made_as(*value, pattern) && can_afford(*node) &&
        with_pushed(nodes_, node, [&] { return match_node(pattern, *node, then); })) {
      return true;
    }
    return pattern.may_be_missing && match(pattern.inputs.front(), datum, then);
  }

  /// Each of a wide node's many readers would otherwise go through all its operands.
  bool can_afford(const ir::Node& node) const {
    if (!budget_.is_builtin() || width_of(node) <= kManyOperands + (root_ ? width_of(*root_) : 0))
      return true;
    return node.outputs.size() <= kManyOperands && first_output(node)->uses.size() <= kManyOperands;
  }

  /// Up to what count of spent steps it may try one more way to pair patterns with these operands.
  std::size_t allowance_for(std::span<const Datum> operands) const {
    return budget_.is_builtin() && operands.size() > kManyOperands
               ? budget_.spent() + (kManyOperands * operands.size())
               : SIZE_MAX;
  }

  /// An initializer and a Constant are the same.
  bool match_constant(const NodePattern& pattern, const ir::Value& value, Then then) {
    const ir::TensorRef& tensor = facts_.of(value).constant;
    if (!tensor) return false;
    if (pattern.keywords.empty()) return then();
    return match(pattern.keyword_values[0],
                 pattern.keywords[0] == "value" ? tensor : analysis::from_tensor(*tensor), then);
  }

  bool match_node(const NodePattern& pattern, const ir::Node& node, Then then) {
    const auto operands = [&] {
      return match_outputs(pattern, node, [&] {
        return match_inputs(pattern, node, [&] { return match_keywords(pattern, node, 0, then); });
      });
    };
    return pattern.op_slot ? bind(*pattern.op_slot, node.op, operands) : operands();
  }

  bool match_outputs(const NodePattern& pattern, const ir::Node& node, Then then) {
    if (unmentioned_output(pattern, node)) return false;
    if (pattern.outputs.empty()) return then();
    const std::optional<Data> outputs = named_outputs(pattern, node);
    return outputs && match_sequence(pattern.outputs, *outputs, then);
  }

  bool match_inputs(const NodePattern& pattern, const ir::Node& node, Then then) {
    const Data inputs = positional_inputs(pattern, node, facts_);
    const auto runs = std::ranges::count_if(pattern.inputs, &Pattern::is_run);
    // Two runs find their operand in any place already.
    if (runs > 1 || !ops::has(node, ops::kCommutative))
      return match_sequence(pattern.inputs, inputs, then);
    if (runs == 1 && match_sequence(pattern.inputs, inputs, then)) return true;
    if (runs == 0 && inputs.size() > pattern.inputs.size()) return false;
    std::vector<bool> is_taken(inputs.size());
    return match_unordered({pattern.inputs, inputs, is_taken}, 0, then);
  }

  struct Pairing {
    std::span<const Pattern> patterns;
    std::span<const Datum> data;
    std::vector<bool>& is_taken;
  };

  /// Gives each pattern from `next` on any datum that is still free, and a run whatever is left.
  bool match_unordered(const Pairing& pairing, std::size_t next, Then then) {
    const auto& [patterns, data, is_taken] = pairing;
    if (next == patterns.size()) {
      Datum::List left;
      for (std::size_t i = 0; i < data.size(); ++i) {
        if (!is_taken[i]) left.push_back(data[i]);
      }
      const auto run = std::ranges::find_if(patterns, &Pattern::is_run);
      return run == patterns.end() ? left.empty() && then() : match(*run, std::move(left), then);
    }
    const auto others = [&] { return match_unordered(pairing, next + 1, then); };
    if (patterns[next].is_run) return others();
    bool is_any_free = false;
    const std::size_t allowance = allowance_for(data);
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (is_taken[i]) continue;
      if (budget_.spent() > allowance) return false;
      is_any_free = is_taken[i] = true;
      const bool found = match(patterns[next], data[i], others);
      is_taken[i] = false;
      if (found) return true;
    }
    return !is_any_free && match_sequence(patterns.subspan(next, 1), {}, others);
  }

  /// Past the end of `data`, everything is absent.
  bool match_sequence(std::span<const Pattern> patterns, std::span<const Datum> data, Then then) {
    if (patterns.empty()) return data.empty() && then();
    const Pattern& pattern = patterns.front();
    const std::span<const Pattern> later = patterns.subspan(1);
    if (!pattern.is_run) {
      const auto others = [&] {
        return match_sequence(later, data.subspan(data.empty() ? 0 : 1), then);
      };
      if (!data.empty() && !data.front().is_none()) return match(pattern, data.front(), others);
      if (!pattern.may_be_absent) return false;
      return std::holds_alternative<Binding>(pattern.form) ? match(pattern, None(), others)
                                                           : others();
    }
    // The list is made last, so that trying every length of a long run stays linear.
    const bool is_last_run = std::ranges::none_of(later, &Pattern::is_run);
    const std::size_t shortest =
        is_last_run ? data.size() - std::min(data.size(), later.size()) : 0;
    const std::size_t allowance = allowance_for(data);
    for (std::size_t length = shortest; length <= data.size() && budget_.spent() <= allowance;
         ++length) {
      budget_.spend(1, pattern.span);
      const auto bind_run = [&] {
        return match(pattern, Datum::list_of(data.first(length)), then);
      };
      const bool binds = !std::holds_alternative<Wildcard>(pattern.form);
      if (match_sequence(later, data.subspan(length), binds ? Then(bind_run) : then)) return true;
    }
    return false;
  }

  bool match_keywords(const NodePattern& pattern, const ir::Node& node, std::size_t index,
                      Then then) {
    if (index == pattern.keywords.size()) return match_rest(pattern, node, then);
    const std::string& keyword = pattern.keywords[index];
    const std::optional<Datum> operand = ops::read_operand(node, keyword, facts_);
    if (!operand) return false;
    const auto others = [&] { return match_keywords(pattern, node, index + 1, then); };
    const Pattern& wanted = pattern.keyword_values[index];
    if (std::holds_alternative<Binding>(wanted.form)) return match(wanted, *operand, others);
    return match(as_read_by(node, keyword, wanted, *operand, facts_), *operand, others);
  }

  bool match_rest(const NodePattern& pattern, const ir::Node& node, Then then) {
    if (pattern.rest && std::holds_alternative<Wildcard>(pattern.rest->form)) return then();
    Rest rest = unmentioned_attributes(pattern, node);
    if (pattern.rest) return match(*pattern.rest, std::move(rest), then);
    return std::ranges::all_of(
               rest.names,
               [&](std::string_view name) { return ops::is_at_default(node, name, facts_); }) &&
           then();
  }

  bool match_block(const Block& block, const Datum& datum, Then then) {
    return match(block.root, datum, [&] { return match_later_lines(block, 0, then); });
  }

  bool match_later_lines(const Block& block, std::size_t line, Then then) {
    const auto others = [&] { return match_later_lines(block, line + 1, then); };
    if (line < block.searches.size()) return match_line(block.searches[line], others);
    const std::size_t gathering = line - block.searches.size();
    if (gathering < block.gatherings.size()) return match_line(block.gatherings[gathering], others);
    if (proves(block.guards)) return then();
    if (listener_) listener_->see_unproved(block.guards);
    return false;
  }

  bool match_line(const auto& line, Then then) {
    return watched(then, [&](Then rest) { return find(line, rest); }, line);
  }

  bool find(const Search& line, Then then) {
    return graph_ && std::ranges::any_of(candidates_in_order(line, frame_, *graph_, facts_),
                                         [&](const ir::Node* node) {
                                           return std::ranges::count(nodes_, node) == 0 &&
                                                  match(line.pattern, first_output(*node), then);
                                         });
  }

  /// Gives a collection's lists one more item each, from the first way in which `fit` calls its
  /// continuation. The nodes and the other names of that way stay matched until `restoring` ends.
  bool collect(const Collection& names, std::vector<Datum::List>& lists,
               absl::FunctionRef<bool(Then)> fit) {
    const std::size_t node_count = nodes_.size();
    Frame bound;
    std::vector<const ir::Node*> matched;
    for (const Slot slot : names.private_slots) frame_[slot].reset();
    const bool found = fit([&] {
      bound = frame_;
      matched.assign(nodes_.begin() + static_cast<std::ptrdiff_t>(node_count), nodes_.end());
      return numbers_keep_shapes(node_count);
    });
    if (!found) return false;
    nodes_.insert(nodes_.end(), matched.begin(), matched.end());
    for (std::size_t i = 0; i < lists.size(); ++i)
      lists[i].push_back(bound[names.lists[i].first].value_or(None()));
    frame_ = std::move(bound);
    return true;
  }

  bool bind_lists(const Collection& names, std::vector<Datum::List> lists, Then then) {
    for (std::size_t i = 0; i < lists.size(); ++i) {
      std::optional<Datum>& list = frame_[names.lists[i].second];
      if (list && equal(*list, lists[i], facts_) != true) return false;
      list = std::move(lists[i]);
    }
    return then();
  }

  bool restoring(Then attempt) {
    const Frame before = frame_;
    const std::size_t node_count = nodes_.size();
    const bool found = attempt();
    frame_ = before;
    nodes_.resize(node_count);
    return found;
  }

  /// `items` is a copy, since it may be in the frame, which is about to change.
  bool match(const Each& run, Datum items, Then then) {
    return items.list() && restoring([&] {
             std::vector<Datum::List> lists(run.names.lists.size());
             for (const Datum& item : *items.list()) {
               if (!collect(run.names, lists,
                            [&](Then fits) { return match(*run.item, item, fits); }))
                 return false;
             }
             return bind_lists(run.names, std::move(lists), then);
           });
  }

  bool fits_user(const Gathering& line, const Datum& user, Then then) {
    return match(line.search.pattern, user,
                 [&] { return (!line.guard || proves({&*line.guard, 1})) && then(); });
  }

  bool is_first_user(const Gathering& line) {
    for (const Slot slot : line.names.private_slots) frame_[slot].reset();
    const std::size_t node_count = nodes_.size();
    const auto fits = [&](const ir::Node& node) {
      return fits_user(line, first_output(node), [&] { return numbers_keep_shapes(node_count); });
    };
    const auto is_earlier = [&](const ir::Node& node) {
      return node.order < root_->order && !node.is_unused() && fits(node);
    };
    // A listener is to see the root fail where the users are gathered.
    return (listener_ || fits(*root_)) &&
           !any_candidate(line.search, frame_, *graph_, facts_, is_earlier, root_);
  }

  /// For each item, the first user that fits; or the item itself, if the pattern allows that.
  bool gather_for_items(const Gathering& line, Then then) {
    const Datum items = frame_[*line.items].value_or(None());
    return graph_ && items.list() && restoring([&] {
             Datum::List users;
             std::vector<Datum::List> lists(line.names.lists.size());
             for (const Datum& item : *items.list()) {
               frame_[line.search.anchors[0].slot] = item;
               Datum::List candidates;
               for (const ir::Node* node :
                    candidates_in_order(line.search, frame_, *graph_, facts_))
                 candidates.emplace_back(first_output(*node));
               candidates.push_back(item);
               const auto user = std::ranges::find_if(candidates, [&](const Datum& each) {
                 return collect(line.names, lists,
                                [&](Then fits) { return fits_user(line, each, fits); });
               });
               if (user == candidates.end()) return false;
               users.push_back(*user);
             }
             return bind_lists(line.names, std::move(lists),
                               [&] { return bind(line.result, std::move(users), then); });
           });
  }

  bool find(const Gathering& line, Then then) {
    if (line.items) return gather_for_items(line, then);
    // Only the first of the users that is used is the root, so that the others cost no walk over
    // them all.
    const bool has_root = line.is_root && root_;
    return graph_ && restoring([&] {
             if (has_root && !is_first_user(line)) return false;
             Datum::List users;
             std::vector<Datum::List> lists(line.names.lists.size());
             for (const ir::Node* node :
                  candidates_in_order(line.search, frame_, *graph_, facts_)) {
               if (collect(line.names, lists,
                           [&](Then fits) { return fits_user(line, first_output(*node), fits); }))
                 users.emplace_back(first_output(*node));
             }
             if (has_root && std::ranges::count(users, first_output(*root_), &Datum::value) == 0)
               return false;
             return bind_lists(line.names, std::move(lists),
                               [&] { return bind(line.result, std::move(users), then); });
           });
  }

  bool numbers_keep_shapes(std::size_t first_node) {
    return numbers_.empty() ||
           std::ranges::none_of(std::span(nodes_).subspan(first_node), [&](const ir::Node* node) {
             return may_widen(*node, numbers_, facts_);
           });
  }

  const ir::Graph* graph_;
  const ir::Node* root_ = nullptr;  ///< Of a rule's pattern.
  analysis::Facts& facts_;
  Budget& budget_;
  MatchListener* listener_;
  Frame frame_;
  std::vector<const ir::Node*> nodes_;
  std::vector<const ir::Value*> numbers_;  ///< The constants that matched as numbers.
};

const ir::Graph* graph_of(const Datum& datum) {
  return datum.value() ? datum.value()->graph : nullptr;
}

}  // namespace

bool find_match(const Program& program, const ir::Node& root, analysis::Facts& facts,
                absl::FunctionRef<bool(const Frame&)> accept, MatchListener* listener) {
  Budget budget = Budget::for_matching(program.is_builtin);
  try {
    return Matcher(root.graph, Frame(program.slot_count), facts, budget, listener)
        .run(program, root, accept);
  } catch (const PastLimit&) {
    if (!program.is_builtin) throw;
    return false;
  }
}

bool fits(const Pattern& pattern, const Datum& datum, Frame frame, analysis::Facts& facts,
          MatchListener* listener) {
  Budget budget = Budget::for_matching();
  return Matcher(graph_of(datum), std::move(frame), facts, budget, listener).run(pattern, datum);
}

bool fits(const Pattern& pattern, const Datum& datum, Frame frame, analysis::Facts& facts,
          Budget& budget) {
  return Matcher(graph_of(datum), std::move(frame), facts, budget, nullptr).run(pattern, datum);
}

}  // namespace regraft::matcher
