// Graphs that ONNX's checker passes and ONNX Runtime runs, though they have no meaning.
#pragma once

#include "graph/ir/model.h"

namespace regraft::verify {

/// Whether a Pad reflects more than there is, a window is larger than what it slides over, or a
/// bias does not fit its Conv. The runtime then reads beyond an input, or makes a size up.
bool is_undefined(const ir::Model& model);

}  // namespace regraft::verify
