// Finds the flags that would leave a target fewer unsupported nodes, by trying them.
#pragma once

#include <string>
#include <vector>

#include "engine/load/target.h"
#include "regraft/check.h"

namespace regraft::engine {

/// Options for a run, and the flags that set them apart from those that were given.
struct FlaggedOptions {
  RewriteOptions options;
  std::vector<std::string> flags;
};

/// A size for each dimension of the inputs that `options` leave open.
FlaggedOptions pin_inputs(const ir::Model& original, const RewriteOptions& options);

std::vector<Forecast> forecast_rewrites(const ir::Model& model, const Target& target,
                                        const RewriteOptions& options);

}  // namespace regraft::engine
