// Which nodes are random.
#pragma once

#include "graph/facts/facts.h"

namespace regraft::analysis {

/// Whether the node gives the same outputs whenever it gets the same inputs, as far as we can tell.
bool is_deterministic(const ir::Node& node, const Facts& facts);

}  // namespace regraft::analysis
