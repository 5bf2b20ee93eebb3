#include "progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <tuple>

#include "support/signals.h"
#include "support/text.h"

namespace regraft::cli {
namespace {

/// Without stdio, whose lock a forked child could inherit while it is held. A line that wrapped
/// could not be erased.
void replace_line(std::string_view text) {
  winsize terminal{};
  const bool has_width = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col > 0;
  const std::string line =
      fmt::format("\r{:.{}}\x1B[K", text, has_width ? terminal.ws_col - 1 : 79);
  std::ignore = ::write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace

Progress::Progress(std::string doing) : doing_(std::move(doing)) {
  if (::isatty(STDERR_FILENO) == 0) return;
  // The thread inherits this, and so takes no signal that the main one is holding back.
  const HeldSignals held;
  shower_ = std::jthread([this](const std::stop_token& stop) { show_until(stop); });
}

RewriteOptions Progress::following(RewriteOptions options) {
  options.on_progress = [this](std::string_view stage, std::size_t firings) {
    const std::scoped_lock lock(mutex_);
    detail_ = fmt::format(": stage {}, {}", stage, counted(firings, "firing"));
  };
  return options;
}

void Progress::show_until(const std::stop_token& stop) {
  std::condition_variable_any stopping;
  std::unique_lock lock(mutex_);
  int seconds = 0;
  while (!stopping.wait_for(lock, stop, std::chrono::seconds(1),
                            [&] { return stop.stop_requested(); }))
    replace_line(printable(fmt::format("[{} s] {}{}", ++seconds, doing_, detail_)));
  if (seconds > 0) replace_line("");
}

}  // namespace regraft::cli
