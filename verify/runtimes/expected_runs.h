// What the built-in runtime gives, for the user's runtime to be measured against.
#pragma once

#include <string>
#include <vector>

#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/runtimes/user_runtime.h"

namespace regraft::verify {

struct ExpectedRuns {
  std::vector<ExpectedRun> runs;
  std::string obstacle;  ///< Why there are none.
};

/// A few, since each starts a process. They have only what a runner can be given.
ExpectedRuns expected_runs(const ir::Model& original, const CompareOptions& options);

/// The run, with the outputs that the built-in runtime gets of this model, if it can run it.
ExpectedRun with_own_outputs(ExpectedRun run, const ir::Model& model,
                             const CompareOptions& options);

/// Another runtime has other kernels, so nothing is exact there.
Tolerance tolerance_elsewhere(Fidelity fidelity, const CompareOptions& options);

bool is_refused_by_builtin_runtime(const ir::Model& model, const CompareOptions& options);

}  // namespace regraft::verify
