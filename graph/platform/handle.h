// An open file, pipe or socket, and what each system has its own calls for.
// `posix/` and `windows/` each define all of it.
#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace regraft {

/// A call that fails sets `errno`, and gives false, nothing, or a handle that is not open. A child
/// process inherits no handle.
class Handle {
 public:
  struct Status {
    std::uint64_t size = 0;
    std::chrono::nanoseconds last_written{};
    std::pair<std::uint64_t, std::uint64_t> identity;  ///< Of the device, and of the file on it.
  };

  Handle() = default;
  /// Takes over a file descriptor, or a `HANDLE` of Windows.
  explicit Handle(std::intptr_t native) : native_(native) {}
  Handle(Handle&& other) noexcept : native_(std::exchange(other.native_, kClosed)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(native_, other.native_);
    return *this;
  }
  ~Handle();

  /// The file may be replaced or removed while it is open.
  static Handle open(const std::filesystem::path& path);
  /// Fails if something has that name.
  static Handle create(const std::filesystem::path& path);
  /// The same, for a file that only its owner can read, and that goes away with the handle.
  static Handle create_temporary(const std::filesystem::path& path);
  /// A file that is on no disk, if the system has such files.
  static Handle create_in_memory();
  /// A file with no name until `link` gives it one, if the file system has such files.
  static Handle create_unnamed(const std::filesystem::path& folder);

  static Handle standard_input();
  /// Whatever the process prints to standard output from now on goes to standard error.
  static Handle take_standard_output();

  explicit operator bool() const { return native_ != kClosed; }
  std::intptr_t native() const { return native_; }
  bool is_terminal() const;
  std::optional<Status> status() const;

  /// Gives the count, which is 0 at the end. With an offset, several threads may read at once.
  std::optional<std::size_t> read(std::span<char> into, std::optional<std::uint64_t> offset) const;
  /// With an offset, several threads may write at once.
  bool write(std::string_view bytes, std::optional<std::uint64_t> offset) const;
  bool resize(std::uint64_t size) const;
  bool map(std::uint64_t size, absl::FunctionRef<void(std::string_view)> reader) const;

  /// Lets the disk start on a range, and does not wait.
  void start_sync(std::uint64_t offset, std::uint64_t size) const;
  bool sync() const;
  bool link(const std::filesystem::path& path) const;
  /// Gives it the owner and permissions of `like`, as far as we are allowed to.
  void copy_access(const std::filesystem::path& like) const;

 private:
  static constexpr std::intptr_t kClosed = -1;

  std::intptr_t native_ = kClosed;
};

}  // namespace regraft
