// Finds rule and target files, among the built-in ones and on disk.
#pragma once

#include <compare>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "matcher/syntax/source.h"
#include "regraft/options.h"

namespace regraft::engine {

struct Location {
  std::filesystem::path path;
  bool is_builtin = false;
  bool is_named = false;            ///< Outright, and not by a pattern or its folder.
  std::optional<std::string> text;  ///< If it is on no disk.

  /// The same for every way to write one file's path.
  std::string identity() const;
  /// Throws `Error` if it cannot be read.
  std::shared_ptr<const matcher::SourceFile> read() const;
};

/// The folder of the file in which a reference is written; nothing if the user gave it.
using Origin = std::optional<std::filesystem::path>;

/// What `reference` names, sorted: a file, a folder's YAML files at any depth, or what fits a
/// pattern with `*`. `builtin:` in front means our own files; any other path starts from `origin`.
std::vector<Location> find_rule_files(std::string_view reference, const Origin& origin = {});

/// A built-in target by its name; or else a file; or else by its name a file in `REGRAFT_PATH`; or
/// else an installed one.
std::optional<Location> find_target(std::string_view reference, const Origin& origin = {},
                                    const InstalledTargets& installed = {});

std::vector<std::string> builtin_target_names();
/// The built-in ones, and then what else names find, which may be other YAML files.
std::vector<std::pair<std::string, Location>> named_targets(const InstalledTargets& installed = {});

/// Why `reference` names no rule file, or no target, with a suggestion.
std::string no_rule_files(std::string_view reference, const Origin& origin = {});
std::string no_target(std::string_view reference, const Origin& origin = {},
                      const InstalledTargets& installed = {});

}  // namespace regraft::engine
