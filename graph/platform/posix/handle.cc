#include "graph/platform/handle.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

#include "graph/platform/posix/extensions.h"
#include "graph/platform/signals.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

int descriptor_of(const Handle& handle) { return static_cast<int>(handle.native()); }

Handle create_with(const fs::path& path, mode_t mode) {
  return Handle(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
}

Handle duplicate(int descriptor) {
  return Handle(::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

}  // namespace

Handle::~Handle() {
  if (*this) ::close(descriptor_of(*this));
}

Handle Handle::open(const fs::path& path) {
  return Handle(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Handle Handle::create(const fs::path& path) { return create_with(path, DEFFILEMODE); }

Handle Handle::create_temporary(const fs::path& path) {
  const HeldSignals held;
  Handle file = create_with(path, S_IRUSR | S_IWUSR);
  if (file) ::unlink(path.c_str());
  return file;
}

Handle Handle::standard_input() { return duplicate(STDIN_FILENO); }

Handle Handle::take_standard_output() {
  Handle output = duplicate(STDOUT_FILENO);
  return output && ::dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 ? std::move(output) : Handle();
}

bool Handle::is_terminal() const { return ::isatty(descriptor_of(*this)) != 0; }

std::optional<Handle::Status> Handle::status() const {
  struct stat status{};
  if (::fstat(descriptor_of(*this), &status) != 0) return std::nullopt;
#ifdef __APPLE__
  const timespec written = status.st_mtimespec;
#else
  const timespec written = status.st_mtim;
#endif
  return Status{static_cast<std::uint64_t>(status.st_size),
                std::chrono::seconds(written.tv_sec) + std::chrono::nanoseconds(written.tv_nsec),
                {status.st_dev, status.st_ino}};
}

std::optional<std::size_t> Handle::read(std::span<char> into,
                                        std::optional<std::uint64_t> offset) const {
  const int file = descriptor_of(*this);
  const ssize_t count = offset
                            ? ::pread(file, into.data(), into.size(), static_cast<off_t>(*offset))
                            : ::read(file, into.data(), into.size());
  return count < 0 ? std::nullopt : std::optional<std::size_t>(count);
}

bool Handle::write(std::string_view bytes, std::optional<std::uint64_t> offset) const {
  const int file = descriptor_of(*this);
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t left = bytes.size() - done;
    const ssize_t count =
        offset ? ::pwrite(file, &bytes[done], left, static_cast<off_t>(*offset + done))
               : ::write(file, &bytes[done], left);
    if (count < 0) return false;
    done += count;
  }
  return true;
}

bool Handle::resize(std::uint64_t size) const {
  return ::ftruncate(descriptor_of(*this), static_cast<off_t>(size)) == 0;
}

bool Handle::map(std::uint64_t size, absl::FunctionRef<void(std::string_view)> reader) const {
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_of(*this), 0);
  if (start == MAP_FAILED) return false;
  const absl::Cleanup unmap = [&] { ::munmap(start, size); };
  reader({static_cast<const char*>(start), size});
  return true;
}

bool Handle::sync() const { return ::fsync(descriptor_of(*this)) == 0; }

// A group that stands in for another gets no more than everyone.
void Handle::copy_access(const fs::path& like) const {
  const int file = descriptor_of(*this);
  struct stat status{};
  if (::stat(like.c_str(), &status) != 0) return;
  const bool keeps_group = ::fchown(file, -1, status.st_gid) == 0;
  const mode_t mode = status.st_mode & ACCESSPERMS;
  ::fchmod(file, keeps_group ? mode : mode & (S_IRWXU | S_IRWXO | ((mode & S_IRWXO) << 3U)));
  // With an access control list, the group's bits are only a limit on its entries.
  if (keeps_group) posix::copy_access_control_list(like, file);
  std::ignore = ::fchown(file, status.st_uid, -1);
}

}  // namespace regraft
