// What lies downstream of the values that a match has bound.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "analysis/facts.h"
#include "matcher/program.h"

namespace regraft::matcher {

/// Visits the nodes of `graph` that could be the result of a searched line, some twice, until
/// `visit` returns true. It walks from the line's least used anchor.
bool any_candidate(const Search& line, const Frame& frame, const ir::Graph& graph,
                   const analysis::Facts& facts, absl::FunctionRef<bool(const ir::Node&)> visit);

/// The same nodes, each once.
std::vector<const ir::Node*> candidates_in_order(const Search& line, const Frame& frame,
                                                 const ir::Graph& graph,
                                                 const analysis::Facts& facts);

/// Whether the matched nodes are read only by each other, but for those that the program exempts.
bool has_no_outside_users(const Program& program, const Frame& frame,
                          std::span<const ir::Node* const> nodes);

}  // namespace regraft::matcher
