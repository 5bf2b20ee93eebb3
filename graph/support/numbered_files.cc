#include "graph/support/numbered_files.h"

#include <fmt/format.h>

#include <set>

#include "graph/platform/file_system.h"
#include "graph/platform/staged_file.h"
#include "graph/support/number.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

/// What would be the number in this name, if it is one of a series.
int number_in(const fs::path& path) {
  const std::string suffix = path.stem().extension().string();
  return suffix.empty() ? 0 : parse_number<int>(std::string_view(suffix).substr(1)).value_or(0);
}

}  // namespace

fs::path NumberedFiles::at(int number) const {
  return stem.string() + (number == 0 ? "" : fmt::format(".{}", number)) + extension;
}

bool NumberedFiles::includes(const fs::path& path) const {
  return same_file(path, at(0)) || same_file(path, at(number_in(path)));
}

std::optional<fs::path> NumberedFiles::find(absl::FunctionRef<bool(const fs::path&)> fits) const {
  // The user may have deleted some, so counting up would stop too soon.
  std::error_code absent;
  std::set<int> numbers{0};
  for (const fs::path& path : fs::directory_iterator(folder_of(stem), absent)) {
    if (path.extension() == extension) numbers.insert(number_in(path));
  }
  for (const int number : numbers) {
    // ONNX refuses external data behind a link of either kind.
    fs::path path = at(number);
    if (!is_link(path) && fs::is_regular_file(path, absent) &&
        fs::hard_link_count(path, absent) == 1 && is_readable(path) && fits(path)) {
      return path;
    }
  }
  return std::nullopt;
}

fs::path NumberedFiles::first_free() const {
  std::error_code absent;
  int number = 0;
  while (is_link(at(number)) || fs::exists(at(number), absent)) ++number;
  return at(number);
}

fs::path NumberedFiles::store(std::string_view bytes, const fs::path& like) const {
  if (const auto same = find([&](const fs::path& path) { return read_file(path) == bytes; }))
    return *same;
  fs::path path = first_free();
  StagedFile file(path, like);
  file.write(bytes);
  file.commit();
  return path;
}

}  // namespace regraft
