// Makes a model report the peaks of its own tensors, so that no tensor has to be fetched.
#pragma once

#include <span>
#include <vector>

#include "graph/ir/model.h"

namespace regraft::verify {

/// Adds an output to the model: a vector of the peak of each of these float32 values. Returns the
/// values in its order, without those in functions, or in a subgraph of anything but control flow.
/// If none is left, no output is added.
std::vector<const ir::Value*> add_probes(ir::Model& model,
                                         std::span<const ir::Value* const> values);

}  // namespace regraft::verify
