// Where the passes that flags ask for run, among a target's stages.
#pragma once

#include <vector>

#include "engine/load/target.h"
#include "regraft/options.h"

namespace regraft::engine {

/// All the stages of one run. Throws `Error` for a flag that is bad for any model.
std::vector<Stage> schedule(const Target& target, const RewriteOptions& options);

}  // namespace regraft::engine
