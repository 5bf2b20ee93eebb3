// A line on standard error that shows slow work going on. It appears only on a terminal, and only
// once the work has taken a second.
#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "regraft/regraft.h"

namespace regraft::cli {

/// The line is gone when this is. Nothing else may be printed meanwhile.
class Progress {
 public:
  /// `doing` is such as "verifying".
  explicit Progress(std::string doing);

  /// `options`, with the stage and the count of firings shown here. They must not outlive this.
  RewriteOptions following(RewriteOptions options);

 private:
  void show_until(const std::stop_token& stop);

  std::string doing_;
  std::mutex mutex_;
  std::string detail_;
  std::jthread shower_;  ///< The last member, so that it ends first.
};

auto with_progress(std::string doing, const auto& work) {
  const Progress progress(std::move(doing));
  return work();
}

inline Model load_with_progress(const std::filesystem::path& path) {
  return with_progress("reading " + path.string(), [&] { return Model::load(path); });
}

}  // namespace regraft::cli
