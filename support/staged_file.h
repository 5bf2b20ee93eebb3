// Output that appears whole or not at all.
#pragma once

#include <filesystem>
#include <string_view>

#include "support/bytes.h"

namespace regraft {

/// A file written under a temporary name beside its destination. Unless it is committed, it leaves
/// no trace and the destination stays as it was.
class StagedFile {
 public:
  explicit StagedFile(std::filesystem::path destination);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void write(std::string_view bytes);
  void write(const Bytes& bytes);

  /// Ends the writing and waits until the bytes are on disk. After it only the renaming can fail.
  void finish();
  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  Stream stream_;
};

/// Whether two paths are one file, or would be if it existed.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace regraft
