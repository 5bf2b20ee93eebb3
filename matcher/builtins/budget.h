// Bounds on the work that a rule may cause. They count steps, not time, so they are the same on
// every machine.
#pragma once

#include <cstddef>
#include <utility>

#include "matcher/syntax/datum.h"
#include "matcher/syntax/source.h"

namespace regraft::matcher {

/// For evaluating the guards of one match, or one rewrite. It bounds memory too.
constexpr std::size_t kMostSteps = 20'000'000;
/// For trying one rule at one node: every way in which its pattern fits, with the guards of each.
constexpr std::size_t kMostMatchSteps = 50'000'000;

/// A rule has passed a limit on its work. That is a mistake for its author to fix, but a built-in
/// rule only does not fire: the user has done nothing wrong.
struct PastLimit : Error {
  explicit PastLimit(Diagnostic diagnostic) : Error({std::move(diagnostic)}) {}
};

class Budget {
 public:
  static Budget for_evaluating() { return {kMostSteps, "evaluate"}; }
  static Budget for_matching(bool is_builtin = false) {
    return {kMostMatchSteps, "match at one node", is_builtin};
  }

  /// A built-in rule misses a match at a node with many operands rather than take quadratic time.
  bool is_builtin() const { return is_builtin_; }
  std::size_t spent() const { return spent_; }

  /// Throws `PastLimit` at `place` if the budget does not have that many left. A place that is in
  /// no text leaves that to the next one.
  void spend(std::size_t steps, const Span& place) {
    spent_ += steps;
    if (spent_ > most_ && place.snippet) fail(place);
  }

 private:
  Budget(std::size_t most, const char* work, bool is_builtin = false)
      : most_(most), work_(work), is_builtin_(is_builtin) {}
  [[noreturn]] void fail(const Span& place) const;

  std::size_t most_;
  const char* work_;
  bool is_builtin_;
  std::size_t spent_ = 0;
};

/// A step for each item, however deep, and for each item's worth of text. Lists share their parts,
/// so one that was quick to make may be vast: the count ends soon after it passes every budget.
std::size_t steps_to_make(const Datum& datum);

/// Looking at items is cheaper than making them.
constexpr std::size_t kItemsReadInAStep = 4;
inline std::size_t steps_to_read(const Datum& datum) {
  return steps_to_make(datum) / kItemsReadInAStep;
}

}  // namespace regraft::matcher
