// The shell's patterns for names of files: `*`, `?` and `[...]`. Windows has no `fnmatch`.
#pragma once

#include <string_view>

namespace regraft {

/// Whether a file's name matches. No wildcard matches a leading dot.
bool name_matches(std::string_view name, std::string_view pattern);
/// Whether a path, or a folder that it is in, matches. No wildcard matches a slash.
bool path_matches(std::string_view path, std::string_view pattern);

}  // namespace regraft
