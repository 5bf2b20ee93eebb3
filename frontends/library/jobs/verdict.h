// A comparison of two models, in words.
#pragma once

#include <filesystem>
#include <string>

#include "regraft/jobs.h"

namespace regraft::frontend {

/// The outputs' errors, and the verdict.
std::string to_text(const Comparison& comparison);

/// The verdict alone.
std::string verdict_of(const Comparison& comparison);

/// The verdict on a rewrite that has failed, its cause, and what to do. `example` is where the
/// culprit's example has been saved, if it has.
std::string explain_failure(const Summary& summary, const std::filesystem::path& example = {});

}  // namespace regraft::frontend
