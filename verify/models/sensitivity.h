// How far the results of a model swing when its inputs are off by a rounding error.
#pragma once

#include "graph/ir/tensor.h"
#include "graph/support/dice.h"

namespace regraft::verify {

/// Each float moved by one or two of its last places. Other tensors stay as they are.
ir::TensorRef nudged(const ir::TensorRef& tensor, Dice& dice);

}  // namespace regraft::verify
