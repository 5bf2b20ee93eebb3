// Runs a trace on one sample after another, and keeps what that shows of each region.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "verify/inputs/feeder.h"
#include "verify/models/context.h"
#include "verify/models/tolerance.h"
#include "verify/regions/fragment.h"
#include "verify/regions/schedule.h"

namespace regraft::verify {

class Interpreter {
 public:
  /// The best that any sample has done.
  enum class Reach : std::uint8_t {
    NotEntered,  ///< Its graph never ran.
    NotRun,      ///< The runtime cannot run its nodes by themselves.
    Blank,       ///< It gave only empty tensors, or NaN.
    Compared,
  };

  struct Finding {
    Reach reach = Reach::NotEntered;
    /// `'t' is 3 instead of 2 at [0], with N=2`; empty if the two sides always agreed.
    std::string difference;
    /// Why its new nodes failed in the latest sample, if they did.
    std::string failure;
  };

  using ToleranceOf = std::function<Tolerance(const engine::Author&)>;

  /// `context` and `trace` must outlive this. `with_branches` is as for `schedule`.
  Interpreter(Context& context, const Trace& trace, ToleranceOf tolerance_of,
              bool with_branches = false);

  /// With `selects_some`, a selection of nothing becomes one of every other element. That reaches
  /// what a model does to rare values. The original has no such run, so only agreement counts.
  void run(const Feeding& feeding, bool selects_some = false);
  /// After the worker has been stopped.
  void forget_sessions() { sessions_.clear(); }

  /// For each of the trace's regions.
  std::span<const Finding> findings() const { return findings_; }
  /// Whether the scope is known not to have run: its node has, and did not enter it.
  bool was_passed_over(std::size_t scope) const {
    return is_offered_[scope] && !is_entered_[scope];
  }

 private:
  void run_scope(std::size_t scope, std::span<const ir::Attribute> call);
  void compute(const Step& step, std::span<const ir::Attribute> call);
  void enter(const Trace::Enter& enter, std::span<const ir::Attribute> call);
  bool has_untaken_branch(std::size_t scope) const;
  void check(const Trace::Check& check);
  void update_reach();

  Context& context_;
  const Trace& trace_;
  ToleranceOf tolerance_of_;
  std::vector<std::vector<Step>> steps_;
  absl::flat_hash_map<std::string, std::unique_ptr<analysis::Session>>
      sessions_;  ///< By their bytes.

  const Feeding* feeding_ = nullptr;
  bool selects_some_ = false;
  SlotValues values_;
  std::vector<bool> is_offered_, is_entered_;

  struct CheckState {
    Reach reach = Reach::NotRun;
    double scale = 0;
    bool has_disagreed = false;  ///< Where some were selected by force.
  };
  absl::flat_hash_map<const Trace::Check*, CheckState> checks_;
  std::vector<Finding> findings_;
};

}  // namespace regraft::verify
