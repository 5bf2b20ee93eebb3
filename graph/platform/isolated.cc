#include "graph/platform/isolated.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <memory>
#include <mutex>
#include <utility>

#include "graph/platform/bytes.h"

namespace regraft {
namespace {

constexpr rlim_t kMostSeconds = 20;
/// Beyond what the parent has, which may be a big model, or a sanitizer's terabytes.
constexpr rlim_t kMostBytes = rlim_t{4} << 30U;

/// Forking concerns the whole process, so there is one for all.
std::shared_mutex& fork_gate() {
  static std::shared_mutex gate;
  return gate;
}

rlim_t data_in_use() {
  std::ifstream sizes("/proc/self/statm");
  rlim_t pages = 0;
  for (int column = 0; column < 6; ++column) sizes >> pages;
  return pages * ::getpagesize();
}

[[noreturn]] void be_child(int channel, absl::FunctionRef<void(Report)> work) noexcept {
  constexpr rlimit kSeconds{kMostSeconds, kMostSeconds}, kNoCore{0, 0};
  const rlim_t most = data_in_use() + kMostBytes;
  const rlimit bytes{most, most};
  ::setrlimit(RLIMIT_CPU, &kSeconds);
  ::setrlimit(RLIMIT_DATA, &bytes);
  ::setrlimit(RLIMIT_CORE, &kNoCore);
  // A child that waits for a lock of its parent's uses no processor time.
  static_cast<void>(std::signal(SIGALRM, SIG_DFL));
  ::alarm(10 * kMostSeconds);
  std::construct_at(&fork_gate());
  // A crash is an answer here, and its last words are not for the user.
  ::close(STDERR_FILENO);
  std::FILE* stream = ::fdopen(channel, "w");
  work([&](std::string_view message) {
    fmt::print(stream, "{}{}", message.substr(0, message.find('\0')), '\0');
    static_cast<void>(std::fflush(stream));
  });
  ::_exit(0);
}

}  // namespace

std::vector<std::string> run_isolated(absl::FunctionRef<void(Report)> work) {
  std::unique_lock alone(fork_gate());
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("", "cannot make a pipe");
  const Stream channel(::fdopen(ends[0], "r"));
  const pid_t child = ::fork();
  if (child == 0) be_child(ends[1], work);
  ::close(ends[1]);
  if (child < 0) throw_system_error("", "cannot start a process");
  alone.unlock();
  std::vector<std::string> messages;
  std::string message;
  // A signal that the program handles interrupts these waits, and must not pass for an answer.
  while (std::feof(channel.get()) == 0) {
    const int byte = std::fgetc(channel.get());
    if (byte == 0) messages.push_back(std::exchange(message, {}));
    if (byte > 0) message.push_back(static_cast<char>(byte));
  }
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return messages;
}

std::shared_lock<std::shared_mutex> hold_off_children() { return std::shared_lock(fork_gate()); }

}  // namespace regraft
