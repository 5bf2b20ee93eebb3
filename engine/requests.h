// What `RewriteOptions` asks for, as stages.
#pragma once

#include <vector>

#include "engine/target.h"
#include "regraft/options.h"

namespace regraft::engine {

/// The target's stages, between those for what the options ask for. `options` must outlive them.
std::vector<Stage> stages_of(const Target& target, const RewriteOptions& options);

}  // namespace regraft::engine
