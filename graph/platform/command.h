// Running a user's program, with no shell.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace regraft {

/// The absolute path of a program, which is looked for on the `PATH` if its name has no slash.
/// Throws `Error` if there is none that may be run.
std::filesystem::path find_program(const std::string& name);

/// The file that would run under that path, if there is one. On Windows it may have `.exe` added.
std::optional<std::filesystem::path> as_program(const std::filesystem::path& path);

struct CommandResult {
  enum class Ending : std::uint8_t { Succeeded, Failed, TimedOut, NotStarted };

  /// How much of the output is kept.
  static constexpr std::size_t kMostOutput = 64U << 10U;

  static CommandResult timed_out(double seconds, std::string output);

  Ending ending = Ending::Succeeded;
  std::string cause;   ///< Such as "exit code 1" or "Segmentation fault".
  std::string output;  ///< The end of what it wrote to standard output and standard error.
};

/// Runs the program `words[0]` in `folder`, and waits for at most so many seconds by the clock.
/// For a child only: it changes the current folder, and leaves whatever still runs to be killed
/// with its process group.
CommandResult run_in_group(const std::vector<std::string>& words,
                           const std::filesystem::path& folder, double seconds);

/// Ends a child, and all that it has started.
[[noreturn]] void kill_own_group();

}  // namespace regraft
