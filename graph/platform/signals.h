// Cleaning up in spite of Ctrl-C, with no signal handler: a library cannot own those.
#pragma once

#include <absl/functional/any_invocable.h>

#include <filesystem>
#include <string_view>

#include "graph/platform/bytes.h"
#include "graph/platform/process.h"

namespace regraft {

/// While it lives, signals to this thread wait, and so does Ctrl-C. For a few quick steps that
/// belong together.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { release_(); }

 private:
  absl::AnyInvocable<void() noexcept> release_;
};

/// Removes a file or a folder when it goes, or just after the process ends in any other way. It
/// costs a child process, so a file that needs no name is better off without one.
class Sweeper {
 public:
  static constexpr const char* kRole = "sweeper";
  /// What the child does.
  static void serve(const Host& host);

  /// Nothing need be at `path` yet.
  explicit Sweeper(const std::filesystem::path& path);
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;
  ~Sweeper();

 private:
  std::filesystem::path path_;
  ChildProcess child_;
};

/// A new folder under `$TMPDIR` that only its owner can enter, and that never outlives the process.
class TemporaryFolder {
 public:
  TemporaryFolder();
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Sweeper sweeper_;
};

/// Writes a new file in such a folder, where it need not appear at once, nor reach the disk.
void write_scratch_file(const std::filesystem::path& path, std::string_view start,
                        const Bytes& rest = {});

}  // namespace regraft
