// Bounds on the work that a rule may cause. They count steps, not time, so they are the same on
// every machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "matcher/builtins/view.h"
#include "matcher/syntax/source.h"

namespace regraft::matcher {

/// A rule has passed a limit on its work. That is a mistake for its author to fix, but a built-in
/// rule only does not fire: the user has done nothing wrong.
struct PastLimit : Error {
  explicit PastLimit(Diagnostic diagnostic) : Error({std::move(diagnostic)}) {}
};

struct StepLimit {
  std::size_t most;
  const char* work;  ///< To follow "steps to".
};

/// For the guards of one match, or for one rewrite. It bounds memory too.
constexpr StepLimit kEvaluating{20'000'000, "evaluate"};
/// For trying one rule at one node: every way in which its pattern fits, with the guards of each.
constexpr StepLimit kMatching{50'000'000, "match at one node"};

class Budget {
 public:
  /// Puts what is spent while it lives under one more limit.
  class Limited {
   public:
    Limited(Budget& budget, const StepLimit& limit)
        : budget_(budget), outer_end_(budget.end_), outer_(budget.tightest_) {
      if (budget.spent_ + limit.most >= budget.end_) return;
      budget.end_ = budget.spent_ + limit.most;
      budget.tightest_ = &limit;
    }
    Limited(const Limited&) = delete;
    Limited& operator=(const Limited&) = delete;
    ~Limited() {
      budget_.end_ = outer_end_;
      budget_.tightest_ = outer_;
    }

   private:
    Budget& budget_;
    std::size_t outer_end_;
    const StepLimit* outer_;
  };

  std::size_t spent() const { return spent_; }
  void spend(std::size_t steps) { spent_ += steps; }
  bool is_overdrawn() const { return spent_ > end_; }
  /// Throws `PastLimit`.
  [[noreturn]] void fail(const Span& place) const;

 private:
  std::size_t spent_ = 0, end_ = SIZE_MAX;
  const StepLimit* tightest_ = nullptr;
};

std::size_t steps_of_nested(View view);

/// A step for each item, however deep, and for each item's worth of text. Lists share their parts,
/// so one that was quick to make may be vast: the count ends soon after it passes every limit.
inline std::size_t steps_to_make(View view) {
  if (!view.is_list() && !view.is_text()) return 0;
  return view.is_flat_list() ? view.items().size() : steps_of_nested(view);
}

/// Looking at items is cheaper than making them.
constexpr std::size_t kItemsReadInAStep = 4;
inline std::size_t steps_to_read(View view) { return steps_to_make(view) / kItemsReadInAStep; }

}  // namespace regraft::matcher
