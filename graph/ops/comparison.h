// Comparing data, in three-valued logic.
#pragma once

#include "graph/values/datum.h"

namespace regraft::analysis {

inline Truth both(Truth a, Truth b) {
  if (a == false || b == false) return false;
  return a && b ? Truth(true) : std::nullopt;
}

inline Truth at_least_one(Truth a, Truth b) { return negate(both(negate(a), negate(b))); }

/// Values of the graph are equal if they are one value, or small constants with the same bits.
/// Attributes are if they mean the same.
Truth equal(const Datum& a, const Datum& b, FactTable& facts);
Truth at_most(const Datum& a, const Datum& b, Dims& dims);
Truth less(const Datum& a, const Datum& b, Dims& dims);
/// Whether a list has the item, or a string the text.
Truth contains(const Datum& whole, const Datum& part, FactTable& facts);

}  // namespace regraft::analysis
