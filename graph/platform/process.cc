#include "graph/platform/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "graph/platform/bytes.h"
#include "regraft/error.h"

namespace regraft {
namespace {

/// The number changes with the protocol, so that a program of another release refuses to serve.
constexpr const char* kChildFlag = "--child-process-2";

const pid_t kLoadingProcess = ::getpid();

/// `dladdr` would give the path as it was typed, which may be relative, or a link.
std::filesystem::path folder_of_this_binary() {
  const auto address = reinterpret_cast<std::uintptr_t>(&folder_of_this_binary);
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    std::size_t dash = 0;
    const std::uintptr_t start = std::stoull(line, &dash, 16);
    const std::uintptr_t end = std::stoull(line.substr(dash + 1), nullptr, 16);
    if (start <= address && address < end && line.find('/') != std::string::npos)
      return std::filesystem::path(line.substr(line.find('/'))).parent_path();
  }
  throw Error("/proc/self/maps", "cannot find regraft's own file in it; is /proc mounted?");
}

/// With the socket as its standard input, and no output: a crash's last words are not for the user.
pid_t spawn(const std::filesystem::path& program, const char* const* arguments, int socket) {
  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);

  // It ends with its host, and not by the signals that ask the host to end.
  sigset_t all{}, blocked{};
  ::sigfillset(&all);
  ::sigemptyset(&blocked);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) ::sigaddset(&blocked, signal);
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setsigmask(&attributes, &blocked);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  const int failure = ::posix_spawn(&child, program.c_str(), &files, &attributes,
                                    const_cast<char* const*>(arguments), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (failure == 0) return child;
  errno = failure;
  throw_system_error(program, "cannot start this program, which regraft's library needs");
}

/// A sanitizer reserves terabytes, so a limit has to start from here.
std::uint64_t data_in_use() {
  std::ifstream sizes("/proc/self/statm");
  std::uint64_t pages = 0;
  for (int column = 0; column < 6; ++column) sizes >> pages;
  return pages * ::getpagesize();
}

rlimit data_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_DATA, &limit);
  return limit;
}

/// No time means no limit.
void set_limits(std::chrono::microseconds time, std::uint64_t bytes) {
  const itimerval timer{.it_value = {time.count() / 1'000'000, time.count() % 1'000'000}};
  ::setitimer(ITIMER_PROF, &timer, nullptr);
  const rlimit limit{bytes, data_limit().rlim_max};
  ::setrlimit(RLIMIT_DATA, &limit);
}

}  // namespace

[[gnu::weak]] std::filesystem::path program_location() { return "../bin/regraft"; }

std::filesystem::path program_path() {
  return (folder_of_this_binary() / program_location()).lexically_normal();
}

bool is_forked() { return ::getpid() != kLoadingProcess; }

ChildProcess::ChildProcess(const std::string& role, const std::string& argument,
                           std::function<void()> on_wait) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("", "cannot connect to a child process");
  const Channel childs_end(ends[1]);
  // A fork of the host may hold the child's end open, so the socket alone does not tell of a crash.
  channel_.emplace(ends[0], [this, on_wait = std::move(on_wait)] {
    if (on_wait) on_wait();
    if (!is_running()) throw Disconnected();
  });
  const std::string host = std::to_string(::getpid());
  const std::array<const char*, 6> arguments{"regraft", kChildFlag, host.c_str(), role.c_str(),
                                             argument.c_str()};
  id_ = spawn(program_path(), arguments.data(), ends[1]);
}

void ChildProcess::reap(int options) {
  int status = 0;
  const pid_t found = TEMP_FAILURE_RETRY(::waitpid(id_, &status, options));
  if (found > 0) status_ = status;
  if (found != 0) id_ = 0;
}

bool ChildProcess::is_running() {
  if (id_ != 0) reap(WNOHANG);
  return id_ != 0;
}

void ChildProcess::stop() {
  if (!is_running()) return;
  ::kill(-id_, SIGKILL);  // It leads a process group.
  reap(0);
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

std::optional<Host> Host::from(std::span<char* const> arguments) {
  if (arguments.size() != 5 || std::string_view(arguments[1]) != kChildFlag) return std::nullopt;
  Host host{.role = arguments[3], .argument = arguments[4]};
  std::istringstream(arguments[2]) >> host.id;
  ::prctl(PR_SET_NAME, ("regraft-" + host.role).c_str());
  return host;
}

Channel Host::connect() { return Channel(::dup(STDIN_FILENO)); }

void Host::wait_until_gone() const {
  // A fork of the host may hold its end open. And PR_SET_PDEATHSIG follows a thread, not a process.
  constexpr int kMilliseconds = 100;
  pollfd hangup{.fd = STDIN_FILENO, .events = POLLRDHUP};
  while (::getppid() == id && ::poll(&hangup, 1, kMilliseconds) <= 0) {
  }
}

ResourceLimits::ResourceLimits(double seconds, std::uint64_t bytes)
    : bytes_before_(data_limit().rlim_cur) {
  const std::chrono::duration<double> time(std::clamp(seconds, 1e-3, 1e9));
  set_limits(std::chrono::duration_cast<std::chrono::microseconds>(time),
             std::min(bytes_before_, data_in_use() + bytes));
}

ResourceLimits::~ResourceLimits() { set_limits({}, bytes_before_); }

void make_expendable() {
  constexpr rlimit kNoCore{0, 0};
  ::setrlimit(RLIMIT_CORE, &kNoCore);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

}  // namespace regraft
