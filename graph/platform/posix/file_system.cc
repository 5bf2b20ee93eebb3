#include "graph/platform/file_system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "graph/platform/handle.h"
#include "graph/platform/posix/extensions.h"

namespace regraft {

namespace fs = std::filesystem;

fs::path real_path(const fs::path& path) {
  std::error_code failure;
  fs::path real = fs::weakly_canonical(fs::absolute(path, failure), failure);
  errno = failure.value();
  return real;
}

bool is_link(const fs::path& path) {
  std::error_code absent;
  return fs::is_symlink(path, absent);
}

bool is_readable(const fs::path& path) { return ::access(path.c_str(), R_OK) == 0; }

bool is_writable(const fs::path& path) { return ::access(path.c_str(), W_OK) == 0; }

bool names_open_file(const fs::path& path) {
  constexpr int kMostLinks = 40;
  std::error_code no_link;
  fs::path step = path;
  for (int links = 0; links < kMostLinks && !no_link; ++links) {
    if (posix::lists_open_files(folder_of(step))) return true;
    step = folder_of(step) / fs::read_symlink(step, no_link);
  }
  return false;
}

bool create_private_folder(const fs::path& path) { return ::mkdir(path.c_str(), S_IRWXU) == 0; }

bool rename_replacing(const fs::path& from, const fs::path& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

bool rename_without_replacing(const fs::path& from, const fs::path& to) {
  if (posix::rename_if_absent(from, to)) return true;
  // On NFS, for one, we can only look first.
  if (errno != EINVAL && errno != ENOSYS) return false;
  std::error_code absent;
  if (!fs::exists(fs::symlink_status(to, absent))) return rename_replacing(from, to);
  errno = EEXIST;
  return false;
}

void remove_tree(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

void copy_access(const fs::path& from, const fs::path& to) {
  const Handle folder(::open(to.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
  if (!folder) throw_system_error(to, "cannot open it");
  folder.copy_access(from);
}

}  // namespace regraft
