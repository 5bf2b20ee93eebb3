// Finds the flags that would leave a target fewer unsupported nodes, by trying them.
#pragma once

#include <vector>

#include "engine/load/target.h"
#include "regraft/check.h"

namespace regraft::engine {

std::vector<Forecast> forecast_rewrites(const ir::Model& model, const Target& target,
                                        const RewriteOptions& options);

}  // namespace regraft::engine
