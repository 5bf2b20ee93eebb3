// Any converter or runtime, through a user's command.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/execute/runner.h"
#include "graph/platform/command.h"
#include "graph/platform/process.h"

namespace regraft::analysis {

/// Splits a command line at spaces, with quotes and backslashes as in a shell, and expands nothing.
/// A command runs in another folder, so the program gets its absolute path, and so does each word
/// that has a dot or a slash and names a file. Throws `Error`.
std::vector<std::string> command_words(std::string_view line);

/// The command ended with an exit code other than 0, crashed, or passed its time limit.
struct CommandFailure : RuntimeError {
  explicit CommandFailure(CommandResult how) : RuntimeError(how.cause), result(std::move(how)) {}

  CommandResult result;
};

/// Each run calls `COMMAND MODEL FOLDER` in a new temporary folder, which has the inputs as
/// `input_0.npy` and so on, in the order in which they are given. The outputs are the files
/// `output_0.npy` and so on, so there are none if the command has only accepted the model.
class CommandRunner final : public Runner {
 public:
  static constexpr const char* kRole = "command";
  /// What the child does that starts the command, and ends it if the host goes.
  [[noreturn]] static void serve(const Host& host);

  /// `words` start with the program's absolute path. `seconds` are for one call, by the clock.
  /// `on_wait` is called often while it works. If that throws, the command is stopped.
  CommandRunner(std::vector<std::string> words, double seconds, std::function<void()> on_wait)
      : words_(std::move(words)), seconds_(seconds), on_wait_(std::move(on_wait)) {}

  /// Calls nothing yet. This runner and the model's file must outlive the session, whose runs throw
  /// `CommandFailure`, or a plain `RuntimeError` for an output that cannot be read.
  std::unique_ptr<Session> load(const EncodedModel& model) override;

  /// Calls the command with these further arguments. Throws `Error` if it cannot be started.
  CommandResult call(const std::vector<std::string>& arguments,
                     const std::filesystem::path& folder) const;

 private:
  std::vector<std::string> words_;
  double seconds_;
  std::function<void()> on_wait_;
};

}  // namespace regraft::analysis
