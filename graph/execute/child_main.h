// What the `regraft` program does when the library has started it as a child process.
#pragma once

#include <span>
#include <string>

namespace regraft::analysis {

/// `main` calls this first. It returns only if the arguments are a user's.
void serve_if_child(std::span<const std::string> arguments);

}  // namespace regraft::analysis
