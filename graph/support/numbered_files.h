// Names for the files that a user does not name, and that must therefore replace nothing.
#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace regraft {

/// `STEM.EXTENSION`, `STEM.1.EXTENSION`, `STEM.2.EXTENSION`...
struct NumberedFiles {
  std::filesystem::path stem;
  std::string extension;  ///< With its dot.

  std::filesystem::path at(int number) const;
  /// Whether `path` is one of these, or would be if it existed.
  bool includes(const std::filesystem::path& path) const;
  /// The first that is a plain file with one name, and that `fits`.
  std::optional<std::filesystem::path> find(
      absl::FunctionRef<bool(const std::filesystem::path&)> fits) const;
  /// The first name that nothing has, not even a broken link.
  std::filesystem::path first_free() const;
  /// The one that has these bytes. If none has, it is written, with the owner and permissions of
  /// `like` if that exists.
  std::filesystem::path store(std::string_view bytes, const std::filesystem::path& like = {}) const;
};

}  // namespace regraft
