// Where a change in rounding would show as a jump.
#pragma once

#include "analysis/facts.h"
#include "ir/graph.h"

namespace regraft::analysis {

/// Whether the value's elements reach a comparison, a rounding op or a Cast to integers, through
/// elementwise ops and changes of shape alone. Models compute sizes and buckets that way, and land
/// exactly on the steps. Looks at a bounded number of nodes.
bool is_thresholded(const ir::Value& value, const Facts& facts);

}  // namespace regraft::analysis
