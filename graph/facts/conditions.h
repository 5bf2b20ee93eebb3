// What the condition of an If tells inside its branches.
#pragma once

#include "graph/ir/graph.h"
#include "graph/sizes/constraints.h"
#include "graph/values/fact.h"

namespace regraft::analysis {

/// The value of a boolean of one element wherever `graph` runs, by the conditions of the Ifs around
/// that graph.
Truth truth_inside(const ir::Value& condition, const ir::Graph& graph, FactTable& facts);

/// If the graph is a branch of an If, adds what its condition says of sizes.
void require_condition_of(const ir::Graph& graph, FactTable& facts, Constraints& constraints);

}  // namespace regraft::analysis
