#include "frontends/cli/progress.h"

#include <fmt/format.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>

#include "graph/platform/signals.h"
#include "graph/platform/system.h"
#include "graph/support/text.h"

namespace regraft::cli {
namespace {

/// A line that wrapped could not be erased.
void replace_line(std::string_view text) {
  const std::string line = fmt::format("\r{:.{}}\x1B[K", text, terminal_width().value_or(1) - 1);
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

}  // namespace

Progress::Shown Progress::show(std::string doing, bool is_wanted) {
  if (!is_wanted || !terminal_width()) return {};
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

void Progress::interrupt(absl::FunctionRef<void()> print) {
  const std::scoped_lock lock(mutex_);
  if (terminal_width()) replace_line("");
  print();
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
