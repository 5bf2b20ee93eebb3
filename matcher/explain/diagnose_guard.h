// Finds the condition of a guard that fails, and the values that make it fail.
#pragma once

#include <optional>
#include <span>

#include "graph/facts/facts.h"
#include "matcher/explain/finding.h"
#include "matcher/lower/code.h"

namespace regraft::matcher {

/// How many conditions hold before the first that fails, those inside functions included. Nothing
/// if the guards are proved.
std::optional<std::size_t> conditions_proved(const Code& code, std::span<const code::Expr> guards,
                                             const Frame& frame, analysis::Facts& facts);

/// One of the guards must fail.
Finding diagnose_guards(const Code& code, std::span<const code::Expr> guards, const Frame& frame,
                        analysis::Facts& facts);

}  // namespace regraft::matcher
