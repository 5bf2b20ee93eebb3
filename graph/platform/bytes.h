// Bytes that may stay on disk until someone needs them.
#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "regraft/options.h"

namespace regraft {

struct CloseStream {
  void operator()(std::FILE* stream) const;
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

/// Throws an `Error` that names `file`, what was tried, and the cause in `errno`.
[[noreturn]] void throw_system_error(const std::filesystem::path& file, std::string_view action);

/// A regular file. Every failure is an `Error` that names it.
class File {
 public:
  /// Keeps the file open, so that it stays readable when another takes its name.
  static std::shared_ptr<File> open(const std::filesystem::path& path);
  /// Opens the file anew for each read: a model may have more data files than we may hold open.
  static std::shared_ptr<File> refer(const std::filesystem::path& path);
  /// A copy of `contents` that is on no disk. Messages call it by `name`.
  static std::shared_ptr<File> in_memory(const std::filesystem::path& name,
                                         std::string_view contents);
  static std::shared_ptr<File> of(const Source& source);
  /// An empty file without a name, which goes away with its last reader.
  static std::shared_ptr<File> temporary();

  std::uint64_t size() const { return size_; }
  /// Fails if someone has written to the file since it was opened, going by its size and time.
  void read(std::uint64_t offset, std::span<char> into) const;
  void append(std::string_view bytes);

  /// Shows `reader` the whole of an open file. Only the pages that it touches are read.
  void map(absl::FunctionRef<void(std::string_view)> reader) const;

 private:
  std::filesystem::path path_;
  Stream stream_;
  std::uint64_t size_ = 0;
  std::optional<std::chrono::nanoseconds> last_written_;  ///< Nothing for a file of our own.
};

/// Immutable bytes, in memory or in a range of a file.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string bytes) : memory_(std::move(bytes)), size_(memory_.size()) {}
  Bytes(std::shared_ptr<const File> file, std::uint64_t offset, std::uint64_t size)
      : file_(std::move(file)), offset_(offset), size_(size) {}

  std::uint64_t size() const { return size_; }
  /// Gives fewer than `count` bytes if they end sooner.
  std::string read(std::uint64_t start = 0, std::uint64_t count = UINT64_MAX) const;

  /// Shows `reader` the bytes in order, a bounded piece at a time.
  void stream(absl::FunctionRef<void(std::string_view)> reader) const;

 private:
  std::string memory_;
  std::shared_ptr<const File> file_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
};

std::string read_file(const Source& source);

}  // namespace regraft
