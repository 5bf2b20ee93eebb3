// NumPy's file formats.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "graph/ir/tensor.h"

namespace regraft::ir {

/// Throws an `Error` that names the file.
TensorRef load_npy(const Source& source);
/// The same for the arrays of a `.npz` file, by name.
std::map<std::string, TensorRef> load_npz(const Source& source);

/// What a `.npy` file has before the tensor's raw bytes. Nothing if the format lacks its type.
std::optional<std::string> npy_header(const Tensor& tensor);

}  // namespace regraft::ir
