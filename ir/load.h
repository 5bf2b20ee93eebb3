// Reading a model's file.
#pragma once

#include <filesystem>

#include "ir/model.h"

namespace regraft::ir {

/// Reads `.onnxtxt` as text and anything else as binary. Throws `Error` for bad input.
Model load_model(const std::filesystem::path& path);

}  // namespace regraft::ir
