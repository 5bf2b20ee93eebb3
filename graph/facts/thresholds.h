// Where a change in the last digit of a value would grow into more.
//
// Both functions follow the value forward, over a bounded number of uses. The search ends where no
// value is exact any more: at a product with trained weights, and at a normalization. Whatever it
// cannot follow counts as a find: an unknown op, a function, and anything beyond that bound.
#pragma once

#include "graph/facts/facts.h"
#include "graph/ir/graph.h"

namespace regraft::analysis {

/// Whether the value may reach a step: a comparison, a rounding, a quantization, a choice of the
/// largest. Models compute sizes and buckets that way, and land exactly on the steps.
bool is_thresholded(const ir::Value& value, const Facts& facts);

/// Whether it may reach a step, a pole such as a divisor or a Log, or a factor beyond 256. There
/// it matters whether a sum comes out as 0 or as nearly 0.
bool is_sensitive(const ir::Value& value, const Facts& facts);

}  // namespace regraft::analysis
