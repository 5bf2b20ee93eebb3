// The stage that writes out whatever an older opset lacks.
#pragma once

#include <cstdint>

#include "engine/load/target.h"

namespace regraft::engine {

/// It changes nothing in a model that can be converted as it is. Its rules are the built-in
/// lowerings that round at most, or that are as loose as the target allows, but never lossy.
Stage lowering_stage(std::int64_t opset, const Target& target);

}  // namespace regraft::engine
