// One rule on one small graph.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "engine/audit/audit.h"
#include "engine/edit/rule.h"
#include "graph/execute/worker.h"
#include "verify/rules/sketch.h"

namespace regraft::verify {

using RuleRef = std::shared_ptr<const engine::Rule>;
using WorkerRef = std::shared_ptr<analysis::Worker>;

/// Rewrites the model with nothing but this rule.
engine::Audit apply_alone(const RuleRef& rule, ir::Model& model, const WorkerRef& worker);

struct Finding {
  enum class Kind : std::uint8_t {
    Void,       ///< The graph is not valid, does not run, or is too unstable to judge by.
    Idle,       ///< The rule does not fire.
    Unchecked,  ///< It fires, and the runtime cannot run the result.
    Right,
    Wrong,
  };
  Kind kind = Kind::Void;
  std::string reason;  ///< For `Unchecked` and `Wrong`.
};

class Referee {
 public:
  Referee(RuleRef rule, WorkerRef worker) : rule_(std::move(rule)), worker_(std::move(worker)) {}

  /// Applies the rule, checks the result, and runs both at several sizes.
  Finding judge(const Sketch& sketch) const;

 private:
  RuleRef rule_;
  WorkerRef worker_;
};

}  // namespace regraft::verify
