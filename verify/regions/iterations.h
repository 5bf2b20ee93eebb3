// How a node runs its subgraph or its function.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/execute/runner.h"
#include "verify/regions/trace.h"

namespace regraft::verify {

/// The inputs of the body in this iteration, or nothing if there is none. `results` are those of
/// the one before. A branch and a function have at most one.
std::optional<std::vector<analysis::RuntimeValue>> arguments_for(
    std::int64_t iteration, const Trace::Enter& enter,
    std::span<const analysis::RuntimeValue> operands,
    std::span<const analysis::RuntimeValue> results);

}  // namespace regraft::verify
