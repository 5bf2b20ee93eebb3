// Matches with a tracer, and says what went wrong. It is several times slower than
// matching alone.
#pragma once

#include <string>

#include "graph/facts/facts.h"
#include "matcher/explain/finding.h"
#include "matcher/explain/tracer.h"

namespace regraft::matcher {

/// The first way to match at `root`, or else the one that comes nearest.
Ending nearest_match(const Code& code, const ir::Node& root, analysis::Facts& facts);
Ending nearest_match(const Code& code, const ir::Value& end, analysis::Facts& facts);

/// Whether it failed only because the pattern names another input or output.
bool is_at_another_end(const Ending& ending);

/// Why `ending` is no match. The graph must be as it was for `nearest_match`.
Finding diagnose(const Code& code, const Ending& ending, analysis::Facts& facts);

/// Why `subject` does not fit a pattern, for which `fits` is false.
Finding diagnose(const code::Pattern& pattern, View subject, Machine& machine);

}  // namespace regraft::matcher
