#include "graph/io/model_files.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "graph/io/load.h"
#include "graph/io/text_format.h"
#include "graph/platform/staged_file.h"
#include "graph/support/file_kind.h"
#include "regraft/error.h"

namespace regraft::ir {

namespace fs = std::filesystem;

bool is_named_like_model(const fs::path& path) {
  return absl::EqualsIgnoreCase(path.extension().string(), ".onnx") || is_text_format(path);
}

NumberedFiles data_files_for(const std::filesystem::path& path) {
  // ONNX takes two dots anywhere in a location for a way out of the folder, and a leading # for
  // data in memory.
  std::string name = path.filename().string() + ".";
  const auto are_dots = [](char a, char b) { return a == '.' && b == '.'; };
  name.erase(std::ranges::unique(name, are_dots).begin(), name.end());
  name.pop_back();
  if (name.starts_with('#')) name.front() = '_';
  return {path.parent_path() / name, ".data"};
}

std::vector<std::filesystem::path> data_files_of(const fs::path& path) try {
  return load_model(path).source_data;
} catch (const Error&) {
  return {};
}

std::optional<fs::path> model_with_data_in(const fs::path& path) {
  // A run that replaces its own earlier results should not have to read every model beside them.
  std::error_code absent;
  if (!fs::exists(path, absent) || is_named_like_model(path) || path.extension() == ".json" ||
      path.extension() == ".html") {
    return std::nullopt;
  }
  const auto is_it = [&](const fs::path& file) { return same_file(file, path); };
  for (const fs::path& other : fs::directory_iterator(folder_of(path), absent)) {
    if (is_named_like_model(other) && std::ranges::any_of(data_files_of(other), is_it))
      return other.filename();
  }
  return std::nullopt;
}

bool may_be_part_of_model(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || fs::is_empty(path, absent)) return false;
  if (is_named_like_model(path) || path.extension() == ".data") return true;
  constexpr std::uint64_t kStart = 4096;
  const std::string start = File::contents(File::open(path)).read(0, kStart);
  const bool is_binary = starts_like(start, R"(.*[\x00-\x08\x0E-\x1A\x1C-\x1F])");
  // ONNX's text syntax, protobuf's, and JSON.
  const bool is_text_model =
      starts_like(start, R"((\xEF\xBB\xBF)?(\s|#[^\n]*\n)*[<{]?\s*"?ir_?[vV]ersion)");
  return is_binary || is_text_model || model_with_data_in(path);
}

}  // namespace regraft::ir
