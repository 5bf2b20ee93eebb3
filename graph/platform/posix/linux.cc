#include <fcntl.h>
#include <fmt/format.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>

#include "graph/platform/file_system.h"
#include "graph/platform/handle.h"
#include "graph/platform/posix/extensions.h"
#include "graph/platform/process.h"
#include "graph/platform/system.h"
#include "regraft/error.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

/// The path by which a file without a name can be given one.
std::string path_of(const Handle& file) { return fmt::format("/proc/self/fd/{}", file.native()); }

}  // namespace

Handle Handle::create_in_memory() { return Handle(::memfd_create("regraft", MFD_CLOEXEC)); }

Handle Handle::create_unnamed(const fs::path& folder) {
  Handle file(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
  return file && ::access(path_of(file).c_str(), F_OK) == 0 ? std::move(file) : Handle();
}

bool Handle::link(const fs::path& path) const {
  return ::linkat(AT_FDCWD, path_of(*this).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void Handle::start_sync(std::uint64_t offset, std::uint64_t size) const {
  ::sync_file_range(static_cast<int>(native_), static_cast<off_t>(offset), static_cast<off_t>(size),
                    SYNC_FILE_RANGE_WRITE);
}

// `dladdr` would give the path as it was typed, which may be relative, or a link.
fs::path this_binary() {
  const auto address = reinterpret_cast<std::uintptr_t>(&this_binary);
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    std::size_t dash = 0;
    const std::uintptr_t start = std::stoull(line, &dash, 16);
    const std::uintptr_t end = std::stoull(line.substr(dash + 1), nullptr, 16);
    if (start <= address && address < end && line.find('/') != std::string::npos)
      return line.substr(line.find('/'));
  }
  throw Error("/proc/self/maps", "cannot find regraft's own file in it; is /proc mounted?");
}

// It still leads there once an upgrade has replaced the file.
fs::path running_program() { return "/proc/self/exe"; }

void name_process(const std::string& name) { ::prctl(PR_SET_NAME, name.c_str()); }

std::uint64_t total_memory() {
  struct sysinfo machine{};
  ::sysinfo(&machine);
  return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

bool posix::connect_sockets(std::array<int, 2>& ends) {
  return ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
}

bool posix::rename_if_absent(const fs::path& from, const fs::path& to) {
  return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0;
}

bool posix::lists_open_files(const fs::path& folder) {
  struct statfs system{};
  return ::statfs(folder.c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

void posix::copy_access_control_list(const fs::path& from, int descriptor) {
  constexpr const char* kList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::getxattr(from.c_str(), kList, list.data(), list.size());
  if (size > 0) ::fsetxattr(descriptor, kList, list.data(), size, 0);
}

std::uint64_t posix::data_in_use() {
  std::ifstream sizes("/proc/self/statm");
  std::uint64_t pages = 0;
  for (int column = 0; column < 6; ++column) sizes >> pages;
  return pages * ::getpagesize();
}

void posix::volunteer_for_lack_of_memory() { std::ofstream("/proc/self/oom_score_adj") << 1000; }

void posix::tune_allocator() {
  // By default, freed weights leave holes in the heap that small objects keep from being returned.
  constexpr int kSmallestMappedBlock = 4 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kSmallestMappedBlock);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kSmallestMappedBlock);
}

}  // namespace regraft
