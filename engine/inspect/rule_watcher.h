// Follows one rule through a run, and keeps for each node how near the rule came to firing there.
//
// It looks when the rule does, and also when each stage begins. That is how it knows of a match
// that something else spoiled before the rule had its turn.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/edit/listener.h"
#include "engine/inspect/misses.h"
#include "engine/load/target.h"

namespace regraft::engine {

class RuleWatcher final : public Listener {
 public:
  /// The story of one root. A node that takes over the root's result carries it on.
  struct Site {
    /// Each outranks those before it.
    enum class State : std::uint8_t {
      Unmet,    ///< It did not match, and the rule never came to it.
      Missed,   ///< It did not match when the rule came to it.
      Fits,     ///< It matched when it was last seen.
      Spoiled,  ///< It matched, until another firing.
      Refused,
      Fired,  ///< Here, or at a match that took this node in.
    };

    State state = State::Unmet;
    RankedMiss miss;
    std::string fate;  ///< What removed a root that is `Unmet`, if anything did.

    // As they were when it last matched.
    const ir::Node* node = nullptr;
    bool is_unused = false;
    std::int64_t opset = 0;

    bool is_another_end = false;  ///< An input or output that the pattern does not name.
    bool is_named = false;        ///< Whether `at` names the root.
    bool has_named_part = false;  ///< Whether `at` names a node that was matched from here.
  };

  /// `at` is the name of a node or of an output, or empty.
  RuleWatcher(const ir::Model& model, const Target& target, const Rule& rule, std::string at);

  void stage_begins(const Stage& stage, Editor& editor) override;
  void visiting(const ir::Node& node, Editor& editor) override;
  void visiting_end(const ir::Value& end, const matcher::Code& program, Editor& editor) override;
  void fired(const Author& author, const Outcome& outcome, Editor& editor) override;
  void refused(const Author& author, const Edit& edit, const ir::Node* node,
               const Refusal& refusal) override;

  /// Takes a last look at the model, once the run has ended.
  void finish();

  const std::deque<Site>& sites() const { return sites_; }
  std::size_t firing_count() const { return firing_count_; }
  bool has_run() const { return has_run_; }
  /// With `at`: the first node that it named, and every name that it could have been.
  const std::optional<Root>& named() const { return named_; }
  const std::set<std::string>& names() const { return names_; }

 private:
  bool may_yet_fire() const { return is_in_stage_ || stages_left_ > 0; }
  void learn_names(const ir::Node& node);
  bool is_named(const ir::Node& node) const;
  Site& site_of(const ir::Node& node);
  void survey(analysis::Facts& facts);
  void look_at(const ir::Node& node, bool is_rules_turn, analysis::Facts& facts);
  void check_spoiled(const ir::Node& changed, const Author& author, analysis::Facts& facts);

  const ir::Model& model_;
  const Rule& rule_;
  std::string at_;
  std::size_t stages_left_;  ///< That have the rule, and have not begun.
  bool has_run_ = false, is_in_stage_ = false;
  bool is_opset_requested_ = false;
  std::size_t step_ = 0, firing_count_ = 0;

  std::deque<Site> sites_;
  Site* current_ = nullptr;  ///< Where the rule is being tried.
  absl::flat_hash_map<const ir::Node*, Site*> by_node_;
  absl::flat_hash_map<std::pair<const ir::Graph*, std::string>, Site*> by_result_;
  /// For each node of a match, the sites that it may spoil by changing.
  absl::flat_hash_map<const ir::Node*, std::vector<Site*>> dependents_;
  std::optional<Root> named_;
  std::set<std::string> names_;
};

}  // namespace regraft::engine
