// Hunts for a graph on which a rule is wrong.
#pragma once

#include <cstdint>

#include "regraft/rule_tests.h"
#include "verify/rules/trial.h"

namespace regraft::verify {

/// Tries up to `count` valid graphs: the rule's examples, graphs made from the pattern, and changes
/// to those. The parameters are the rule's own, or as an example sets them. Stops at the first
/// graph on which the rule is wrong, and shrinks that.
RuleTest::Fuzzing fuzz(const RuleRef& rule, std::size_t count, std::uint64_t seed,
                       const WorkerRef& worker, UserRuntime* runtime = nullptr);

}  // namespace regraft::verify
