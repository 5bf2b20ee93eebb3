// What a folder of models holds.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "regraft/error.h"

namespace regraft::frontend {

/// All its paths are from the folder.
struct Listing {
  enum class Kind : std::uint8_t {
    Folder,
    Model,
    Data,  ///< Of one of the models.
    Link,  ///< One that stays a link. The others count as what they lead to.
    Other,
  };

  /// Where a model's result keeps its external data.
  struct DataFile {
    std::filesystem::path path;
    bool is_shared = false;
  };

  /// A folder comes before what it holds.
  std::map<std::filesystem::path, Kind> entries;
  std::map<std::filesystem::path, DataFile> models;
  /// What each link has to say in the output.
  std::map<std::filesystem::path, std::filesystem::path> link_targets;
  std::vector<Diagnostic> warnings;
};

/// `output` is canonical, and is left out if it lies inside. Throws `Error` if there is no model,
/// or if something cannot be read.
Listing list_folder(const std::filesystem::path& folder, const std::filesystem::path& output);

/// Shows `visit` each entry at any depth, by its path from the folder, and follows no link. It
/// enters a subfolder if `visit` returns true. Throws `Error`.
void walk_folder(const std::filesystem::path& folder,
                 absl::FunctionRef<bool(const std::filesystem::path&)> visit);

}  // namespace regraft::frontend
