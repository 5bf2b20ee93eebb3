#include "graph/platform/signals.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "graph/platform/isolated.h"

namespace regraft {

HeldSignals::HeldSignals() {
  sigset_t all{};
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before_);
}

HeldSignals::~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

Sweeper::Sweeper(const std::filesystem::path& path) {
  // The child lives long, and must not keep open the pipe that another thread is about to wait on.
  const auto no_other_child = hold_off_children();
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error(path, "cannot make a pipe");
  const Stream waiting(::fdopen(ends[0], "r"));
  channel_.reset(::fdopen(ends[1], "w"));
  const HeldSignals held;  // For good, in the child: Ctrl-C reaches it too.
  child_ = ::fork();
  if (child_ < 0) throw_system_error(path, "cannot start a process");
  if (child_ > 0) return;
  ::setsid();
  channel_.reset();
  static_cast<void>(std::fgetc(waiting.get()));  // A byte, or the end of the parent.
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
  ::_exit(0);
}

Sweeper::~Sweeper() {
  // Closing alone would not do, since later children have this end open too.
  static_cast<void>(std::fputc(0, channel_.get()));
  channel_.reset();
  while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace regraft
