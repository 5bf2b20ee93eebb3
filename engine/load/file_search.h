// Finds files on disk by pattern and by folder, with bounded work.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <vector>

namespace regraft::engine {

bool is_yaml(const std::filesystem::path& path);

/// Throws `Error` once it has looked at too many files: a stranger's target may name `/`, or a
/// pattern that runs in circles. What cannot be read, and what is hidden, is passed over.
class FileSearch {
 public:
  /// The file or folder of that very name, or else those that fit it as a pattern.
  std::vector<std::filesystem::path> expand(const std::filesystem::path& folder,
                                            std::string_view pattern);
  /// At any depth.
  std::vector<std::filesystem::path> yaml_files_in(const std::filesystem::path& folder);

 private:
  std::vector<std::filesystem::directory_entry> list(const std::filesystem::path& folder);

  std::size_t seen_ = 0;
};

}  // namespace regraft::engine
