// Chooses the lowerings that leave the fewest nodes beyond the known limits. It makes no call:
// what a rule removes and what it needs shows when it is run.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "verify/adapt/evidence.h"
#include "verify/adapt/rewriter.h"

namespace regraft::adapt {

using NodesByKind = std::map<std::string, Nodes>;

NodesByKind by_kind(const Nodes& nodes, Specimen& specimen);

class Planner {
 public:
  /// It starts with the draft's lowerings. `users_files` have further rules, which it prefers.
  Planner(Rewriter& rewriter, const Evidence& evidence, Draft draft,
          const std::vector<std::string>& users_files);

  /// Looks for lowerings for the refused nodes, except those of the kinds in `hopeless`.
  void run(const std::set<std::string>& hopeless = {});

  /// What its lowerings make of a part of the model.
  Result lower(Specimen& part) const;

  const Draft& draft() const { return draft_; }
  std::size_t refused_count() const { return current_.refused_count; }
  const NodesByKind& refused() const { return current_.refused; }
  /// Where it has found none, or only a chain: what the nearest attempts have made, which a limit
  /// covers. That limit may be too wide.
  const std::vector<Example>& doubts() const { return doubts_; }
  /// The same of its present result: a refused node of each kind that `earlier` lacks.
  std::optional<Example> new_since(const NodesByKind& earlier) const {
    return doubt_of(current_, earlier);
  }

 private:
  using Rules = std::vector<std::shared_ptr<const engine::Rule>>;

  struct Trial {
    Rules rules;
    Result result;
    NodesByKind refused;
    std::size_t refused_count = 0;
  };
  struct Step;

  std::optional<Example> doubt_of(const Trial& trial, const NodesByKind& earlier) const;
  engine::Target target_with(Rules rules) const;
  Trial attempt(Rules rules) const;
  Rules rules_near(const Trial& trial, const NodesByKind& nodes) const;
  std::optional<Step> extend(const Step& step, const std::shared_ptr<const engine::Rule>& rule,
                             const std::string& op) const;
  /// Whether it has found a chain that removes refused nodes of the op, and leaves no new kind.
  bool remove(const std::string& op);
  void adopt(Trial trial, const std::string& op);

  Rewriter& rewriter_;
  const Evidence& evidence_;
  Draft draft_;
  const std::vector<std::string>& users_files_;
  const ir::Model& start_;
  engine::Target target_;  ///< From the stage of the lowerings on.
  Rules library_;
  Trial current_;
  std::vector<Example> doubts_;
};

}  // namespace regraft::adapt
