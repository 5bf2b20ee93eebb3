#include "graph/platform/file_system.h"

#include <io.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "graph/platform/windows/api.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

/// Empty if nothing is there.
fs::path final_path(const fs::path& path) {
  const Handle file = windows::open_shared(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!file) return {};
  std::wstring name(::GetFinalPathNameByHandleW(windows::native(file), nullptr, 0, 0) + 1, L'\0');
  name.resize(::GetFinalPathNameByHandleW(windows::native(file), name.data(),
                                          static_cast<DWORD>(name.size()), 0));
  // The answer has a prefix that `std::filesystem` does not know.
  constexpr std::wstring_view kShare = LR"(\\?\UNC\)", kDrive = LR"(\\?\)";
  if (name.starts_with(kShare)) return LR"(\\)" + name.substr(kShare.size());
  return name.starts_with(kDrive) ? name.substr(kDrive.size()) : name;
}

bool move_file(const fs::path& from, const fs::path& to, DWORD flags) {
  return windows::succeeded(::MoveFileExW(from.c_str(), to.c_str(), flags));
}

}  // namespace

fs::path real_path(const fs::path& path) {
  std::error_code failure;
  fs::path absolute = fs::absolute(path, failure);
  if (!absolute.has_relative_path()) return absolute;
  const fs::path real = final_path(absolute);
  return real.empty() ? real_path(absolute.parent_path()) / absolute.filename() : real;
}

// A file in the cloud is a reparse point too, but stands for no other name.
bool is_link(const fs::path& path) {
  const Handle file =
      windows::open_shared(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING,
                           FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
  FILE_ATTRIBUTE_TAG_INFO tag{};
  return file &&
         ::GetFileInformationByHandleEx(windows::native(file), FileAttributeTagInfo, &tag,
                                        sizeof tag) != FALSE &&
         (tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
         IsReparseTagNameSurrogate(tag.ReparseTag) != 0;
}

bool is_readable(const fs::path& path) { return static_cast<bool>(Handle::open(path)); }

bool is_writable(const fs::path& path) { return ::_waccess(path.c_str(), W_OK) == 0; }

// Such as NUL and CON, which every folder has.
bool names_open_file(const fs::path& path) {
  std::error_code failure;
  return fs::absolute(path, failure).native().starts_with(LR"(\\.\)");
}

// It is made in the folder for temporary files, which is the user's own.
bool create_private_folder(const fs::path& path) {
  return windows::succeeded(::CreateDirectoryW(path.c_str(), nullptr));
}

bool rename_replacing(const fs::path& from, const fs::path& to) {
  if (move_file(from, to, MOVEFILE_REPLACE_EXISTING)) return true;
  // A file that is open cannot be replaced, but it can be renamed. It goes with its last reader.
  const fs::path aside = temporary_in(folder_of(to));
  if (errno != EACCES || !move_file(to, aside, 0)) return false;
  const bool is_moved = move_file(from, to, 0);
  if (is_moved)
    ::DeleteFileW(aside.c_str());
  else
    ::MoveFileExW(aside.c_str(), to.c_str(), 0);
  return is_moved;
}

bool rename_without_replacing(const fs::path& from, const fs::path& to) {
  return move_file(from, to, 0);
}

void remove_tree(const fs::path& path) {
  std::error_code ignored;
  if (!is_link(path)) {
    for (fs::directory_iterator entry(path, ignored), end; entry != end; entry.increment(ignored))
      remove_tree(entry->path());
    ::SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);  // It may be read-only.
  }
  if (::DeleteFileW(path.c_str()) == FALSE) ::RemoveDirectoryW(path.c_str());
}

void copy_access(const fs::path& from, const fs::path& to) {
  const Handle folder = windows::open_shared(to, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!folder) throw_system_error(to, "cannot open it");
  folder.copy_access(from);
}

}  // namespace regraft
