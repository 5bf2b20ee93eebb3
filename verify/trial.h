// One rule on one small graph.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/runtime.h"
#include "engine/audit.h"
#include "engine/rule.h"
#include "verify/sketch.h"

namespace regraft::verify {

using RuleRef = std::shared_ptr<const engine::Rule>;

/// Rewrites the model with nothing but this rule.
engine::Audit apply_alone(const RuleRef& rule, ir::Model& model);

struct Finding {
  enum class Kind : char {
    Void = 'v',       ///< The graph is not valid, does not run, or is too unstable to judge by.
    Idle = 'i',       ///< The rule does not fire.
    Unchecked = 'u',  ///< It fires, and the result is beyond the runtime.
    Right = 'r',
    Wrong = 'w',
  };
  Kind kind = Kind::Void;
  std::string reason;  ///< For `Unchecked` and `Wrong`.
};

class Referee {
 public:
  explicit Referee(RuleRef rule);

  /// Applies the rule, checks the result, and runs both at several sizes. A crash of the runtime
  /// ends only that.
  Finding judge(const Sketch& sketch) const { return judge({&sketch, 1})[0]; }
  /// The same for several, up to the first on which the rule is wrong, in fewer processes.
  std::vector<Finding> judge(std::span<const Sketch> sketches) const;

 private:
  RuleRef rule_;
  /// Keeps the runtime set up, so that each process that runs a case need not.
  analysis::Session warm_;
};

}  // namespace regraft::verify
