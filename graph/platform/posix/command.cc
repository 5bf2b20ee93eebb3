#include "graph/platform/command.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "graph/platform/posix/spawn.h"

namespace regraft {
namespace {

/// Adds what the pipe has within that time to `output`, of which it keeps only the end.
void collect_output(int pipe, int milliseconds, std::string& output) {
  constexpr std::size_t kMostKept = CommandResult::kMostOutput;  // All that a pipe holds.
  pollfd watched{.fd = pipe, .events = POLLIN};
  if (::poll(&watched, 1, milliseconds) <= 0) return;
  std::array<char, kMostKept> piece{};
  const ssize_t count = ::read(pipe, piece.data(), piece.size());
  if (count > 0) output.append(piece.data(), count);
  if (output.size() > kMostKept) output.erase(0, output.size() - kMostKept);
}

}  // namespace

std::optional<std::filesystem::path> as_program(const std::filesystem::path& path) {
  std::error_code absent;
  const bool may_be_run =
      std::filesystem::is_regular_file(path, absent) && ::access(path.c_str(), X_OK) == 0;
  return may_be_run ? std::optional(path) : std::nullopt;
}

CommandResult run_in_group(const std::vector<std::string>& words,
                           const std::filesystem::path& folder, double seconds) {
  using enum CommandResult::Ending;
  std::array<int, 2> pipe{};
  std::optional<pid_t> command;
  if (::chdir(folder.c_str()) == 0 && ::pipe(pipe.data()) == 0) {
    for (const int end : pipe) ::fcntl(end, F_SETFD, FD_CLOEXEC);
    command = posix::spawn(words[0], words, {.output = pipe[1]});
  }
  if (!command) return {NotStarted, std::generic_category().message(errno)};

  // The pipe never ends, since a process that the command leaves behind might hold it anyway.
  constexpr int kMilliseconds = 5;
  const auto start = std::chrono::steady_clock::now();
  std::string output;
  int status = 0;
  while (::waitpid(*command, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() - start > std::chrono::duration<double>(seconds))
      return CommandResult::timed_out(seconds, output);
    collect_output(pipe[0], kMilliseconds, output);
  }
  collect_output(pipe[0], 0, output);
  if (WIFSIGNALED(status)) return {Failed, ::strsignal(WTERMSIG(status)), output};
  const int code = WEXITSTATUS(status);
  return {code == 0 ? Succeeded : Failed, fmt::format("exit code {}", code), output};
}

void kill_own_group() {
  ::kill(-::getpid(), SIGKILL);
  std::_Exit(0);
}

}  // namespace regraft
