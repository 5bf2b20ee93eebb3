#include "engine/library.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "engine/builtin_files.h"
#include "support/bytes.h"
#include "support/text.h"

namespace regraft::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBuiltinPrefix = "builtin:";
constexpr std::string_view kTargetFolder = "targets";

bool is_yaml(const fs::path& path) {
  return path.extension() == ".yaml" || path.extension() == ".yml";
}

std::vector<Location> find_builtin(const std::string& pattern) {
  std::vector<Location> found;
  for (const BuiltinFile& file : builtin_files()) {
    if (::fnmatch(pattern.c_str(), std::string(file.path).c_str(),
                  FNM_PATHNAME | FNM_LEADING_DIR) == 0) {
      found.push_back({file.path, /*is_builtin=*/true});
    }
  }
  return found;
}

std::vector<fs::path> expand(const fs::path& folder, std::string_view pattern) {
  std::error_code absent;
  if (fs::exists(folder / pattern, absent)) return {folder / pattern};
  std::string literal_folder;
  for (const char character : folder.string())
    literal_folder += character == '/' ? "/" : std::string{'\\', character};
  glob_t matches{};
  ::glob((fs::path(literal_folder) / pattern).c_str(), GLOB_NOSORT, nullptr, &matches);
  const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, ::globfree);
  return {matches.gl_pathv, matches.gl_pathv + matches.gl_pathc};
}

/// The YAML files in the folder that `reference` points into, written as it would be.
std::vector<std::string> files_beside(std::string_view reference, const fs::path& folder) {
  const fs::path parent = fs::path(reference).parent_path();
  std::vector<std::string> files;
  for (const fs::path& path : expand(folder / parent, "*.y*ml"))
    files.push_back(parent / path.filename());
  std::ranges::sort(files);
  return files;
}

/// The files that a name would find through `REGRAFT_PATH`, be they targets or not.
std::map<std::string, fs::path> files_on_path() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): regraft never changes its environment.
  const char* folders = std::getenv("REGRAFT_PATH");
  std::map<std::string, fs::path> files;
  for (const std::string_view folder :
       absl::StrSplit(folders ? folders : "", ':', absl::SkipEmpty())) {
    for (const std::string_view pattern : {"*.yaml", "*.yml", "*/*.yaml", "*/*.yml"}) {
      for (const fs::path& path : expand(folder, pattern)) {
        if (pattern[1] != '/' || path.stem() == path.parent_path().filename())
          files.emplace(path.stem(), path);
      }
    }
  }
  return files;
}

}  // namespace

std::string Location::identity() const {
  std::error_code absent;
  return is_builtin ? fmt::format("{}{}", kBuiltinPrefix, path.string())
                    : fs::weakly_canonical(fs::absolute(path), absent).string();
}

std::shared_ptr<const matcher::SourceFile> Location::read() const {
  const std::string name = path.string();
  if (!is_builtin) return std::make_shared<matcher::SourceFile>(name, read_file(path));
  return std::make_shared<matcher::SourceFile>(
      name, std::string(std::ranges::find(builtin_files(), name, &BuiltinFile::path)->text));
}

std::vector<Location> find_rule_files(std::string_view reference, const fs::path& folder) {
  if (reference.starts_with(kBuiltinPrefix)) {
    return find_builtin(std::string(reference.substr(
        kBuiltinPrefix.size(), reference.find_last_not_of('/') + 1 - kBuiltinPrefix.size())));
  }
  std::vector<Location> found;
  std::error_code unreadable;
  for (const fs::path& path :
       reference.empty() ? std::vector<fs::path>() : expand(folder, reference)) {
    if (!fs::is_directory(path, unreadable))
      found.push_back({.path = path, .is_named = path == folder / reference});
    for (fs::recursive_directory_iterator
             entry(path, fs::directory_options::skip_permission_denied, unreadable),
         end;
         entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (is_yaml(entry->path()) && !entry->is_directory(unreadable)) {
        found.push_back({entry->path()});
      }
    }
  }
  std::ranges::sort(found, {}, &Location::path);
  return found;
}

std::optional<Location> find_target(std::string_view reference, const fs::path& folder) {
  if (std::ranges::count(builtin_target_names(), reference) > 0) {
    return Location{fmt::format("{}/{}.yaml", kTargetFolder, reference), /*is_builtin=*/true};
  }
  std::error_code absent;
  const fs::file_status status = fs::status(folder / reference, absent);
  if (fs::exists(status) && !fs::is_directory(status)) return Location{folder / reference};
  const std::map<std::string, fs::path> files = files_on_path();
  const auto found = files.find(std::string(reference));
  return found == files.end() ? std::nullopt : std::optional(Location{found->second});
}

std::vector<std::pair<std::string, Location>> named_targets() {
  std::vector<std::pair<std::string, Location>> targets;
  const std::vector<std::string> builtin = builtin_target_names();
  for (const std::string& name : builtin) targets.emplace_back(name, *find_target(name));
  for (const auto& [name, path] : files_on_path()) {
    if (std::ranges::count(builtin, name) == 0) targets.emplace_back(name, Location{path});
  }
  return targets;
}

std::vector<std::string> builtin_target_names() {
  std::vector<std::string> names;
  for (const Location& file : find_builtin(fmt::format("{}/*.yaml", kTargetFolder)))
    names.push_back(file.path.stem());
  return names;
}

std::string no_rule_files(std::string_view reference, const fs::path& folder) {
  std::vector<std::string> nearby = files_beside(reference, folder);
  for (const BuiltinFile& file : builtin_files())
    nearby.push_back(fmt::format("{}{}", kBuiltinPrefix, file.path));
  const std::string prefixed = fmt::format("{}{}", kBuiltinPrefix, reference);
  return fmt::format("there is no rule file at '{}'{}", reference,
                     find_rule_files(prefixed).empty()
                         ? did_you_mean(reference, nearby)
                         : fmt::format("; did you mean '{}'?", prefixed));
}

std::string no_target(std::string_view reference, const fs::path& folder) {
  std::error_code absent;
  if (!reference.empty() && fs::is_directory(folder / reference, absent)) {
    const std::vector<std::string> inside = files_beside(fmt::format("{}/", reference), folder);
    return fmt::format("'{}' is a folder; name the target file in it{}", reference,
                       inside.size() == 1 ? fmt::format(", '{}'", inside[0]) : "");
  }
  std::vector<std::string> nearby;
  for (const auto& [name, location] : named_targets()) nearby.push_back(name);
  std::ranges::move(files_beside(reference, folder), std::back_inserter(nearby));
  std::string advice = did_you_mean(reference, nearby);
  if (advice.empty())
    advice = did_you_mean(fmt::format("{}.yml", reference), files_beside(reference, folder));
  if (advice.empty())
    advice = fmt::format("; the built-in ones are {}", fmt::join(builtin_target_names(), ", "));
  return fmt::format("'{}' is neither a built-in target nor a file, nor in REGRAFT_PATH{}",
                     reference, advice);
}

}  // namespace regraft::engine
