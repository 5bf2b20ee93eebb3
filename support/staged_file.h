// Output that appears whole or not at all.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "support/bytes.h"
#include "support/signals.h"

namespace regraft {

/// A file written beside its destination, with no name. Unless it is committed, it leaves no trace
/// and the destination stays as it was, however the process ends.
class StagedFile {
 public:
  explicit StagedFile(std::filesystem::path destination);

  void write(std::string_view bytes);
  void write(const Bytes& bytes);

  /// Waits until the bytes are on disk. After it, committing is quick, and only naming can fail.
  void finish();
  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  /// Only on file systems such as NFS, where the file has to bear its temporary name all along.
  std::optional<Sweeper> sweeper_;
  Stream stream_;
};

/// Whether two paths are one file, or would be if it existed.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace regraft
