// NumPy's file format for one array.
#pragma once

#include "graph/ir/tensor.h"

namespace regraft::ir {

/// Throws an `Error` that names the file.
TensorRef load_npy(const Source& source);

}  // namespace regraft::ir
