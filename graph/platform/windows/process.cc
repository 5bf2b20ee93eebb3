#include "graph/platform/process.h"

#include <chrono>
#include <memory>

#include "graph/platform/file_system.h"
#include "graph/platform/windows/api.h"

// It needs windows.h first.
#include <psapi.h>

namespace regraft {
namespace {

constexpr DWORD kOutOfTime = ERROR_TIMEOUT;

std::filesystem::path path_of(HMODULE module) {
  constexpr DWORD kLongestPath = 32'768;
  std::wstring name(kLongestPath, L'\0');
  name.resize(::GetModuleFileNameW(module, name.data(), kLongestPath));
  return real_path(name);
}

double processor_seconds() {
  FILETIME created{}, ended{}, kernel{}, user{};
  ::GetProcessTimes(::GetCurrentProcess(), &created, &ended, &kernel, &user);
  const auto seconds = [](FILETIME time) {
    return ((time.dwHighDateTime * 0x1p32) + time.dwLowDateTime) * 1e-7;
  };
  return seconds(kernel) + seconds(user);
}

void CALLBACK end_if_late(void* deadline, BOOLEAN /*is_timer*/) {
  if (processor_seconds() > *static_cast<const double*>(deadline))
    ::TerminateProcess(::GetCurrentProcess(), kOutOfTime);
}

/// No bytes mean no limit. A process cannot leave a job, so there is one for good.
void limit_memory(std::uint64_t bytes) {
  static const Handle kJob = [] {
    Handle job = windows::opened(::CreateJobObjectW(nullptr, nullptr));
    ::AssignProcessToJobObject(windows::native(job), ::GetCurrentProcess());
    return job;
  }();
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{.ProcessMemoryLimit = bytes};
  if (bytes > 0) limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY;
  ::SetInformationJobObject(windows::native(kJob), JobObjectExtendedLimitInformation, &limits,
                            sizeof limits);
}

}  // namespace

std::filesystem::path this_binary() {
  HMODULE module = nullptr;
  ::GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      reinterpret_cast<const wchar_t*>(&this_binary), &module);
  return path_of(module);
}

std::filesystem::path running_program() { return path_of(nullptr); }

int process_id() { return static_cast<int>(::GetCurrentProcessId()); }

void name_process(const std::string& /*name*/) {}

bool is_forked() { return false; }

Handle ChildProcess::spawn(const std::filesystem::path& program,
                           const std::vector<std::string>& arguments) {
  // Only a pipe with a name goes both ways. It takes one client, so if we are that, no one else is.
  const std::wstring name = LR"(\\.\pipe\)" + temporary_in({}).native();
  constexpr DWORD kBuffer = 1U << 20U;
  Handle ours = windows::opened(::CreateNamedPipeW(
      name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
      PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, kBuffer, kBuffer, 0, nullptr));
  const Handle its = ours ? windows::open_shared(name, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING,
                                                 FILE_FLAG_OVERLAPPED)
                          : Handle();
  if (!its) throw_system_error("", "cannot connect to a child process");
  const std::optional<HANDLE> child =
      windows::spawn(program, arguments, {.input = windows::native(its)});
  if (!child) return {};
  process_ = reinterpret_cast<std::intptr_t>(*child);
  return ours;
}

void ChildProcess::reap(bool waits) {
  if (::WaitForSingleObject(windows::native(process_), waits ? INFINITE : 0) == WAIT_TIMEOUT)
    return;
  const Handle ended(std::exchange(process_, 0));
  if (DWORD code = 0; ::GetExitCodeProcess(windows::native(ended), &code) != FALSE)
    status_ = static_cast<int>(code);
}

// What it has started is in a job that ends with it.
void ChildProcess::stop() {
  if (!is_running()) return;
  ::TerminateProcess(windows::native(process_), ERROR_PROCESS_ABORTED);
  reap(/*waits=*/true);
}

bool ChildProcess::ran_out_of_time() const { return status_ == static_cast<int>(kOutOfTime); }

std::optional<int> ChildProcess::exit_code() const {
  return status_ && !windows::is_crash(*status_) ? status_ : std::nullopt;
}

std::string ChildProcess::cause_of_death() const {
  return status_ ? windows::describe_exit(*status_) : "cause unknown";
}

void Host::wait_until_gone() const {
  const Handle host = windows::opened(::OpenProcess(SYNCHRONIZE, /*bInheritHandle=*/FALSE, id));
  if (host) ::WaitForSingleObject(windows::native(host), INFINITE);
}

ResourceLimits::ResourceLimits(double seconds, std::uint64_t bytes) {
  PROCESS_MEMORY_COUNTERS memory{};
  ::GetProcessMemoryInfo(::GetCurrentProcess(), &memory, sizeof memory);
  limit_memory(memory.PagefileUsage + bytes);

  // A job's own limit on time is checked only now and then, and leaves out the kernel's share.
  constexpr DWORD kMilliseconds = 50;
  const auto deadline = std::make_shared<double>(processor_seconds() + seconds);
  HANDLE timer = nullptr;
  ::CreateTimerQueueTimer(&timer, nullptr, end_if_late, deadline.get(), kMilliseconds,
                          kMilliseconds, WT_EXECUTEINTIMERTHREAD);
  lift_ = [deadline, timer]() noexcept {
    // With this event, it waits for a call that is under way.
    ::DeleteTimerQueueTimer(nullptr, timer, /*CompletionEvent=*/windows::native(Handle()));
    limit_memory(0);
  };
}

void make_expendable() { ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX); }

}  // namespace regraft
