#include "support/staged_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "regraft/error.h"

namespace regraft {

namespace fs = std::filesystem;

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
  for (int attempt = 0; !stream_; ++attempt) {
    temporary_ =
        destination_.parent_path() / fmt::format(".regraft-{}-{}.tmp", ::getpid(), attempt);
    stream_.reset(std::fopen(temporary_.c_str(), "wbx"));
    if (!stream_ && errno != EEXIST) throw_system_error(destination_, "cannot write it");
  }
  if (fs::exists(existing)) fs::permissions(temporary_, existing.permissions(), absent);
}

StagedFile::~StagedFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void StagedFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) {
    throw_system_error(destination_, "cannot write it");
  }
}

void StagedFile::write(const Bytes& bytes) {
  bytes.stream([this](std::string_view piece) { write(piece); });
}

void StagedFile::finish() {
  if (!stream_) return;
  if (std::fflush(stream_.get()) != 0 || ::fsync(fileno(stream_.get())) != 0) {
    throw_system_error(destination_, "cannot write it");
  }
  stream_.reset();
}

void StagedFile::commit() {
  finish();
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    throw_system_error(destination_, "cannot write it");
  }
  temporary_.clear();
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, absent), absent);
  };
  return fs::equivalent(a, b, absent) || (!resolve(a).empty() && resolve(a) == resolve(b));
}

}  // namespace regraft
