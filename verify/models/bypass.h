// Compares a model around the nodes that stand for regions, which the runtime may have no kernel
// for.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "verify/models/expectation.h"

namespace regraft::verify {

/// Takes those nodes out of `model`, which is the model after `step`. What they read is compared
/// with the original's tensors, and what they make is fed from there. Nothing if the main graph has
/// no such node, or cannot be cut at one.
std::optional<Comparison> compare_around_regions(
    ir::Model model, std::size_t step, std::span<const engine::RequestedChange> requested_changes,
    const Expectation& expectation, const Tolerance& tolerance);

}  // namespace regraft::verify
