// One rule on one small graph.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/audit/audit.h"
#include "engine/edit/rule.h"
#include "graph/execute/runtime.h"
#include "verify/rules/sketch.h"

namespace regraft::verify {

using RuleRef = std::shared_ptr<const engine::Rule>;

/// Rewrites the model with nothing but this rule.
engine::Audit apply_alone(const RuleRef& rule, ir::Model& model);

/// While this lives the runtime stays set up, so that each child process need not see to that.
analysis::Session warm_runtime();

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

  /// As a child process reports it; never empty.
  std::string to_message() const { return static_cast<char>(kind) + reason; }
  static Finding from_message(const std::string& message) {
    return {static_cast<Kind>(message[0]), message.substr(1)};
  }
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
  analysis::Session warm_;
};

}  // namespace regraft::verify
