// What the built-in runtime gives, for the user's runtime to be measured against.
#pragma once

#include <string>
#include <vector>

#include "graph/ir/model.h"
#include "verify/models/context.h"
#include "verify/runtimes/user_runtime.h"

namespace regraft::verify {

struct ExpectedRuns {
  std::vector<ExpectedRun> runs;
  std::string obstacle;  ///< Why there are none.
};

/// Only the required ones, since each starts a process.
ExpectedRuns expected_runs(Context& context, const ir::Model& original);

/// The run, with the outputs that the built-in runtime gets of this model, if it can run it.
ExpectedRun with_own_outputs(ExpectedRun run, const ir::Model& model, Context& context);

/// Whether the built-in runtime has no kernel for one of the model's nodes.
bool lacks_builtin_kernel(const ir::Model& model, Context& context);

}  // namespace regraft::verify
