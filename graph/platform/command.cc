#include "graph/platform/command.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "graph/platform/file_system.h"
#include "graph/platform/system.h"
#include "regraft/error.h"

namespace regraft {

namespace fs = std::filesystem;

fs::path find_program(const std::string& name) {
  if (fs::path(name).has_parent_path()) {
    if (const auto program = as_program(name)) return fs::absolute(*program);
    std::error_code absent;
    throw Error(name, fs::exists(name, absent) ? "it is not an executable file"
                                               : "there is no such program");
  }
  const std::string folders = environment_variable("PATH").value_or("/usr/bin");
  for (const std::string_view folder : absl::StrSplit(folders, kPathListSeparator)) {
    if (const auto program = as_program(fs::path(folder) / name)) return fs::absolute(*program);
  }
  throw Error(name, fmt::format("there is no such program on the PATH{}",
                                as_program(name) ? "; write ./" + name : ""));
}

CommandResult CommandResult::timed_out(double seconds, std::string output) {
  return {Ending::TimedOut, fmt::format("it passed the time limit of {:g} s", seconds),
          std::move(output)};
}

}  // namespace regraft
