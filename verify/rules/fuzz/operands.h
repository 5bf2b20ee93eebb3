// The element types and constants that the fuzzer tries. Shapes and operands come from the records
// of the ops.
#pragma once

#include <span>

#include "graph/ops/sample.h"

namespace regraft::verify {

using ops::Sizes;

/// One that ONNX Runtime computes with, and most often float32. Unknown if none is allowed.
ir::DType choose_dtype(std::span<const ir::DType> allowed, Dice& dice);
/// Numbers of which rules go wrong most often: 0, 1, -1, and their neighbours.
ir::TensorRef choose_constant(ir::DType dtype, Sizes shape, Dice& dice);

}  // namespace regraft::verify
