// What is downstream of the values that a match has bound.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "matcher/run/machine.h"

namespace regraft::matcher {

/// Visits the nodes of `graph` that could be the result of a searched line, some twice, until
/// `visit` returns true. It walks from the line's least used anchor, and starts among the uses
/// beside that of `near`.
bool any_candidate(const code::Search& line, Machine& machine, const ir::Graph& graph,
                   absl::FunctionRef<bool(const ir::Node&)> visit, const ir::Node* near = nullptr);

/// The same nodes, each once.
std::vector<const ir::Node*> candidates_in_order(const code::Search& line, Machine& machine,
                                                 const ir::Graph& graph);

/// A use of a matched node by one that is not matched, but for the values that the rule shares or
/// defines again. Null if there is none.
const ir::Use* outside_use(const Machine& machine, std::span<const ir::Node* const> nodes);

}  // namespace regraft::matcher
