// Finds rules that never get their turn.
#pragma once

#include <span>

#include "verify/rules/trial.h"

namespace regraft::verify {

/// A rule among `all` that is tried before `rule`, if in every graph that could be found for `rule`
/// some such rule matches at the same node. Otherwise null.
RuleRef find_shadowing_rule(const RuleRef& rule, std::span<const RuleRef> all);

}  // namespace regraft::verify
