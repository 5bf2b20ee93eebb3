// What `RewriteOptions` asks for, as stages.
#pragma once

#include <vector>

#include "engine/load/target.h"
#include "regraft/options.h"

namespace regraft::engine {

/// The target's stages, between those for what the options ask for. `options` must outlive them.
std::vector<Stage> stages_of(const Target& target, const RewriteOptions& options);

/// Throws `Error` for a size that is negative.
void check_sizes(const std::map<std::string, std::int64_t>& dims,
                 const std::map<std::string, std::vector<std::int64_t>>& shapes);

}  // namespace regraft::engine
