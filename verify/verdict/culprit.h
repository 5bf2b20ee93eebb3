// Describes the firing that broke a model, with a small graph to show it on.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "verify/inputs/feeder.h"
#include "verify/models/replay.h"

namespace regraft::verify {

/// What can be said without repeating the rewrite.
Comparison::Culprit culprit_by(std::size_t step, const engine::Author& author,
                               std::vector<std::string> nodes);
/// With all the nodes that the firing replaced.
Comparison::Culprit describe_culprit(std::size_t step, const Replay& run);

/// `feeding` gives the sizes, and is for the model before the culprit's step.
void add_example(Comparison::Culprit& culprit, const Replay& run, const Feeding& feeding);

}  // namespace regraft::verify
