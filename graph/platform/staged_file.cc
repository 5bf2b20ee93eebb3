#include "graph/platform/staged_file.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <future>
#include <memory>
#include <random>
#include <span>
#include <tuple>
#include <utility>

#include "regraft/error.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

/// The path by which a file without a name can be given one.
std::string handle_of(const Stream& stream) {
  return fmt::format("/proc/self/fd/{}", fileno(stream.get()));
}

/// Null if the file system has no such files, or if it could not be named later.
Stream open_unnamed(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  if (descriptor < 0) return nullptr;
  Stream stream(::fdopen(descriptor, "wb"));
  return ::access(handle_of(stream).c_str(), F_OK) == 0 ? std::move(stream) : nullptr;
}

/// Whether the path leads through /proc, as /dev/stdout does. That may end at a regular file, and
/// yet the link is not ours to replace.
bool names_open_file(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code no_link;
  for (int links = 0; links < kMostLinks && !no_link; ++links) {
    struct statfs system{};
    if (::statfs(folder_of(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
      return true;
    path = folder_of(path) / fs::read_symlink(path, no_link);
  }
  return false;
}

/// As far as we are allowed to. A group that stands in for another gets no more than everyone.
void copy_access_to(const fs::path& from, int descriptor) {
  struct stat status{};
  if (::stat(from.c_str(), &status) != 0) return;
  const bool keeps_group = ::fchown(descriptor, -1, status.st_gid) == 0;
  const mode_t mode = status.st_mode & ACCESSPERMS;
  ::fchmod(descriptor, keeps_group ? mode : mode & (S_IRWXU | S_IRWXO | ((mode & S_IRWXO) << 3U)));
  // With an access control list, the group's bits are only a limit on its entries.
  constexpr const char* kList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::getxattr(from.c_str(), kList, list.data(), list.size());
  if (size > 0 && keeps_group) ::fsetxattr(descriptor, kList, list.data(), size, 0);
  std::ignore = ::fchown(descriptor, status.st_uid, -1);
}

/// Sets `errno` if it fails.
bool rename_without_replacing(const fs::path& from, const fs::path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS lacks the flag. There we can only look first.
  if (errno != EINVAL && errno != ENOSYS) return false;
  std::error_code absent;
  if (!fs::exists(fs::symlink_status(to, absent)))
    return std::rename(from.c_str(), to.c_str()) == 0;
  errno = EEXIST;
  return false;
}

/// It stays in the processor's cache between being read and being written.
constexpr std::uint64_t kChunk = 1U << 20U;

/// Sets `errno` if it fails.
bool write_at(int descriptor, off_t offset, std::span<const char> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        ::pwrite(descriptor, &bytes[done], bytes.size() - done, offset + static_cast<off_t>(done));
    if (count < 0) return false;
    done += count;
  }
  // The disk can start on it while the next is copied, and not only in `finish`.
  if (bytes.size() == kChunk) ::sync_file_range(descriptor, offset, kChunk, SYNC_FILE_RANGE_WRITE);
  return true;
}

}  // namespace

StagedFile::StagedFile(fs::path destination)
    : destination_(std::move(destination)), may_replace_(true) {
  std::error_code absent;
  const fs::file_status existing = fs::status(destination_, absent);
  if (existing.type() == fs::file_type::none)
    throw Error(destination_, "cannot write it: " + absent.message());
  if (fs::is_directory(existing) || !destination_.has_filename()) {
    throw Error(destination_, "cannot write it: this is a folder, not a file");
  }
  // Renaming would replace a device, and would ignore that a file is read-only.
  if ((fs::exists(existing) && !fs::is_regular_file(existing)) || names_open_file(destination_))
    throw Error(destination_, "this is not a regular file");
  if (fs::exists(existing) && ::access(destination_.c_str(), W_OK) != 0)
    throw_system_error(destination_, "cannot write it");
  open(destination_);
}

StagedFile::StagedFile(fs::path destination, const fs::path& like)
    : destination_(std::move(destination)), may_replace_(false) {
  open(like);
}

void StagedFile::open(const fs::path& like) {
  temporary_ = temporary_beside(destination_);
  stream_ = open_unnamed(folder_of(destination_));
  if (!stream_) {
    sweeper_.emplace(temporary_);
    stream_.reset(std::fopen(temporary_.c_str(), "wbxe"));
    if (!stream_) throw_system_error(destination_, "cannot write it");
  }
  copy_access_to(like, fileno(stream_.get()));
}

void StagedFile::write(std::string_view bytes) {
  write_pending();
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) {
    throw_system_error(destination_, "cannot write it");
  }
}

