#include "engine/load/file_search.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <utility>

#include "graph/platform/file_system.h"
#include "graph/support/glob.h"
#include "regraft/error.h"

namespace regraft::engine {

namespace fs = std::filesystem;

bool is_yaml(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return extension == ".yaml" || extension == ".yml";
}

std::vector<fs::path> FileSearch::expand(const fs::path& folder, std::string_view pattern) {
  std::error_code absent;
  if (fs::exists(folder / pattern, absent)) return {folder / pattern};
  std::vector<fs::path> found{folder};
  for (const fs::path& part : fs::path(pattern)) {
    for (const fs::path& parent : std::exchange(found, {})) {
      if (part.string().find_first_of("*?[") == std::string::npos) {
        if (fs::exists(parent / part, absent)) found.push_back(parent / part);
        continue;
      }
      for (const fs::directory_entry& entry : list(parent)) {
        const fs::path name = entry.path().filename();
        if (name_matches(name.string(), part.string())) found.push_back(parent / name);
      }
    }
  }
  return found;
}

std::vector<fs::path> FileSearch::yaml_files_in(const fs::path& folder) {
  std::vector<fs::path> found;
  std::vector<fs::path> pending{folder};
  std::error_code unreadable;
  while (!pending.empty()) {
    const std::vector<fs::directory_entry> entries = list(pending.back());
    pending.pop_back();
    for (const fs::directory_entry& entry : entries) {
      if (entry.path().filename().string().starts_with('.')) continue;
      if (!entry.is_directory(unreadable)) {
        if (is_yaml(entry.path())) found.push_back(entry.path());
      } else if (!is_link(entry.path())) {
        pending.push_back(entry.path());
      }
    }
  }
  return found;
}

std::vector<fs::directory_entry> FileSearch::list(const fs::path& folder) {
  constexpr std::size_t kMostFilesSeen = 200'000;
  std::vector<fs::directory_entry> entries;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    if (++seen_ > kMostFilesSeen) {
      throw Error(folder, fmt::format("the search for rule files has passed {} files; name "
                                      "a smaller folder, or a narrower pattern",
                                      kMostFilesSeen));
    }
    entries.push_back(*entry);
  }
  return entries;
}

}  // namespace regraft::engine
