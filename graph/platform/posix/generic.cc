// For macOS and the BSDs: what `linux.cc` does, with only the calls that they all have.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "graph/platform/command.h"
#include "graph/platform/file_system.h"
#include "graph/platform/handle.h"
#include "graph/platform/posix/extensions.h"
#include "graph/platform/process.h"
#include "graph/platform/system.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

bool unsupported() {
  errno = ENOSYS;
  return false;
}

/// The loader knows the path as it was typed, so a relative one is resolved while it still holds.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): only for lack of memory.
const fs::path kLoadedAs = []() -> fs::path {
  Dl_info binary{};
  if (::dladdr(reinterpret_cast<void*>(&unsupported), &binary) == 0) return {};
  const fs::path typed = binary.dli_fname;
  return typed.has_parent_path() ? real_path(typed) : typed;
}();

}  // namespace

Handle Handle::create_in_memory() { return {}; }

Handle Handle::create_unnamed(const fs::path& /*folder*/) { return {}; }

// NOLINTBEGIN(readability-convert-member-functions-to-static): on Linux they need the handle.
bool Handle::link(const fs::path& /*path*/) const { return unsupported(); }

void Handle::start_sync(std::uint64_t /*offset*/, std::uint64_t /*size*/) const {}
// NOLINTEND(readability-convert-member-functions-to-static)

fs::path this_binary() {
  return kLoadedAs.is_absolute() ? kLoadedAs : real_path(find_program(kLoadedAs));
}

fs::path running_program() { return this_binary(); }

void name_process(const std::string& /*name*/) {}

std::uint64_t total_memory() { return ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE); }

bool posix::connect_sockets(std::array<int, 2>& ends) {
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return false;
  for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

bool posix::rename_if_absent(const fs::path& from, const fs::path& to) {
  if (::link(from.c_str(), to.c_str()) != 0) return errno != EEXIST && unsupported();
  ::unlink(from.c_str());
  return true;
}

bool posix::lists_open_files(const fs::path& folder) {
  std::error_code absent;
  return fs::equivalent(folder, "/dev/fd", absent);
}

void posix::copy_access_control_list(const fs::path& /*from*/, int /*descriptor*/) {}

// No call tells it, so the limit is one that only a runaway meets.
std::uint64_t posix::data_in_use() { return total_memory(); }

void posix::volunteer_for_lack_of_memory() {}

void posix::tune_allocator() {}

}  // namespace regraft
