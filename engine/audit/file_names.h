// What an audit calls files. The names depend neither on the current folder nor on how the user
// wrote the paths, and tell nothing of the folders above.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "engine/load/target.h"

namespace regraft::engine {

/// For each file, its path from the folder of the nearest target file above it, or else its own
/// name. Where an earlier file has that name, folders are added.
std::vector<std::string> audit_names(std::span<const LoadedFile> files);

/// The way from a folder to a file, or to a link of that name.
std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& file);

}  // namespace regraft::engine
