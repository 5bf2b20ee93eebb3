// A comparison of two models, in words.
#pragma once

#include <filesystem>
#include <string>

#include "regraft/compare.h"

namespace regraft::frontend {

/// The outputs' errors, and the verdict.
std::string to_text(const Comparison& comparison);

/// Why a rewrite that was to be verified is not written, and what to do. `example` is where the
/// culprit's example has been saved, if it has.
std::string explain_failure(const Comparison& comparison,
                            const std::filesystem::path& example = {});

}  // namespace regraft::frontend
