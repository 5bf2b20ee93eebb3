// Whether one path is inside another.
#pragma once

#include <filesystem>

namespace regraft {

/// By their text alone, so both should be canonical.
inline bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace regraft
