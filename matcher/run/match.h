// The subgraph matcher: a backtracking search from a root node.
#pragma once

#include <absl/functional/function_ref.h>

#include "graph/facts/facts.h"
#include "graph/ir/graph.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

class Budget;
class MatchListener;

/// Calls `accept` with each way in which the program's pattern and guards fit at `root`, in a fixed
/// order, until it returns true, and returns whether it did. It may change the graph only then.
///
/// The work depends on the pattern and on the users that it searches, never on the graph's size.
/// Throws `PastLimit` at the pattern if it takes too many steps, unless the program is built in.
bool find_match(const Program& program, const ir::Node& root, analysis::Facts& facts,
                absl::FunctionRef<bool(const Frame&)> accept, MatchListener* listener = nullptr);

/// Whether a datum fits a pattern, given what `frame` binds already. Its nodes may have any users.
bool fits(const Pattern& pattern, const Datum& datum, Frame frame, analysis::Facts& facts,
          MatchListener* listener = nullptr);
/// The same, as a part of other work.
bool fits(const Pattern& pattern, const Datum& datum, Frame frame, analysis::Facts& facts,
          Budget& budget);

}  // namespace regraft::matcher
