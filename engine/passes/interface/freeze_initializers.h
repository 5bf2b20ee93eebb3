// What the driver needs to suggest `freeze-initializers`.
#pragma once

#include <vector>

#include "graph/ir/model.h"

namespace regraft::engine {

/// What the pass would freeze.
std::vector<const ir::Value*> overridable_initializers(const ir::Model& model);

}  // namespace regraft::engine
