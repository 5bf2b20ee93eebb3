// Compares the graphs of two models, whatever their nodes and inner values are called.
//
// Each value gets a number that stands for how it is computed from the inputs and the constants, as
// in value numbering. The two models share the numbers.
#pragma once

#include "graph/ir/model.h"
#include "regraft/diff.h"

namespace regraft::engine {

/// All but what the models declare: their versions, and the types of their inputs and outputs.
Diff diff_graphs(const ir::Model& first, const ir::Model& second);

}  // namespace regraft::engine
