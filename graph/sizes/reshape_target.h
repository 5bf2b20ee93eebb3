// Writing a symbolic shape as a Reshape's constant target.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/sizes/dims.h"

namespace regraft::analysis {

/// The target, with 0 for a size that is copied and -1 for one that is left over, that takes a
/// tensor of shape `input` to `wanted` whenever they have as many elements, none included. `wanted`
/// may have a -1 itself, and then the target need work only where `wanted` would.
std::optional<std::vector<std::int64_t>> constant_reshape_target(
    const std::optional<ir::Shape>& input, const ir::Shape& wanted, Dims& dims);

}  // namespace regraft::analysis
