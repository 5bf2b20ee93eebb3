// For whoever wants to see a run from the inside. Without one, a run pays nothing for this.
#pragma once

#include <string_view>

#include "engine/edit/commit.h"
#include "engine/edit/rule.h"
#include "graph/facts/facts.h"

namespace regraft::engine {

struct Stage;

/// It must not change the model.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void stage_begins(const Stage& stage, analysis::Facts& facts) = 0;
  /// The stage's rules for the node's op are about to be tried, in their order.
  virtual void rules_come_to(const ir::Node& node, analysis::Facts& facts) = 0;
  virtual void fired(const Author& author, const Outcome& outcome, analysis::Facts& facts) = 0;
  virtual void refused(const Author& author, std::string_view reason) = 0;
};

}  // namespace regraft::engine
