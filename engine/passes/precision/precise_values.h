// Finds the values that need more digits than float16 has, going by what reads them.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "graph/facts/facts.h"
#include "graph/ir/model.h"

namespace regraft::engine {

/// The values of the main graph and its subgraphs that feed a periodic op, a rounding or a pole.
absl::flat_hash_set<const ir::Value*> find_precise_values(const ir::Model& model,
                                                          const analysis::Facts& facts);

/// Whether the node is such a reader of this input.
bool needs_digits(const ir::Node& node, std::size_t input, const analysis::Facts& facts);

}  // namespace regraft::engine
