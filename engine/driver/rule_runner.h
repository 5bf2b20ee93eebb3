// Applies one stage's rules to a model.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/audit/timings.h"
#include "engine/driver/idle_nodes.h"
#include "engine/driver/worklist.h"
#include "engine/edit/editor.h"
#include "engine/edit/once.h"
#include "engine/edit/termination.h"
#include "engine/load/target.h"
#include "matcher/run/decision_tree.h"

namespace regraft::engine {

/// Keeps `Outcome::touched` of the latest firing, for the worklist.
struct TouchedNodes final : Listener {
  std::vector<const ir::Node*> nodes;

  void fired(const Author& /*author*/, const Outcome& outcome, Editor& /*editor*/) override {
    nodes = outcome.touched;
  }
};

/// What the stages of a run share.
struct RunState {
  Editor& editor;
  Timings& timings;
  /// Whether to make sure that each rule which is not tried at a node would not have matched.
  bool checks_invariants = false;
  TerminationCheck termination{editor.model()};
  OnceTracker once{};
  TouchedNodes touched{};
};

class RuleRunner {
 public:
  RuleRunner(const Stage& stage, RunState& run);

  /// Tries every node that a rule is for, and then whatever each firing touches. That finds nearly
  /// all that a firing makes possible; the next sweep finds the rest, such as a new sibling's
  /// effect on an earlier node.
  void sweep();

  /// Of all the sweeps so far.
  const Work& work() const { return work_; }

 private:
  /// The stage's programs for one op at one opset of the model, in their order.
  struct RulesOfOp {
    bool has_any = false;  ///< For any opset.
    std::vector<const Rule*> rules;
    std::vector<const matcher::Code*> programs;
    std::optional<matcher::DecisionTree> tree;
  };

  RulesOfOp& rules_for(const ir::Node& node);
  void push_users(const ir::Node& node, int reach);
  bool fire_at(const ir::Node& node, matcher::Machine& machine);
  bool may_fire(const Rule& rule, const ir::Node& node) const;
  void check_others(const ir::Node& node, const RulesOfOp& of_op,
                    std::span<const std::uint32_t> tried) const;

  const Stage& stage_;
  RunState& run_;
  Editor& editor_;
  absl::flat_hash_map<std::pair<const ir::Op*, std::int64_t>, RulesOfOp> by_op_;
  int reach_ = 0;
  Worklist worklist_;
  IdleNodes idle_;
  std::size_t generation_ = 0;  ///< Of the facts that `idle_` is about.
  Work work_;
};

}  // namespace regraft::engine