void StagedFile::write(Bytes bytes) {
  constexpr std::uint64_t kMostPending = 64U << 20U;
  pending_size_ += pending_.emplace_back(std::move(bytes)).size();
  if (pending_size_ >= kMostPending) write_pending();
}

void StagedFile::write_pending() {
  if (pending_.empty()) return;
  const Bytes bytes = Bytes::join(std::exchange(pending_, {}));
  pending_size_ = 0;
  const off_t start = ::ftello(stream_.get());
  if (start < 0 || ::fseeko(stream_.get(), static_cast<off_t>(bytes.size()), SEEK_CUR) != 0)
    throw_system_error(destination_, "cannot write it");

  // While one thread writes a chunk, the other reads or computes the next.
  std::atomic<std::uint64_t> next = 0;
  const auto write_chunks = [&] {
    const absl::Cleanup stop_the_other = [&] { next = bytes.size(); };
    const auto chunk = std::make_unique_for_overwrite<char[]>(std::min(kChunk, bytes.size()));
    for (std::uint64_t at = next.fetch_add(kChunk); at < bytes.size();
         at = next.fetch_add(kChunk)) {
      const std::span<char> part(chunk.get(), std::min(kChunk, bytes.size() - at));
      bytes.read_into(at, part);
      if (!write_at(fileno(stream_.get()), start + static_cast<off_t>(at), part))
        throw_system_error(destination_, "cannot write it");
    }
  };
  std::future<void> other;
  if (bytes.size() > 2 * kChunk) {
    // The thread inherits this, and so takes no signal that is meant for its caller.
    const HeldSignals held;
    other = std::async(std::launch::async | std::launch::deferred, write_chunks);
  }
  write_chunks();
  if (other.valid()) other.get();
}

void StagedFile::finish() {
  write_pending();
  if (std::fflush(stream_.get()) != 0 || ::fsync(fileno(stream_.get())) != 0) {
    throw_system_error(destination_, "cannot write it");
  }
}

void StagedFile::commit() {
  finish();
  // A link cannot replace a file, so the new one bears its temporary name for a moment.
  const HeldSignals held;
  if (!sweeper_ && ::linkat(AT_FDCWD, handle_of(stream_).c_str(), AT_FDCWD, temporary_.c_str(),
                            AT_SYMLINK_FOLLOW) != 0) {
    throw_system_error(destination_, "cannot write it");
  }
  if (may_replace_ ? std::rename(temporary_.c_str(), destination_.c_str()) == 0
                   : rename_without_replacing(temporary_, destination_)) {
    return;
  }
  const std::error_code failure(errno, std::generic_category());
  ::unlink(temporary_.c_str());
  throw Error(destination_, "cannot write it: " + failure.message());
}

fs::path temporary_beside(const fs::path& path) {
  std::random_device random;
  return folder_of(path) / fmt::format(".regraft-{:08x}{:08x}.tmp", random(), random());
}

void copy_access(const fs::path& from, const fs::path& to) {
  const int descriptor = ::open(to.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  if (descriptor < 0) throw_system_error(to, "cannot open it");
  copy_access_to(from, descriptor);
  ::close(descriptor);
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, absent), absent);
  };
  return fs::equivalent(a, b, absent) || (!resolve(a).empty() && resolve(a) == resolve(b));
}

}  // namespace regraft
