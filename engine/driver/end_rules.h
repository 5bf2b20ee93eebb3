// Runs the rules that match or add an input or an output.
//
// Their results would match again, and each firing changes what the facts rest on. So they are on
// no worklist: each has one turn in a run, at the start of the first round in which it can fire.
#pragma once

#include <deque>
#include <string>

#include "engine/audit/timings.h"
#include "engine/edit/editor.h"
#include "engine/edit/end_edit.h"
#include "engine/load/target.h"

namespace regraft::engine {

class EndRules {
 public:
  EndRules(Editor& editor, Timings& timings) : editor_(editor), timings_(timings) {}

  /// Tries those of the stage's that have not had their turn, in their order.
  void take_turns(const Stage& stage);
  /// Comes after the last stage. The caller may count on an interface that the model has not got.
  void warn_of_failures();

 private:
  /// Of one row of a rule.
  struct Turn {
    const Rule* rule;
    const matcher::Code* program;
    bool has_fired = false;
    std::string failure{};  ///< A missing end or a refusal, in the latest try.
    ir::Values new_inputs{};
  };

  Turn& turn_of(const Rule& rule, const matcher::Code& program);
  void take(Turn& turn);
  /// `node` is the root, or null if that is an end.
  bool fire(Turn& turn, const ir::Node* node, const matcher::Frame& frame);
  void announce(const Rule& rule, const EndEdit::Changes& changes);

  Editor& editor_;
  Timings& timings_;
  std::deque<Turn> turns_;
};

}  // namespace regraft::engine
