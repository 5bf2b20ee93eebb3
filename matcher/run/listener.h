// Lets `explain` follow the matcher's backtracking. An ordinary run has no listener.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "matcher/compile/program.h"

namespace regraft::matcher {

class MatchListener {
 public:
  using Then = absl::FunctionRef<bool()>;
  /// Calls its continuation for each way in which a part fits, as the matcher's methods do.
  using Attempt = absl::FunctionRef<bool(Then)>;

  virtual ~MatchListener() = default;

  /// The matcher's state, which lasts as long as the match.
  virtual void follow(const Frame& frame, const std::vector<const ir::Node*>& nodes,
                      const std::vector<const ir::Value*>& numbers) = 0;
  /// Each must return `attempt(then)`.
  virtual bool watch(const Pattern& part, Datum datum, Attempt attempt, Then then) = 0;
  virtual bool watch(const Search& line, Attempt attempt, Then then) = 0;
  virtual bool watch(const Gathering& line, Attempt attempt, Then then) = 0;
  virtual void see_unproved(std::span<const Expr> guards) = 0;
  /// Every part of the pattern fits; the checks of the match as a whole are still to come.
  virtual void see_whole(const Program& program, const ir::Node& root) = 0;
};

}  // namespace regraft::matcher
