// Names a model's data files, and recognizes the files of models, so that nothing else is written
// over them.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "graph/support/numbered_files.h"

namespace regraft::ir {

bool is_named_like_model(const std::filesystem::path& path);

/// The names that a new data file of the model at `path` may get.
NumberedFiles data_files_for(const std::filesystem::path& path);

/// The data files of the model at `path`; none if there is no model there that can be read.
std::vector<std::filesystem::path> data_files_of(const std::filesystem::path& path);

/// A model in the same folder that keeps its data in this file.
std::optional<std::filesystem::path> model_with_data_in(const std::filesystem::path& path);

/// Whether there is a file that is a model, in any format, or that could be a model's data.
bool may_be_part_of_model(const std::filesystem::path& path);

}  // namespace regraft::ir
