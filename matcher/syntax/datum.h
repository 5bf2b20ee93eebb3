// The values of the rule language, which are those of operands.
#pragma once

#include "graph/facts/facts.h"
#include "graph/values/datum.h"

namespace regraft::matcher {

using analysis::Datum;
using analysis::kLongestList;
using analysis::None;
using analysis::Real;
using analysis::Rest;
using analysis::Truth;
using analysis::Unknown;
using analysis::Version;

}  // namespace regraft::matcher
