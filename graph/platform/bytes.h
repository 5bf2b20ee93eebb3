// Bytes that may stay on disk, or uncomputed, until someone needs them.
#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/platform/handle.h"
#include "regraft/options.h"

namespace regraft {

/// Where bytes come from. Several threads may read at once.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual void read(std::uint64_t offset, std::span<char> into) const = 0;
  /// Roughly how many times each byte is worked on as it is read.
  virtual int cost() const { return 0; }
};

/// Immutable bytes, in memory or in a range of a source.
class Bytes {
 public:
  /// From this `cost`, bytes are better stored than computed again.
  static constexpr int kTooCostly = 12;

  Bytes() = default;
  explicit Bytes(std::string bytes) : memory_(std::move(bytes)), size_(memory_.size()) {}
  Bytes(std::shared_ptr<const ByteSource> source, std::uint64_t offset, std::uint64_t size)
      : source_(std::move(source)), offset_(offset), size_(size) {}
  /// `read` computes the bytes from an offset, each time that they are asked for.
  static Bytes computed(std::uint64_t size, int cost,
                        std::function<void(std::uint64_t, std::span<char>)> read);
  static Bytes join(std::vector<Bytes> pieces);

  std::uint64_t size() const { return size_; }
  bool is_in_memory() const { return !source_; }
  int cost() const { return source_ ? source_->cost() : 0; }
  const ByteSource* source() const { return source_.get(); }

  /// Gives fewer than `count` bytes if they end sooner.
  std::string read(std::uint64_t start = 0, std::uint64_t count = UINT64_MAX) const;
  /// There must be enough to fill it.
  void read_into(std::uint64_t start, std::span<char> into) const;
  /// Shows `reader` the bytes in order, a bounded piece at a time.
  void stream(absl::FunctionRef<void(std::string_view)> reader) const;

 private:
  std::string memory_;
  std::shared_ptr<const ByteSource> source_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
};

/// A regular file. Every failure is an `Error` that names it.
class File final : public ByteSource {
 public:
  /// Keeps the file open, so that it stays readable when another takes its name.
  static std::shared_ptr<File> open(const std::filesystem::path& path);
  /// Opens the file anew for each read: a model may have more data files than we may hold open.
  static std::shared_ptr<File> refer(const std::filesystem::path& path);
  /// A copy of `contents` that has no path, and on Linux is on no disk. Messages call it by `name`.
  static std::shared_ptr<File> in_memory(const std::filesystem::path& name,
                                         std::string_view contents);
  /// The same of several pieces, of which only those in memory are copied. The file has zeros for
  /// the others, which `piece_at` gives.
  static std::shared_ptr<File> of_pieces(std::vector<Bytes> pieces);
  static std::shared_ptr<File> of(const Source& source);
  /// An empty file without a name, which goes away with its last reader.
  static std::shared_ptr<File> temporary();

  /// All of it, with the pieces that were not copied.
  static Bytes contents(const std::shared_ptr<const File>& file);

  std::uint64_t size() const { return size_; }
  /// Whether whoever opens its path now gets this open file, as it was then.
  bool is_at_its_path() const;
  /// Fails if someone has written to the file since it was opened, going by its size and time.
  void read(std::uint64_t offset, std::span<char> into) const override;
  /// Null unless a piece that was not copied starts there.
  const Bytes* piece_at(std::uint64_t offset) const;
  void append(std::string_view bytes);

  /// Shows `reader` the whole of an open file. Only the pages that it touches are read.
  void map(absl::FunctionRef<void(std::string_view)> reader) const;

 private:
  std::filesystem::path path_;
  Handle handle_;
  std::uint64_t size_ = 0;
  std::optional<std::chrono::nanoseconds> last_written_;  ///< Nothing for a file of our own.
  std::map<std::uint64_t, Bytes> pieces_;
};

std::string read_file(const Source& source);

}  // namespace regraft
