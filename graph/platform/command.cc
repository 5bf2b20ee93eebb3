#include "graph/platform/command.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ranges>
#include <string_view>

#include "regraft/error.h"

namespace regraft {
namespace {

bool may_be_run(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

/// With no input, and with signals as a shell would leave them. Returns 0, or the error's number.
int start_command(pid_t& command, const std::vector<std::string>& words, int output) {
  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_adddup2(&files, output, stream);
  sigset_t all{}, none{};
  ::sigfillset(&all);
  ::sigemptyset(&none);
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> arguments;
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const int failure =
      ::posix_spawn(&command, arguments[0], &files, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  return failure;
}

/// Adds what the pipe has within that time to `output`, of which it keeps only the end.
void collect_output(int pipe, int milliseconds, std::string& output) {
  constexpr std::size_t kMostKept = 64U << 10U;  // All that a pipe holds.
  pollfd watched{.fd = pipe, .events = POLLIN};
  if (::poll(&watched, 1, milliseconds) <= 0) return;
  std::array<char, kMostKept> piece{};
  const ssize_t count = ::read(pipe, piece.data(), piece.size());
  if (count > 0) output.append(piece.data(), count);
  if (output.size() > kMostKept) output.erase(0, output.size() - kMostKept);
}

}  // namespace

std::filesystem::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (may_be_run(name)) return std::filesystem::absolute(name);
    throw Error(name, ::access(name.c_str(), F_OK) == 0 ? "it is not an executable file"
                                                        : "there is no such program");
  }
  const char* folders = std::getenv("PATH");
  for (const auto& folder :
       std::views::split(std::string_view(folders ? folders : "/usr/bin"), ':')) {
    const auto path = std::filesystem::path(folder.begin(), folder.end()) / name;
    if (may_be_run(path)) return std::filesystem::absolute(path);
  }
  throw Error(name, fmt::format("there is no such program on the PATH{}",
                                may_be_run(name) ? "; write ./" + name : ""));
}

CommandResult run_in_group(const std::vector<std::string>& words,
                           const std::filesystem::path& folder, double seconds) {
  using enum CommandResult::Ending;
  std::array<int, 2> pipe{};
  pid_t command = 0;
  const int failure = ::chdir(folder.c_str()) != 0 || ::pipe2(pipe.data(), O_CLOEXEC) != 0
                          ? errno
                          : start_command(command, words, pipe[1]);
  if (failure != 0) return {NotStarted, std::generic_category().message(failure)};

  // The pipe never ends, since a process that the command leaves behind might hold it anyway.
  constexpr int kMilliseconds = 5;
  const auto start = std::chrono::steady_clock::now();
  std::string output;
  int status = 0;
  while (::waitpid(command, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() - start > std::chrono::duration<double>(seconds))
      return {TimedOut, fmt::format("it passed the time limit of {:g} s", seconds), output};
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
