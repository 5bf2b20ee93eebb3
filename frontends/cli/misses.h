// How `explain` and `search` show nodes and misses.
#pragma once

#include <cstddef>
#include <string>

#include "regraft/explain.h"

namespace regraft::cli {

/// `Relu node 'act1'`, with its scope unless that is the main graph.
std::string describe(const Root& root);

/// Prints one miss for each of the first `most_groups` groups, or with `all`, every miss.
void print_misses(const Misses& misses, std::size_t most_groups, bool all);

}  // namespace regraft::cli
