// Sorts a model's nodes by whether a target runs them, and counts the partitions.
#pragma once

#include <vector>

#include "engine/load/supports.h"
#include "graph/facts/facts.h"
#include "graph/ir/model.h"
#include "regraft/check.h"

namespace regraft::engine {

struct Placement {
  Coverage coverage;
  std::vector<const ir::Node*> unsupported, adapters;  ///< In the model's order.
};

Placement place_nodes(const ir::Model& model, const Supports& supports, analysis::Facts& facts);

Coverage coverage_of(const ir::Model& model, const Supports& supports);

}  // namespace regraft::engine
