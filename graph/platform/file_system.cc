#include "graph/platform/file_system.h"

#include <fmt/format.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "regraft/error.h"

namespace regraft {

namespace fs = std::filesystem;

void throw_system_error(const fs::path& file, std::string_view action) {
  const int cause = errno;
  throw Error(file, fmt::format("{}: {}", action, std::generic_category().message(cause)));
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent) || (!real_path(a).empty() && real_path(a) == real_path(b));
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

fs::path temporary_in(const fs::path& folder) {
  std::random_device random;
  return folder / fmt::format(".regraft-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace regraft
