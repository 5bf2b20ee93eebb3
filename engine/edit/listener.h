// How a run is followed. The audit, the checks on a run and `explain` are all listeners.
#pragma once

#include <string>

#include "engine/edit/commit.h"
#include "engine/edit/edit.h"
#include "engine/edit/requested_change.h"
#include "engine/edit/rule.h"
#include "regraft/error.h"

namespace regraft::engine {

class Editor;
struct Stage;

/// It must not change the model. It may throw, which ends the run.
class Listener {
 public:
  virtual ~Listener() = default;

  // From the driver.

  virtual void stage_begins(const Stage& /*stage*/, Editor& /*editor*/) {}
  /// The stage's rules for the node's op are about to be tried, in their order.
  virtual void visiting(const ir::Node& /*node*/, Editor& /*editor*/) {}
  /// A rule's program is about to be tried at this input or output.
  virtual void visiting_end(const ir::Value& /*end*/, const matcher::Code& /*program*/,
                            Editor& /*editor*/) {}

  // From the editor.

  /// False drops the edit as if it had not been tried: no listener hears of it.
  virtual bool permits(const Author& /*author*/, const Edit& /*edit*/) const { return true; }
  /// `node` is null if the edit is not about one node.
  virtual void refused(const Author& /*author*/, const Edit& /*edit*/, const ir::Node* /*node*/,
                       const Refusal& /*refusal*/) {}
  /// The first edit of a firing is about to be committed. The graph is still as its author saw it.
  virtual void firing_begins(const Author& /*author*/, const Edit& /*edit*/) {}
  /// The same for each of its edits.
  virtual void committing(const Author& /*author*/, const Edit& /*edit*/, const Plan& /*plan*/) {}
  virtual void fired(const Author& /*author*/, const Outcome& /*outcome*/, Editor& /*editor*/) {}

  // From passes, through the editor.

  virtual void warned(const Diagnostic& /*warning*/) {}
  virtual void interface_changed(const std::string& /*sentence*/) {}
  virtual void change_requested(const RequestedChange& /*change*/) {}
};

}  // namespace regraft::engine
