// The operators of the rule language, in three-valued logic.
#pragma once

#include <span>

#include "graph/ops/comparison.h"
#include "graph/sizes/dims.h"
#include "matcher/syntax/datum.h"
#include "matcher/syntax/syntax.h"

namespace regraft::matcher {

using analysis::at_least_one;
using analysis::both;
using analysis::equal;
using analysis::negate;

Truth compare(Operator op, const Datum& a, const Datum& b, analysis::Facts& facts);

/// On numbers, symbols, lists and strings. Unknown on overflow, and for operands that do not fit.
Datum arithmetic(Operator op, const Datum& a, const Datum& b, analysis::Dims& dims);

/// As in Python, but unknown where that would raise.
Datum slice_of(const Datum& list, const Datum& start, const Datum& stop, const Datum& step);

/// The op that an operator stands for between tensors; empty if there is none.
std::string tensor_op(Operator op);

}  // namespace regraft::matcher
