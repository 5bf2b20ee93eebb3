// Reading a model and starting the runtime each take about as long as loading a target does.
#pragma once

#include <filesystem>
#include <future>

#include "regraft/regraft.h"

namespace regraft::cli {

/// Reads the model on another thread. If `may_fold`, that then starts the runtime too, unless the
/// model is so small that it may well have nothing to compute.
std::future<Model> start_reading(const std::filesystem::path& path, bool may_fold);

}  // namespace regraft::cli
