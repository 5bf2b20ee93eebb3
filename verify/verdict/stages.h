// The parts of a verdict.
#pragma once

#include "verify/models/context.h"
#include "verify/runtimes/user_runtime.h"
#include "verify/verdict/verdict.h"

namespace regraft::verify {

/// In `of_models.cc`.
Comparison compare_outputs(Context& context, Subject original, Subject other);

/// In `of_rewrite.cc`.
Comparison compare_outputs_and_regions(Context& context, const Replay& run);

/// In `in_runtime.cc`. Adds to what the built-in runtime has found, unless that is a difference.
void judge_rewrite(Comparison& comparison, UserRuntime& runtime, const Replay& run);

}  // namespace regraft::verify
