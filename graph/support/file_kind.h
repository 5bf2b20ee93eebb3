// Recognizes the files that people pass by mistake.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace regraft {

struct FileKind {
  std::string_view name;    ///< "a zip archive"
  std::string_view advice;  ///< May be empty.

  /// "this is a zip archive, not `wanted`; unpack it first"
  std::string instead_of(std::string_view wanted) const;
};

/// Whether the first bytes match a regular expression in which a character is a byte.
bool starts_like(std::string_view contents, const char* pattern);

/// A guess from the first bytes, only for explaining why a file could not be read.
std::optional<FileKind> guess_file_kind(std::string_view contents);

}  // namespace regraft
