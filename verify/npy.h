// NumPy's file format for one array.
#pragma once

#include <filesystem>

#include "ir/tensor.h"

namespace regraft::verify {

/// Throws an `Error` that names the file.
ir::TensorRef load_npy(const std::filesystem::path& path);

}  // namespace regraft::verify
