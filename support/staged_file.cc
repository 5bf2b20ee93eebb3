#include "support/staged_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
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

}  // namespace

StagedFile::StagedFile(fs::path destination) : destination_(std::move(destination)) {
  std::error_code absent;
  const fs::file_status existing = fs::status(destination_, absent);
  if (existing.type() == fs::file_type::none)
    throw Error(destination_, "cannot write it: " + absent.message());
  if (fs::is_directory(existing) || !destination_.has_filename()) {
    throw Error(destination_, "cannot write it: this is a folder, not a file");
  }
  if (fs::exists(existing)) {
    // Renaming would replace a device, and would ignore that a file is read-only.
    if (!fs::is_regular_file(existing)) throw Error(destination_, "this is not a regular file");
    if (::access(destination_.c_str(), W_OK) != 0)
      throw_system_error(destination_, "cannot write it");
  }
  const fs::path folder = destination_.has_parent_path() ? destination_.parent_path() : ".";
  std::random_device random;
  temporary_ = folder / fmt::format(".regraft-{:08x}{:08x}.tmp", random(), random());
  stream_ = open_unnamed(folder);
  if (!stream_) {
    sweeper_.emplace(temporary_);
    stream_.reset(std::fopen(temporary_.c_str(), "wbxe"));
    if (!stream_) throw_system_error(destination_, "cannot write it");
  }
  if (fs::exists(existing))
    ::fchmod(fileno(stream_.get()), static_cast<mode_t>(existing.permissions()));
}

void StagedFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) {
    throw_system_error(destination_, "cannot write it");
  }
}

void StagedFile::write(const Bytes& bytes) {
  bytes.stream([this](std::string_view piece) { write(piece); });
  // The disk can start on a big weight while the next is copied, and not only in `finish`.
  constexpr std::uint64_t kBig = 4U << 20U;
  if (bytes.size() >= kBig) ::sync_file_range(fileno(stream_.get()), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void StagedFile::finish() {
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
  std::error_code failure;
  fs::rename(temporary_, destination_, failure);
  if (!failure) return;
  ::unlink(temporary_.c_str());
  throw Error(destination_, "cannot write it: " + failure.message());
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, absent), absent);
  };
  return fs::equivalent(a, b, absent) || (!resolve(a).empty() && resolve(a) == resolve(b));
}

}  // namespace regraft
