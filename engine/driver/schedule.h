// Where the passes that flags ask for run, among a target's stages.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/load/target.h"
#include "regraft/options.h"

namespace regraft::engine {

/// All the stages of one run, on a model of this opset. Throws `Error` for a flag that is bad for
/// any model.
std::vector<Stage> schedule(const Target& target, const RewriteOptions& options,
                            std::int64_t opset);

}  // namespace regraft::engine
