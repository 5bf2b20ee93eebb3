// A line on standard error that shows slow work going on. It appears only on a terminal, and only
// once the work has taken a second.
#pragma once

#include <absl/functional/function_ref.h>

#include <mutex>
#include <string>
#include <thread>

namespace regraft::cli {

class Progress {
 public:
  /// The line is gone when this is. Nothing else may be printed meanwhile.
  using Shown = std::jthread;

  [[nodiscard]] Shown show(std::string doing, bool is_wanted);
  /// Follows what is being done, until the next `show`.
  void detail(std::string text);
  /// Erases the line for other output. It is back a second later.
  void interrupt(absl::FunctionRef<void()> print);

 private:
  void show_until(const std::stop_token& stop, const std::string& doing);

  std::mutex mutex_;
  std::string detail_;
};

}  // namespace regraft::cli
