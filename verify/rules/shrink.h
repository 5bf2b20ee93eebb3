// From a graph on which a rule is wrong to a small one on which it still is.
#pragma once

#include <cstdint>
#include <string>

#include "verify/rules/sketch.h"
#include "verify/rules/trial.h"

namespace regraft::verify {

struct Counterexample {
  Sketch sketch;
  std::string reason;
  std::uint64_t seed = 0;  ///< With which the referee finds it.
};

/// Takes any simplification that keeps the rule wrong, until none does or a bound on the work is
/// reached.
Counterexample shrink(Counterexample found, const Referee& referee);

}  // namespace regraft::verify
