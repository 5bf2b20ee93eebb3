// What the user's runtime makes of one rule's result.
#pragma once

#include "graph/ir/model.h"
#include "verify/rules/finding.h"
#include "verify/runtimes/user_runtime.h"

namespace regraft::verify {

/// `finding` is the built-in runtime's, and stands unless the rule has fired and may be right. The
/// rule is then wrong if the user's runtime fails on the result, and not on the original.
Finding judge_in_runtime(UserRuntime& runtime, Finding finding, const ir::Model& original,
                         const ir::Model& result, Fidelity fidelity);

}  // namespace regraft::verify
