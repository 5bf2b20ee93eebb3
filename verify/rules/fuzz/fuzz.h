// Hunts for a graph on which a rule is wrong.
#pragma once

#include <cstdint>

#include "regraft/rule_tests.h"
#include "verify/rules/trial.h"

namespace regraft::verify {

/// Tries up to `count` valid graphs: made from the pattern, or changed from the rule's examples and
/// from those on which it has fired. Stops at the first on which it is wrong, and shrinks that.
RuleTest::Fuzzing fuzz(const RuleRef& rule, std::size_t count, std::uint64_t seed,
                       const WorkerRef& worker);

}  // namespace regraft::verify
