// Runs a sketch beside what a rule has made of it.
#pragma once

#include <string>
#include <vector>

#include "graph/execute/worker.h"
#include "verify/models/meanings.h"
#include "verify/rules/errors.h"
#include "verify/rules/finding.h"
#include "verify/rules/inputs.h"

namespace regraft::verify {

struct Rewritten {
  const Sketch& sketch;
  ir::Model original;
  const ir::Model& result;
  std::string mistake;  ///< How the firing went wrong, if it did. There is no result then.
};

/// A difference counts only if the original is valid at those sizes, and unless the rule is exact,
/// only if it comes again with other draws of the same kind. That the original is sensitive to its
/// inputs excuses only a rounding rule, on a graph with a normalization. Throws `Aborted` if the
/// result takes the worker down.
Finding run_both(const Rewritten& rewritten, std::vector<Stimulus> stimuli, Allowance allowance,
                 analysis::Worker& worker, Dice& dice);

}  // namespace regraft::verify
