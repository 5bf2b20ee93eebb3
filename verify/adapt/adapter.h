// Rewrites, asks, finds, understands and fixes, until the converter takes the whole model.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "regraft/adapt.h"
#include "verify/adapt/inquiry.h"
#include "verify/adapt/planner.h"

namespace regraft::adapt {

/// With the smallest model that shows it.
struct Obstacle {
  Adapted::Obstacle record;
  std::shared_ptr<Specimen> smallest;
};

class Adapter {
 public:
  /// `draft` is that of `base`. All references must outlive this.
  Adapter(const AdaptJob& job, const ir::Model& original, const engine::Target& base, Draft draft,
          std::vector<std::string> users_files);

  /// It may be called again after `ban`.
  Adapted::Outcome run();
  /// Switches off a rule that has turned out wrong. False if it is off already.
  bool ban(const std::string& id);

  const Draft& draft() const { return draft_; }
  const Converter& converter() const { return converter_; }
  const Rewriter& rewriter() const { return rewriter_; }

  // findings.cc

  std::vector<Adapted::Limit> limits() const;
  std::vector<std::string> fixes() const;
  /// Of a run that has not ended well.
  const std::vector<Obstacle>& obstacles() const { return obstacles_; }
  const std::vector<Adapted::Advice>& advice() const { return advice_; }

 private:
  Adapted::Outcome search();
  void rewrite();
  Answer ask_whole(Specimen& specimen);
  /// Each of these is false if it has nothing new to try.
  bool learn_from(const Answer& answer);
  bool learn_from_neighbours();
  bool try_harder();
  bool try_remedies(std::size_t refused_count, std::vector<Example>& doubts);
  bool settle_doubts(const std::vector<Example>& doubts);
  bool try_whole_remedies();

  void learn(const Finding& finding);
  void rule_out_useless_fixes(const Finding& finding);
  Planner planner_for(Draft draft);
  Draft without_own_lowerings(Draft draft) const;
  void adopt(Draft draft);
  Draft with_limits(Draft draft) const;
  void tell(const std::string& sentence) const;

  // findings.cc

  Nodes nodes_under(const Limit& limit) const;
  bool needs_fixed_sizes() const;
  /// For the model that has just been taken.
  void tidy();
  void list_obstacles(const Answer& answer);
  void advise(const std::vector<Nodes>& groups);

  const AdaptJob& job_;
  verify::Context context_;
  Rewriter rewriter_;
  Converter converter_;
  Evidence evidence_;
  Inquiry inquiry_{converter_, evidence_, context_};
  const Draft first_draft_;
  Draft draft_;
  std::vector<std::string> users_files_;

  std::vector<Tensors> runs_;
  std::size_t failing_run_ = 0;
  Result result_;
  bool knows_versions_ = false, has_banned_ = false;
  std::set<std::string> hopeless_;             ///< Kinds for which no lowering was found.
  std::set<std::set<std::string>> exhausted_;  ///< Sets of such kinds, for which all was tried.
  std::optional<Finding> unexplained_;         ///< Nodes that fail, and that no pattern describes.

  std::vector<Obstacle> obstacles_;
  std::vector<Adapted::Advice> advice_;
};

/// What the draft does that `earlier` does not, each in a few words.
std::vector<std::string> changes_between(const Draft& earlier, const Draft& draft);

}  // namespace regraft::adapt
