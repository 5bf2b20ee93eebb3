// A folder that appears whole or not at all.
#pragma once

#include <filesystem>

#include "graph/platform/signals.h"

namespace regraft {

/// It is filled beside its destination, under another name. Unless it is committed, it leaves no
/// trace and the destination stays as it was, however the process ends.
class StagedFolder {
 public:
  /// `destination` must be canonical. The folder gets the owner and permissions of `like`.
  StagedFolder(std::filesystem::path destination, const std::filesystem::path& like);

  /// Where it is until it is committed.
  const std::filesystem::path& path() const { return path_; }
  void add_folder(const std::filesystem::path& relative, const std::filesystem::path& like) const;
  void add_link(const std::filesystem::path& relative, const std::filesystem::path& target) const;
  /// A folder that is at the destination is deleted, with all that it holds.
  void commit();

 private:
  void check(const std::error_code& failure, const std::filesystem::path& relative = {}) const;

  std::filesystem::path destination_;
  std::filesystem::path path_;
  Sweeper sweeper_;
};

}  // namespace regraft
