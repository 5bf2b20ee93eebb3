// Matches the lines that are found through users, and the patterns that are matched many times.

#include <algorithm>
#include <optional>
#include <utility>

#include "matcher/builtins/operators.h"
#include "matcher/run/evaluate.h"
#include "matcher/run/matcher.h"
#include "matcher/run/neighbours.h"
#include "matcher/run/node_parts.h"

namespace regraft::matcher {

/// Gathers the lists of a collection. What it has taken stays matched until it ends.
class Matcher::Collector {
 public:
  Collector(Matcher& matcher, const code::Collection& names)
      : matcher_(matcher),
        machine_(matcher.machine_),
        checkpoint_(machine_),
        node_count_(matcher.matched_.nodes.size()),
        number_count_(matcher.matched_.numbers.size()),
        names_(names),
        lists_(names.lists.size) {}
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector() {
    matcher_.matched_.nodes.resize(node_count_);
    matcher_.matched_.numbers.resize(number_count_);
  }

  void unbind_private_names() {
    for (const Slot slot : machine_.code()[names_.private_slots]) {
      if (machine_[slot].is_bound()) machine_.bind(slot, View::unbound());
    }
  }

  /// Gives each list one more item, from the first way in which `fit` calls its continuation.
  bool collect(absl::FunctionRef<bool(Then)> fit) {
    unbind_private_names();
    auto& nodes = matcher_.matched_.nodes;
    auto& numbers = matcher_.matched_.numbers;
    const std::size_t first_node = nodes.size(), first_number = numbers.size();
    const std::size_t first_binding = machine_.trail().size();
    // Copies, since what a view refers to goes when `fit` returns.
    std::vector<std::pair<Slot, std::optional<Datum>>> bound;
    Matched matched;
    const bool found = fit([&] {
      if (!matcher_.numbers_keep_shapes(first_node)) return false;
      for (const auto& [slot, earlier] : machine_.trail().subspan(first_binding)) {
        const View value = machine_[slot];
        bound.emplace_back(slot, value.is_bound() ? std::optional(to_datum(value)) : std::nullopt);
      }
      matched.nodes.assign(nodes.begin() + first_node, nodes.end());
      matched.numbers.assign(numbers.begin() + first_number, numbers.end());
      return true;
    });
    if (!found) return false;
    nodes.insert(nodes.end(), matched.nodes.begin(), matched.nodes.end());
    numbers.insert(numbers.end(), matched.numbers.begin(), matched.numbers.end());
    for (const auto& [slot, value] : bound)
      machine_.bind(slot, value ? machine_.arena.view_of(*value) : View::unbound());
    for (std::size_t i = 0; i < lists_.size(); ++i)
      lists_[i].push_back(machine_.or_none(machine_.code()[names_.lists][i].item));
    return true;
  }

  bool bind_lists() {
    for (std::size_t i = 0; i < lists_.size(); ++i) {
      const Slot slot = machine_.code()[names_.lists][i].list;
      const View list(lists_[i]);
      if (machine_[slot].is_bound() && equal(machine_[slot], list, machine_.facts) != true)
        return false;
      machine_.bind(slot, list);
    }
    return true;
  }

 private:
  Matcher& matcher_;
  Machine& machine_;
  Machine::Checkpoint checkpoint_;
  std::size_t node_count_, number_count_;
  const code::Collection& names_;
  std::vector<Views> lists_;
};

bool Matcher::match_block(const code::Block& block, View subject, Then then) {
  return match(block.root, subject, [&] { return match_later_lines(block, 0, then); });
}

bool Matcher::match_later_lines(const code::Block& block, std::size_t line, Then then) {
  const auto others = [&] { return match_later_lines(block, line + 1, then); };
  const auto match_line = [&](const auto& each) {
    const auto attempt = [&](Then rest) { return graph_ && find(each, rest); };
    return listener_ ? listener_->watch(each, attempt, others) : attempt(others);
  };
  if (line < block.searches.size) return match_line(code_[block.searches][line]);
  const std::size_t gathering = line - block.searches.size;
  if (gathering < block.gatherings.size) return match_line(code_[block.gatherings][gathering]);
  if (proves(code_[block.guards], machine_)) return then();
  if (listener_) listener_->see_unproved(code_[block.guards]);
  return false;
}

bool Matcher::find(const code::Search& line, Then then) {
  if (line.anchors.empty()) return find_among_ends(line, then);
  return std::ranges::any_of(candidates_in_order(line, machine_, *graph_),
                             [&](const ir::Node* node) {
                               return std::ranges::count(matched_.nodes, node) == 0 &&
                                      match(line.pattern, first_output(*node), then);
                             });
}

bool Matcher::match_each(const Pattern& run, View items, Then then) {
  if (!items.is_list()) return false;
  Collector collector(*this, code_.detail<code::Collection>(run));
  const auto collect = [&](View item) {
    return collector.collect([&](Then fits) { return match(code_[run.parts][0], item, fits); });
  };
  return std::ranges::all_of(items.items(), collect) && collector.bind_lists() && then();
}

bool Matcher::fits_user(const code::Gathering& line, View user, Then then) {
  return match(line.search.pattern, user,
               [&] { return proves(code_[line.guard], machine_) && then(); });
}

bool Matcher::is_first_user(const code::Gathering& line) {
  const std::size_t node_count = matched_.nodes.size();
  const auto fits = [&](const ir::Node& node) {
    return fits_user(line, first_output(node), [&] { return numbers_keep_shapes(node_count); });
  };
  const auto is_earlier = [&](const ir::Node& node) {
    return node.order < root_->order && !node.is_unused() && fits(node);
  };
  // A listener is to see the root fail where the users are gathered.
  return (listener_ || fits(*root_)) &&
         !any_candidate(line.search, machine_, *graph_, is_earlier, root_);
}

/// For each item, the first user that fits; or the item itself, if the pattern allows that.
bool Matcher::gather_for_items(const code::Gathering& line, Then then) {
  const View items = machine_[line.items];
  if (!items.is_list()) return false;
  Collector collector(*this, line.names);
  Views users;
  for (const View item : items.items()) {
    machine_.bind(code_[line.search.anchors][0].slot, item);
    Views candidates;
    for (const ir::Node* node : candidates_in_order(line.search, machine_, *graph_))
      candidates.emplace_back(first_output(*node));
    candidates.push_back(item);
    const auto* user = std::ranges::find_if(candidates, [&](View each) {
      return collector.collect([&](Then fits) { return fits_user(line, each, fits); });
    });
    if (user == candidates.end()) return false;
    users.push_back(*user);
  }
  return collector.bind_lists() && bind(line.result, View(users), then);
}

bool Matcher::find(const code::Gathering& line, Then then) {
  if (line.items != code::kNoSlot) return gather_for_items(line, then);
  Collector collector(*this, line.names);
  // Only the first of the users that is used is the root, so that the others cost no walk over them
  // all.
  const bool has_root = line.is_root && root_;
  collector.unbind_private_names();
  if (has_root && !is_first_user(line)) return false;
  Views users;
  for (const ir::Node* node : candidates_in_order(line.search, machine_, *graph_)) {
    const View user = first_output(*node);
    if (collector.collect([&](Then fits) { return fits_user(line, user, fits); }))
      users.push_back(user);
  }
  if (has_root && std::ranges::count(users, first_output(*root_), &View::value) == 0) return false;
  return collector.bind_lists() && bind(line.result, View(users), then);
}

}  // namespace regraft::matcher
