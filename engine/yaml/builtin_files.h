// The files of `rules/`, built into the program.
#pragma once

#include <span>
#include <string_view>

namespace regraft::engine {

struct BuiltinFile {
  std::string_view path;  ///< Such as `common/cast.yaml`.
  std::string_view text;
};

/// Sorted by path.
std::span<const BuiltinFile> builtin_files();

}  // namespace regraft::engine
