// The operators of the rule language, in three-valued logic.
#pragma once

#include <span>

#include "graph/sizes/dims.h"
#include "matcher/syntax/datum.h"
#include "matcher/syntax/syntax.h"

namespace regraft::matcher {

using analysis::negate;

inline Truth both(Truth a, Truth b) {
  if (a == false || b == false) return false;
  return a && b ? Truth(true) : std::nullopt;
}

inline Truth at_least_one(Truth a, Truth b) { return negate(both(negate(a), negate(b))); }

/// Values of the graph are equal if they are one value, or small constants with the same bits.
Truth equal(const Datum& a, const Datum& b, analysis::Facts& facts);
Truth compare(Operator op, const Datum& a, const Datum& b, analysis::Facts& facts);

/// On numbers, symbols, lists and strings. Unknown on overflow, and for operands that do not fit.
Datum arithmetic(Operator op, const Datum& a, const Datum& b, analysis::Dims& dims);

/// As in Python, but unknown where that would raise.
Datum item_at(const Datum& list, const Datum& index);
Datum slice_of(const Datum& list, const Datum& start, const Datum& stop, const Datum& step);

/// No list that a rule makes or reads is longer.
constexpr std::int64_t kLongestList = 1 << 20;

/// The op that an operator stands for between tensors; empty if there is none.
std::string tensor_op(Operator op);

}  // namespace regraft::matcher
