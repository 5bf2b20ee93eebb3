// Says why a datum does not fit a part of a pattern.
#pragma once

#include "graph/facts/facts.h"
#include "matcher/explain/finding.h"
#include "matcher/explain/tracer.h"

namespace regraft::matcher {

/// `ending` is the one that blames `misfit`. The finding has no path.
Finding diagnose_part(const Code& code, const Misfit& misfit, const Ending& ending,
                      analysis::Facts& facts);

}  // namespace regraft::matcher
