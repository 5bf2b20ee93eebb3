// Flags such as `--dim` name things that only some models of a folder have.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "regraft/jobs.h"

namespace regraft::frontend {

/// For each model, by its path from `job.model`, the job without the dimensions, tensors and
/// samples that it lacks. Throws `Error` for one that they all lack, and for a model that is bad.
std::map<std::filesystem::path, RewriteJob> jobs_by_model(
    const RewriteJob& job, const std::vector<std::filesystem::path>& models);

}  // namespace regraft::frontend
