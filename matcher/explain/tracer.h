// Follows the matcher's backtracking, and remembers what stopped it where it had come furthest.
//
// The matcher only says which part it is at. A part that fits in some way is not to blame, whatever
// failed inside it on other ways; a part that fits in none is, unless one of its own parts is.
#pragma once

#include <absl/functional/function_ref.h>

#include <compare>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "graph/facts/facts.h"
#include "matcher/run/listener.h"

namespace regraft::matcher {

/// How far a match came. More is nearer to success.
struct Progress {
  /// What was being checked. From `Guards` on, the whole pattern fits.
  enum class Phase : std::uint8_t { Pattern, Guards, Numbers, Users, Done };

  Phase phase = Phase::Pattern;
  std::size_t nodes = 0, parts = 0;  ///< That fit, until all do.
  std::size_t conditions =
      0;  ///< That were proved before a guard failed; for a part, a tie-breaker.

  auto operator<=>(const Progress&) const = default;
};

/// A part of a pattern, and what it met.
struct Misfit {
  const code::Pattern* part;
  Datum datum;
  /// The nearest node around it, and that node's pattern.
  const ir::Node* node = nullptr;
  const code::NodePattern* owner = nullptr;
};

/// Where one way to match ended, and what it held by then.
struct Ending {
  /// Nothing if the whole pattern fits, or while no part has taken the blame.
  std::variant<std::monostate, Misfit, const code::Search*, const code::Gathering*,
               std::span<const code::Expr>>
      culprit;
  Progress progress;
  /// The uses of named patterns that lead to the culprit, and then the culprit.
  std::vector<code::Place> path;
  Frame frame;
  std::vector<const ir::Node*> nodes;
  const ir::Node* widened = nullptr;  ///< The node that failed in `Phase::Numbers`.
};

class Tracer final : public MatchListener {
 public:
  /// Nothing if there was no value to match.
  const std::optional<Ending>& nearest() const { return nearest_; }

  void follow(const Machine& machine, const Matched& matched) override;
  bool watch(const code::Pattern& part, View subject, Attempt attempt, Then then) override;
  bool watch(const code::Search& line, Attempt attempt, Then then) override;
  bool watch(const code::Gathering& line, Attempt attempt, Then then) override;
  void see_unproved(std::span<const code::Expr> guards) override;
  void see_whole() override;

 private:
  /// If the attempt fits in no way, `blame` makes an ending of the nearest one inside it.
  bool isolate(Attempt attempt, Then then, absl::FunctionRef<Ending(Ending)> blame);
  Progress progress() const { return {.nodes = matched_->nodes.size(), .parts = parts_}; }
  Ending ending_here(decltype(Ending::culprit) culprit, code::Place place) const;
  void note(Ending ending);

  const Machine* machine_ = nullptr;
  const Matched* matched_ = nullptr;
  std::size_t parts_ = 0;
  std::optional<Ending> nearest_;  ///< Inside the part that is being matched.
};

}  // namespace regraft::matcher
