#include "engine/load/library.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "engine/load/file_search.h"
#include "engine/yaml/builtin_files.h"
#include "engine/yaml/yaml_tree.h"
#include "graph/platform/bytes.h"
#include "graph/platform/file_system.h"
#include "graph/platform/system.h"
#include "graph/support/glob.h"
#include "graph/support/paths.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBuiltinPrefix = "builtin:";
constexpr std::string_view kTargetFolder = "targets";

std::vector<Location> find_builtin(const std::string& pattern) {
  std::vector<Location> found;
  for (const BuiltinFile& file : builtin_files()) {
    if (path_matches(file.path, pattern)) {
      found.push_back({file.path, /*is_builtin=*/true});
    }
  }
  return found;
}

/// A file may come from a stranger, and errors quote what it names.
bool is_off_limits(const fs::path& path, const Origin& origin) {
  std::error_code absent;
  return origin && !is_yaml(path) && fs::is_regular_file(path, absent) &&
         !is_inside(real_path(path), real_path(*origin / "."));
}

std::string off_limits(std::string_view reference) {
  return fmt::format("'{}' is outside this file's folder, so it has to be a .yaml or .yml file",
                     reference);
}

/// The YAML files in the folder that `reference` points into, written as it would be.
std::vector<std::string> files_beside(std::string_view reference, const fs::path& folder) {
  const fs::path parent = fs::path(reference).parent_path();
  std::vector<std::string> files;
  for (const fs::path& path : FileSearch().expand(folder / parent, "*.y*ml"))
    files.push_back((parent / path.filename()).generic_string());
  std::ranges::sort(files);
  return files;
}

/// The files that a name would find in `REGRAFT_PATH` or among the installed, be they targets or
/// not.
std::map<std::string, fs::path> files_by_name(const InstalledTargets& installed) {
  const std::string folders = environment_variable("REGRAFT_PATH").value_or("");
  std::map<std::string, fs::path> files;
  for (const std::string_view folder :
       absl::StrSplit(folders, kPathListSeparator, absl::SkipEmpty())) {
    if (std::error_code absent; is_yaml(folder) && fs::is_regular_file(folder, absent))
      files.emplace(fs::path(folder).stem().string(), folder);
    for (const std::string_view pattern : {"*.yaml", "*.yml", "*/*.yaml", "*/*.yml"}) {
      for (const fs::path& path : FileSearch().expand(folder, pattern)) {
        if (pattern[1] != '/' || path.stem() == path.parent_path().filename())
          files.emplace(path.stem().string(), path);
      }
    }
  }
  for (const fs::path& path : installed ? installed() : std::vector<fs::path>())
    files.emplace(path.stem().string(), path);
  return files;
}

}  // namespace

std::string Location::identity() const {
  if (text) return fmt::format("{}\n{}", path.string(), *text);
  return is_builtin ? fmt::format("{}{}", kBuiltinPrefix, path.string()) : real_path(path).string();
}

std::shared_ptr<const matcher::SourceFile> Location::read() const {
  const std::string name = path.string();
  if (text) return std::make_shared<matcher::SourceFile>(name, *text);
  if (!is_builtin) {
    // One byte more than the limit is enough to refuse it, and it may be a model of any size.
    return std::make_shared<matcher::SourceFile>(
        name, File::contents(File::open(path)).read(0, kLargestYamlFile + 1));
  }
  return std::make_shared<matcher::SourceFile>(
      name, std::string(std::ranges::find(builtin_files(), name, &BuiltinFile::path)->text));
}

