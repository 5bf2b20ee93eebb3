// Cleaning up in spite of Ctrl-C, with no signal handler: a library cannot own those.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>

#include "graph/platform/bytes.h"

namespace regraft {

/// While it lives, signals to this thread wait. For a few quick steps that belong together.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

 private:
  sigset_t before_{};
};

/// Removes a file or a folder when it goes, or just after the process ends in any other way. It
/// costs a child process, so a file that needs no name is better off without one.
class Sweeper {
 public:
  explicit Sweeper(const std::filesystem::path& path);
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;
  ~Sweeper();

 private:
  pid_t child_ = 0;
  Stream channel_;
};

}  // namespace regraft
