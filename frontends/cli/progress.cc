#include "frontends/cli/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <tuple>

#include "graph/platform/signals.h"
#include "graph/support/text.h"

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

Progress::Shown Progress::show(std::string doing, bool is_wanted) {
  if (!is_wanted || ::isatty(STDERR_FILENO) == 0) return {};
  detail({});
  // The thread inherits this, and so takes no signal that the main one is holding back.
  const HeldSignals held;
  return Shown(
      [this, doing = std::move(doing)](const std::stop_token& stop) { show_until(stop, doing); });
}

void Progress::detail(std::string text) {
  const std::scoped_lock lock(mutex_);
  detail_ = std::move(text);
}

void Progress::show_until(const std::stop_token& stop, const std::string& doing) {
  std::condition_variable_any stopping;
  std::unique_lock lock(mutex_);
  int seconds = 0;
  while (!stopping.wait_for(lock, stop, std::chrono::seconds(1),
                            [&] { return stop.stop_requested(); }))
    replace_line(printable(fmt::format("[{} s] {}{}", ++seconds, doing, detail_)));
  if (seconds > 0) replace_line("");
}

}  // namespace regraft::cli
