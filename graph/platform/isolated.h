// Runs work that may crash or hang, such as a runtime's kernels on made-up inputs.
#pragma once

#include <absl/functional/function_ref.h>

#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

namespace regraft {

using Report = absl::FunctionRef<void(std::string_view)>;

/// Runs `work` in a child process with limited time and memory, and returns all that it reported
/// before it ended, in whatever way.
std::vector<std::string> run_isolated(absl::FunctionRef<void(Report)> work);

/// While this is held, no thread starts such a child. A child has only the thread that forked it,
/// so a library that it uses must not be in the middle of a call on another.
[[nodiscard]] std::shared_lock<std::shared_mutex> hold_off_children();

}  // namespace regraft
