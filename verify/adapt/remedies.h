// The changes to a target, other than lowerings, that may help.
#pragma once

#include <vector>

#include "verify/adapt/rewriter.h"

namespace regraft::adapt {

/// Each is the draft with one change that may remove some of these nodes of its result: a rule
/// switched off, more folding, narrower integers, or another opset.
std::vector<Draft> remedies_for(const Nodes& nodes, const Result& result, const Draft& draft,
                                const RewriteOptions& options);

/// The same where no node is known to be at fault.
std::vector<Draft> remedies_for_model(const Result& result, const Draft& draft,
                                      const RewriteOptions& options);

// Each of these is false if the draft has it already.
bool inline_functions(Draft& draft);
bool drop_value_info(Draft& draft);

}  // namespace regraft::adapt
