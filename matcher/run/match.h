// The subgraph matcher: a backtracking search from a root node.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "graph/facts/facts.h"
#include "graph/ir/graph.h"
#include "matcher/lower/code.h"

namespace regraft::matcher {

class Machine;
class MatchListener;

using Accept = absl::FunctionRef<bool(const Frame&)>;

/// Calls `accept` with each way in which the pattern and the guards fit at `root`, in a fixed
/// order, until it returns true, and returns whether it did. It may change the graph only then.
///
/// The work depends on the pattern and on the users that it searches, never on the graph's size.
/// Throws `PastLimit` at the pattern if it takes too many steps, unless the rule is built in.
bool find_match(const Code& code, const ir::Node& root, Machine& machine, Accept accept,
                MatchListener* listener = nullptr);
/// The same for a pattern whose root is `input(...)` or `output(...)`, at one of its `root_ends`.
bool find_match(const Code& code, const ir::Value& end, Machine& machine, Accept accept,
                MatchListener* listener = nullptr);
/// The same at a node, on a machine of its own.
bool find_match(const Code& code, const ir::Node& root, analysis::Facts& facts, Accept accept);
bool has_match(const Code& code, const ir::Node& root, analysis::Facts& facts);

/// The inputs and outputs at which the pattern is to be tried, each once.
ir::Values root_ends(const Code& code, const ir::Model& model);
/// Says which end the pattern names and the model lacks; empty if there is none.
std::string missing_end(const Code& code, analysis::Facts& facts);

/// Whether `subject` fits a part of the machine's code, given what is bound already. Its nodes may
/// have any users.
bool fits(const code::Pattern& pattern, View subject, Machine& machine,
          MatchListener* listener = nullptr);

}  // namespace regraft::matcher
