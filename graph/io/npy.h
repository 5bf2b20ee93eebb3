// NumPy's file format for one array.
#pragma once

#include <optional>
#include <string>

#include "graph/ir/tensor.h"

namespace regraft::ir {

/// Throws an `Error` that names the file.
TensorRef load_npy(const Source& source);

/// What a `.npy` file has before the tensor's raw bytes. Nothing if the format lacks its type.
std::optional<std::string> npy_header(const Tensor& tensor);

}  // namespace regraft::ir
