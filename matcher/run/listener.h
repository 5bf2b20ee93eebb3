// Lets `explain` follow the matcher's backtracking. An ordinary run has no listener.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <span>

#include "matcher/run/machine.h"

namespace regraft::matcher {

/// What a match has taken in so far, besides what its names bind.
struct Matched {
  absl::InlinedVector<const ir::Node*, 16> nodes;
  absl::InlinedVector<const ir::Value*, 4> numbers;  ///< The constants that matched as numbers.
};

class MatchListener {
 public:
  using Then = absl::FunctionRef<bool()>;
  /// Calls its continuation for each way in which a part fits, as the matcher's methods do.
  using Attempt = absl::FunctionRef<bool(Then)>;

  virtual ~MatchListener() = default;

  /// The matcher's state, which lasts as long as the match.
  virtual void follow(const Machine& machine, const Matched& matched) = 0;
  /// Each must return `attempt(then)`.
  virtual bool watch(const code::Pattern& part, View subject, Attempt attempt, Then then) = 0;
  virtual bool watch(const code::Search& line, Attempt attempt, Then then) = 0;
  virtual bool watch(const code::Gathering& line, Attempt attempt, Then then) = 0;
  virtual void see_unproved(std::span<const code::Expr> guards) = 0;
  /// Every part of the pattern fits; the checks of the match as a whole are still to come.
  virtual void see_whole() = 0;
};

}  // namespace regraft::matcher
