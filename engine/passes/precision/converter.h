// Carries out a plan of precision.
#pragma once

#include <cstddef>

#include "engine/edit/editor.h"
#include "engine/passes/precision/precision_plan.h"

namespace regraft::engine {

/// What a Cast reads to make `value`; null if no Cast makes it.
const ir::Value* cast_source(const ir::Value& value);

/// Makes the plan's nodes compute in `to`, and returns how many of them do.
std::size_t convert_nodes(const PrecisionPlan& plan, ir::DType to, Editor& editor,
                          const Author& author);

}  // namespace regraft::engine
