// One rule on one small graph.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "engine/audit/audit.h"
#include "engine/edit/rule.h"
#include "engine/load/target.h"
#include "graph/execute/worker.h"
#include "verify/rules/finding.h"
#include "verify/rules/mentions.h"
#include "verify/rules/sketch.h"
#include "verify/runtimes/user_runtime.h"

namespace regraft::verify {

using RuleRef = std::shared_ptr<const engine::Rule>;
using WorkerRef = std::shared_ptr<analysis::Worker>;

/// A target with nothing but this rule.
engine::Target alone(const RuleRef& rule);

/// Rewrites a test's graph. Throws `Error` if that would never end.
engine::Audit rewrite_example(const engine::Target& target, ir::Model& model,
                              const WorkerRef& worker,
                              std::optional<std::size_t> stop_after = std::nullopt);

class Referee {
 public:
  /// Results are run in the user's `runtime` too, if there is one.
  Referee(RuleRef rule, WorkerRef worker, UserRuntime* runtime = nullptr)
      : rule_(std::move(rule)),
        worker_(std::move(worker)),
        runtime_(runtime),
        mentions_(mentions_of(*rule_)) {}

  /// Applies the rule, checks the result, and runs both with several sizes and kinds of values.
  /// The seed chooses those, and 0 chooses many more than any other. The result of a rule at the
  /// ends is only checked.
  Finding judge(const Sketch& sketch, std::uint64_t seed = 0) const;

  const engine::Rule& rule() const { return *rule_; }
  const Mentions& mentions() const { return mentions_; }

 private:
  Finding try_rule(const Sketch& sketch, std::uint64_t seed) const;

  RuleRef rule_;
  WorkerRef worker_;
  UserRuntime* runtime_;
  Mentions mentions_;
};

}  // namespace regraft::verify
