// Starting a program.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace regraft::posix {

struct Start {
  std::optional<int> input, output;  ///< Without one, /dev/null. Errors go to the output too.
  std::vector<int> blocked_signals;  ///< All others are as a shell would leave them.
  bool leads_session = false;
};

/// Gives the child's id, or sets `errno`.
std::optional<pid_t> spawn(const std::filesystem::path& program,
                           const std::vector<std::string>& arguments, const Start& start);

}  // namespace regraft::posix
