// ONNX's text syntax, to and from its binary format.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace regraft::ir {

bool is_text_format(const std::filesystem::path& path);

/// The binary form of a model in text. Throws an `Error` that gives `path`, the line and the
/// column.
std::string parse_text_model(std::string_view text, const std::filesystem::path& path);

struct PrintedModel {
  std::string text;
  /// The syntax has no place for most doc strings and metadata, and this model had some.
  bool lost_annotations = false;
};

/// Throws an `Error` that names `path` if the text would not mean what `encoded` means.
PrintedModel print_text_model(std::string_view encoded, const std::filesystem::path& path);

}  // namespace regraft::ir
