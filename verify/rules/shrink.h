// From a graph on which a rule is wrong to a small one on which it still is.
#pragma once

#include "verify/rules/sketch.h"
#include "verify/rules/trial.h"

namespace regraft::verify {

struct Counterexample {
  Sketch sketch;
  std::string reason;
};

/// Takes any simplification that keeps the rule wrong, until none does or a bound on the work is
/// reached.
Counterexample shrink(Counterexample found, const Referee& referee);

}  // namespace regraft::verify
