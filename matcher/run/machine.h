// The state in which code runs: its slots, its memory and its budget. The matcher and the
// interpreter share one, and it serves one rule after another, so that an attempt allocates
// nothing.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/facts/facts.h"
#include "matcher/builtins/budget.h"
#include "matcher/builtins/view.h"
#include "matcher/lower/code.h"

namespace regraft::matcher {

/// How much matching there has been. It is the same on every computer.
struct MatchCounts {
  std::size_t questions = 0;  ///< That decision trees asked.
  std::size_t attempts = 0;   ///< Of one rule at one node.
};

class Machine {
 public:
  /// When it ends, the slots and the arena are as they were when it began.
  class Checkpoint {
   public:
    explicit Checkpoint(Machine& machine)
        : machine_(machine), trail_(machine.trail_.size()), mark_(machine.arena.mark()) {}
    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;
    ~Checkpoint() {
      while (machine_.trail_.size() > trail_) machine_.unbind_last();
      machine_.arena.rewind(mark_);
    }

   private:
    Machine& machine_;
    std::size_t trail_;
    Arena::Mark mark_;
  };

  explicit Machine(analysis::Facts& facts) : facts(facts) {}
  /// With the names of a match of `code` bound.
  Machine(analysis::Facts& facts, const Code& code, const Frame& frame);

  analysis::Facts& facts;
  Arena arena;
  Budget budget;
  std::vector<View> stack;  ///< The items of the lists and the calls that are being put together.
  MatchCounts counts;

  /// No slot may be bound. The code must last for as long as `read_operand` remembers.
  void load(const Code& code) {
    code_ = &code;
    if (slots_.size() < code->slot_count) slots_.resize(code->slot_count, View::unbound());
    stack.clear();
  }
  const Code& code() const { return *code_; }

  /// Throws `PastLimit` at `place` if the budget does not have that many left. A place that is in
  /// no text leaves that to the next one.
  void spend(std::size_t steps, const code::Place& place) {
    budget.spend(steps);
    if (budget.is_overdrawn() && place.snippet != 0) budget.fail(code_->span(place));
  }

  View operator[](Slot slot) const { return slots_[slot]; }
  /// What a name reads as.
  View or_none(Slot slot) const { return slots_[slot].is_bound() ? slots_[slot] : None(); }
  void bind(Slot slot, View value) {
    trail_.emplace_back(slot, std::exchange(slots_[slot], value));
  }
  void unbind_last() {
    slots_[trail_.back().first] = trail_.back().second;
    trail_.pop_back();
  }
  /// For a name that may take many values in turn, with no checkpoint between them.
  void assign(Slot slot, View value) {
    if (!slots_[slot].is_bound()) return bind(slot, value);
    slots_[slot] = value;
  }
  /// Each slot that has been bound, with what it held before, the latest last.
  std::span<const std::pair<Slot, View>> trail() const { return trail_; }
  Frame frame() const;

  /// The value of a pattern's literal.
  View literal(const code::Expr& expr);

  /// As `ops::read_operand`. Several rules read the same operands, so it remembers them.
  std::optional<View> read_operand(const ir::Node& node, std::string_view keyword);

  /// Forgets the operands, and what was seen. It must follow any change of the graph or its facts.
  void begin_visit();
  /// Notes that a match depends on a value of the graph, or on those in a list.
  void see(View view) {
    if (view.value() && seen_.size() <= kMostSeen) seen_.push_back(view.value());
    if (view.is_list()) see_items(view);
  }
  /// Notes that it may depend on anything.
  void see_all() { seen_.resize(kMostSeen + 1); }
  /// All that matching has depended on in this visit; nothing if that is much, or is not known.
  std::optional<std::span<const ir::Value* const>> seen();

 private:
  static constexpr std::size_t kMostSeen = 256;

  void see_items(View list);

  const Code* code_ = nullptr;
  std::vector<View> slots_;
  std::vector<std::pair<Slot, View>> trail_;
  absl::flat_hash_map<std::pair<const ir::Node*, std::string_view>, std::optional<View>> operands_;
  std::vector<const ir::Value*> seen_;
  Arena operand_arena_;
  Arena::Mark no_operands_ = operand_arena_.mark();
};

}  // namespace regraft::matcher
