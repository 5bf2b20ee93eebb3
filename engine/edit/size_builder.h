// Nodes that compute symbolic sizes at run time.
#pragma once

#include <span>

#include "engine/edit/edit.h"

namespace regraft::engine {

/// A scalar or a vector that holds `sizes`. They are read off the graph's inputs where those have
/// them, and otherwise off the first of `sources` that does; nodes that the graph has already are
/// used again.
const ir::Value& compute_sizes(std::span<const ir::Dim> sizes, bool is_vector, ir::DType dtype,
                               std::span<const ir::Value* const> sources, Edit& edit);

}  // namespace regraft::engine
