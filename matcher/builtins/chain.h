// Chains of like nodes. Merging one link at a time would copy the inputs so far at each step.
#pragma once

#include "graph/facts/facts.h"
#include "matcher/syntax/datum.h"

namespace regraft::matcher {

/// The inputs of the node that makes `end`, in order. In place of one that nothing else reads, and
/// that a node of the same op and attributes makes, come that node's inputs, to any depth. Unknown
/// if `end` is itself such an input, so that a chain is walked once.
Datum chain_inputs(const ir::Value& end, analysis::Facts& facts);

}  // namespace regraft::matcher