std::vector<Location> find_rule_files(std::string_view reference, const Origin& origin) {
  if (reference.starts_with(kBuiltinPrefix)) {
    return find_builtin(std::string(reference.substr(
        kBuiltinPrefix.size(), reference.find_last_not_of('/') + 1 - kBuiltinPrefix.size())));
  }
  if (reference.empty()) return {};
  const fs::path folder = origin.value_or("");
  std::vector<Location> found;
  std::error_code unreadable;
  FileSearch search;
  for (const fs::path& path : search.expand(folder, reference)) {
    if (fs::is_directory(path, unreadable)) {
      for (fs::path& file : search.yaml_files_in(path)) found.push_back({std::move(file)});
    } else if (!is_off_limits(path, origin)) {
      found.push_back({.path = path, .is_named = path == folder / reference});
    }
  }
  std::ranges::sort(found, {}, &Location::path);
  return found;
}

std::optional<Location> find_target(std::string_view reference, const Origin& origin,
                                    const InstalledTargets& installed) {
  if (std::ranges::count(builtin_target_names(), reference) > 0) {
    return Location{fmt::format("{}/{}.yaml", kTargetFolder, reference), /*is_builtin=*/true};
  }
  std::error_code absent;
  const fs::path path = origin.value_or("") / reference;
  if (is_off_limits(path, origin)) return std::nullopt;
  const fs::file_status status = fs::status(path, absent);
  if (fs::exists(status) && !fs::is_directory(status)) return Location{path};
  const std::map<std::string, fs::path> files = files_by_name(installed);
  const auto found = files.find(std::string(reference));
  return found == files.end() ? std::nullopt : std::optional(Location{found->second});
}

std::vector<std::pair<std::string, Location>> named_targets(const InstalledTargets& installed) {
  std::vector<std::pair<std::string, Location>> targets;
  const std::vector<std::string> builtin = builtin_target_names();
  for (const std::string& name : builtin) targets.emplace_back(name, *find_target(name));
  for (const auto& [name, path] : files_by_name(installed)) {
    if (std::ranges::count(builtin, name) == 0) targets.emplace_back(name, Location{path});
  }
  return targets;
}

std::vector<std::string> builtin_target_names() {
  std::vector<std::string> names;
  for (const Location& file : find_builtin(fmt::format("{}/*.yaml", kTargetFolder)))
    names.push_back(file.path.stem().string());
  return names;
}

std::string no_rule_files(std::string_view reference, const Origin& origin) {
  const fs::path folder = origin.value_or("");
  if (is_off_limits(folder / reference, origin)) return off_limits(reference);
  std::vector<std::string> nearby = files_beside(reference, folder);
  for (const BuiltinFile& file : builtin_files())
    nearby.push_back(fmt::format("{}{}", kBuiltinPrefix, file.path));
  const std::string prefixed = fmt::format("{}{}", kBuiltinPrefix, reference);
  return fmt::format("there is no rule file at '{}'{}", reference,
                     find_rule_files(prefixed).empty()
                         ? did_you_mean(reference, nearby)
                         : fmt::format("; did you mean '{}'?", prefixed));
}

std::string no_target(std::string_view reference, const Origin& origin,
                      const InstalledTargets& installed) {
  const fs::path folder = origin.value_or("");
  if (is_off_limits(folder / reference, origin)) return off_limits(reference);
  std::error_code absent;
  if (!reference.empty() && fs::is_directory(folder / reference, absent)) {
    const std::vector<std::string> inside = files_beside(fmt::format("{}/", reference), folder);
    return fmt::format("'{}' is a folder; name the target file in it{}", reference,
                       inside.size() == 1 ? fmt::format(", '{}'", inside[0]) : "");
  }
  std::vector<std::string> nearby;
  for (const auto& [name, location] : named_targets(installed)) nearby.push_back(name);
  std::ranges::move(files_beside(reference, folder), std::back_inserter(nearby));
  std::string advice = did_you_mean(reference, nearby);
  if (advice.empty())
    advice = did_you_mean(fmt::format("{}.yml", reference), files_beside(reference, folder));
  if (advice.empty())
    advice = fmt::format("; the built-in ones are {}", fmt::join(builtin_target_names(), ", "));
  return fmt::format(
      "'{}' is neither a built-in target nor a file, nor installed or in REGRAFT_PATH{}", reference,
      advice);
}

}  // namespace regraft::engine
