// A data file that several models refer to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/platform/staged_file.h"

namespace regraft::ir {

/// It holds equal tensors once, whichever models have them.
class SharedData {
 public:
  /// As for a `StagedFile` that replaces nothing.
  SharedData(std::filesystem::path path, const std::filesystem::path& like)
      : file_(std::move(path), like) {}

  /// Where these bytes are. They are appended if they are new.
  std::uint64_t offset_of(const Bytes& bytes);
  std::uint64_t size() const { return size_; }
  void commit() { file_.commit(); }

 private:
  struct Stored {
    Bytes bytes;
    std::uint64_t offset;
  };

  StagedFile file_;
  std::uint64_t size_ = 0;
  /// By their size and their first bytes.
  std::map<std::pair<std::uint64_t, std::string>, std::vector<Stored>> stored_;
};

}  // namespace regraft::ir
