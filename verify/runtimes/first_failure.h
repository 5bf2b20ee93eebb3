// Runs a rewritten model in the user's runtime, and finds the firing after which that fails.
#pragma once

#include "engine/audit/audit.h"
#include "engine/load/target.h"
#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/runtimes/user_runtime.h"

namespace regraft::verify {

/// Adds to what the built-in runtime has found, unless that is a difference already. `result` is
/// what `target` made of the file at its `source`, in the run that `audit` records.
void judge_rewrite(Comparison& comparison, UserRuntime& runtime, const ir::Model& result,
                   const engine::Target& target, const RewriteOptions& rewrite_options,
                   const engine::Audit& audit, const CompareOptions& options);

}  // namespace regraft::verify
