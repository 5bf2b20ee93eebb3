// Describes the firing that broke a model, with a small graph to show it on.
#pragma once

#include <cstddef>

#include "engine/audit/firing_log.h"
#include "engine/load/target.h"
#include "verify/models/compare.h"

namespace regraft::verify {

/// `firing` is the log just after that step, and `reference` is for the model `before` it.
Comparison::Culprit describe_culprit(std::size_t step, ir::Model before,
                                     const engine::FiringLog& firing, const engine::Target& target,
                                     const Reference& reference);

}  // namespace regraft::verify
