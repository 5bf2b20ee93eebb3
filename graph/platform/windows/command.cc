#include "graph/platform/command.h"

#include <absl/strings/ascii.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <system_error>

#include "graph/platform/windows/api.h"

namespace regraft {
namespace {

/// Its processes end when it is closed, as it is when this process ends.
Handle make_job() {
  Handle job = windows::opened(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{{.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE}};
  ::SetInformationJobObject(windows::native(job), JobObjectExtendedLimitInformation, &limits,
                            sizeof limits);
  return job;
}

/// Adds what the pipe has now to `output`, of which it keeps only the end.
void collect_output(const Handle& pipe, std::string& output) {
  DWORD size = 0;
  ::PeekNamedPipe(windows::native(pipe), nullptr, 0, nullptr, &size, nullptr);
  if (size == 0) return;
  std::string piece(size, '\0');
  output.append(piece, 0, pipe.read(piece, std::nullopt).value_or(0));
  if (output.size() > CommandResult::kMostOutput)
    output.erase(0, output.size() - CommandResult::kMostOutput);
}

}  // namespace

// A batch file is none: Windows would hand it to a shell, which reads the arguments as commands.
std::optional<std::filesystem::path> as_program(const std::filesystem::path& path) {
  std::filesystem::path program = path;
  if (absl::AsciiStrToLower(path.extension().string()) != ".exe") program += ".exe";
  std::error_code absent;
  return is_regular_file(program, absent) ? std::optional(program) : std::nullopt;
}

CommandResult run_in_group(const std::vector<std::string>& words,
                           const std::filesystem::path& folder, double seconds) {
  using enum CommandResult::Ending;
  HANDLE reading = nullptr, writing = nullptr;
  ::CreatePipe(&reading, &writing, nullptr, CommandResult::kMostOutput);
  const Handle pipe = windows::opened(reading), its_end = windows::opened(writing);
  const Handle job = make_job();
  const std::optional<HANDLE> started = windows::spawn(
      words[0], words,
      {.output = writing, .folder = folder, .job = windows::native(job), .has_console = true});
  if (!started) return {NotStarted, std::generic_category().message(errno)};
  const Handle command = windows::opened(*started);

  constexpr DWORD kMilliseconds = 5;
  const auto start = std::chrono::steady_clock::now();
  std::string output;
  while (::WaitForSingleObject(*started, kMilliseconds) == WAIT_TIMEOUT) {
    if (std::chrono::steady_clock::now() - start > std::chrono::duration<double>(seconds))
      return CommandResult::timed_out(seconds, output);
    collect_output(pipe, output);
  }
  collect_output(pipe, output);
  DWORD code = 0;
  ::GetExitCodeProcess(*started, &code);
  return {code == 0 ? Succeeded : Failed, windows::describe_exit(code), output};
}

void kill_own_group() { std::_Exit(0); }

}  // namespace regraft
