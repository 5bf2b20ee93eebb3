#include "graph/platform/process.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include "graph/platform/file_system.h"
#include "graph/platform/posix/extensions.h"
#include "graph/platform/posix/spawn.h"

namespace regraft {
namespace {

const pid_t kLoadingProcess = ::getpid();

rlimit data_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_DATA, &limit);
  return limit;
}

/// No time means no limit.
void set_limits(std::chrono::microseconds time, std::uint64_t bytes) {
  const itimerval timer{
      .it_value = {time.count() / 1'000'000, static_cast<suseconds_t>(time.count() % 1'000'000)}};
  ::setitimer(ITIMER_PROF, &timer, nullptr);
  const rlimit limit{bytes, data_limit().rlim_max};
  ::setrlimit(RLIMIT_DATA, &limit);
}

}  // namespace

int process_id() { return ::getpid(); }

bool is_forked() { return ::getpid() != kLoadingProcess; }

Handle ChildProcess::spawn(const std::filesystem::path& program,
                           const std::vector<std::string>& arguments) {
  std::array<int, 2> ends{};
  if (!posix::connect_sockets(ends)) throw_system_error("", "cannot connect to a child process");
  Handle ours(ends[0]);
  const Handle its(ends[1]);
  const std::optional<pid_t> child =
      posix::spawn(program, arguments,
                   {.input = ends[1],
                    .blocked_signals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM},
                    .leads_session = true});
  if (!child) return {};
  process_ = *child;
  return ours;
}

void ChildProcess::reap(bool waits) {
  int status = 0;
  pid_t found = 0;
  do {
    found = ::waitpid(static_cast<pid_t>(process_), &status, waits ? 0 : WNOHANG);
  } while (found < 0 && errno == EINTR);
  if (found > 0) status_ = status;
  if (found != 0) process_ = 0;
}

void ChildProcess::stop() {
  if (!is_running()) return;
  ::kill(-static_cast<pid_t>(process_), SIGKILL);  // It leads a process group.
  reap(/*waits=*/true);
}

bool ChildProcess::ran_out_of_time() const {
  return status_ && WIFSIGNALED(*status_) && WTERMSIG(*status_) == SIGPROF;
}

std::optional<int> ChildProcess::exit_code() const {
  return status_ && WIFEXITED(*status_) ? std::optional(WEXITSTATUS(*status_)) : std::nullopt;
}

std::string ChildProcess::cause_of_death() const {
  if (!status_) return "cause unknown";
  if (exit_code()) return fmt::format("exit code {}", *exit_code());
  if (WTERMSIG(*status_) == SIGKILL) return "killed, perhaps for lack of memory";
  return ::strsignal(WTERMSIG(*status_));
}

void Host::wait_until_gone() const {
  // A fork of the host may hold its end open. And PR_SET_PDEATHSIG follows a thread, not a process.
  constexpr int kMilliseconds = 100;
  pollfd hangup{.fd = STDIN_FILENO};
  while (::getppid() == id && ::poll(&hangup, 1, kMilliseconds) <= 0) {
  }
}

ResourceLimits::ResourceLimits(double seconds, std::uint64_t bytes) {
  const std::uint64_t before = data_limit().rlim_cur;
  lift_ = [before]() noexcept { set_limits({}, before); };
  const std::chrono::duration<double> time(std::clamp(seconds, 1e-3, 1e9));
  set_limits(std::chrono::duration_cast<std::chrono::microseconds>(time),
             std::min(before, posix::data_in_use() + bytes));
}

void make_expendable() {
  constexpr rlimit kNoCore{0, 0};
  ::setrlimit(RLIMIT_CORE, &kNoCore);
  posix::volunteer_for_lack_of_memory();
}

}  // namespace regraft
