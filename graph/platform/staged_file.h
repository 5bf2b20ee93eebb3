// Output that appears whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/platform/bytes.h"
#include "graph/platform/file_system.h"
#include "graph/platform/signals.h"

namespace regraft {

/// A file written beside its destination, with no name. Unless it is committed, it leaves no trace
/// and the destination stays as it was, however the process ends.
class StagedFile {
 public:
  /// It may replace a regular file, and then gets that file's owner and permissions.
  explicit StagedFile(std::filesystem::path destination);
  /// It replaces nothing, and gets the owner and permissions of `like`, if that exists.
  StagedFile(std::filesystem::path destination, const std::filesystem::path& like);

  void write(std::string_view bytes);
  /// They may be read only later, at the latest in `finish`.
  void write(Bytes bytes);

  /// Waits until the bytes are on disk. After it, committing is quick, and only naming can fail.
  void finish();
  void commit();

 private:
  void open(const std::filesystem::path& like);
  void write_pending();

  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  /// Only outside Linux and on NFS, where the file has to bear its temporary name all along.
  std::optional<Sweeper> sweeper_;
  Handle handle_;
  std::uint64_t written_ = 0;
  bool may_replace_;
  std::vector<Bytes> pending_;
  std::uint64_t pending_size_ = 0;
};

}  // namespace regraft
