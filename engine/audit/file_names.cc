#include "engine/audit/file_names.h"

#include <map>
#include <set>

#include "graph/platform/file_system.h"
#include "graph/platform/staged_file.h"
#include "graph/support/paths.h"

namespace regraft::engine {
namespace {

namespace fs = std::filesystem;

/// The file itself may be a link: what it names starts from the folder of that.
fs::path real_place(const fs::path& file) { return real_path(folder_of(file)) / file.filename(); }

bool is_on_disk(const LoadedFile& file) { return !file.location.is_builtin && !file.location.text; }

}  // namespace

std::vector<std::string> audit_names(std::span<const LoadedFile> files) {
  std::set<fs::path> target_folders;  // Each sorts after those above it.
  for (const LoadedFile& file : files) {
    if (is_on_disk(file) && file.kind == LoadedFile::Kind::Target)
      target_folders.insert(real_place(file.location.path).parent_path());
  }
  std::vector<std::string> names;
  std::map<fs::path, fs::path> owners;
  for (const LoadedFile& file : files) {
    if (!is_on_disk(file)) {
      names.push_back(file.location.path.generic_string());
      continue;
    }
    const fs::path path = real_place(file.location.path);
    fs::path base = path.parent_path();
    for (const fs::path& folder : target_folders) {
      if (is_inside(path, folder)) base = folder;
    }
    while (owners.emplace(path.lexically_relative(base), path).first->second != path &&
           base.has_relative_path())
      base = base.parent_path();
    names.push_back(path.lexically_relative(base).generic_string());
  }
  return names;
}

std::string path_from(const fs::path& folder, const fs::path& file) {
  return real_place(file).lexically_relative(real_path(folder)).generic_string();
}

}  // namespace regraft::engine
