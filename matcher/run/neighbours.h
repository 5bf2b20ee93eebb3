// What is downstream of the values that a match has bound.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "graph/facts/facts.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

/// Visits the nodes of `graph` that could be the result of a searched line, some twice, until
/// `visit` returns true. It walks from the line's least used anchor, and starts among the uses
/// beside that of `near`.
bool any_candidate(const Search& line, const Frame& frame, const ir::Graph& graph,
                   const analysis::Facts& facts, absl::FunctionRef<bool(const ir::Node&)> visit,
                   const ir::Node* near = nullptr);

/// The same nodes, each once.
std::vector<const ir::Node*> candidates_in_order(const Search& line, const Frame& frame,
                                                 const ir::Graph& graph,
                                                 const analysis::Facts& facts);

/// A use of a matched node by one that is not matched, but for the values that the program shares
/// by name or defines again. Null if there is none.
const ir::Use* outside_use(const Program& program, const Frame& frame,
                           std::span<const ir::Node* const> nodes);

}  // namespace regraft::matcher
