#include "graph/platform/bytes.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "graph/platform/signals.h"
#include "regraft/error.h"

namespace regraft {
namespace {

Stream open_for_reading(const std::filesystem::path& path) {
  // Opening a pipe would wait for a writer.
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw_system_error(path, "cannot open it");
  if (S_ISDIR(status.st_mode)) throw Error(path, "this is a folder, not a file");
  if (!S_ISREG(status.st_mode)) throw Error(path, "this is not a regular file");
  Stream stream(std::fopen(path.c_str(), "rbe"));
  if (!stream) throw_system_error(path, "cannot open it");
  return stream;
}

struct stat status_of(int descriptor, const std::filesystem::path& path) {
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) throw_system_error(path, "cannot read it");
  return status;
}

std::chrono::nanoseconds last_written(const struct stat& status) {
  return std::chrono::seconds(status.st_mtim.tv_sec) +
         std::chrono::nanoseconds(status.st_mtim.tv_nsec);
}

}  // namespace

void CloseStream::operator()(std::FILE* stream) const { static_cast<void>(std::fclose(stream)); }

void throw_system_error(const std::filesystem::path& file, std::string_view action) {
  const int cause = errno;
  throw Error(file, fmt::format("{}: {}", action, std::generic_category().message(cause)));
}

std::shared_ptr<File> File::open(const std::filesystem::path& path) {
  auto file = std::make_shared<File>();
  file->path_ = path;
  file->stream_ = open_for_reading(path);
  const struct stat status = status_of(fileno(file->stream_.get()), path);
  file->size_ = status.st_size;
  file->last_written_ = last_written(status);
  return file;
}

std::shared_ptr<File> File::refer(const std::filesystem::path& path) {
  std::shared_ptr<File> file = open(path);
  file->stream_.reset();
  return file;
}

std::shared_ptr<File> File::in_memory(const std::filesystem::path& name,
                                      std::string_view contents) {
  auto file = std::make_shared<File>();
  file->path_ = name;
  const int descriptor = ::memfd_create("regraft", MFD_CLOEXEC);
  if (descriptor < 0) throw_system_error(name, "cannot keep it in memory");
  file->stream_.reset(::fdopen(descriptor, "w+b"));
  if (!contents.empty()) file->append(contents);
  return file;
}

std::shared_ptr<File> File::of(const Source& source) {
  return source.contents ? in_memory(source.path, *source.contents) : open(source.path);
}

std::shared_ptr<File> File::temporary() {
  auto file = std::make_shared<File>();
  std::error_code no_folder;
  std::string name = std::filesystem::temp_directory_path(no_folder) / "regraft-XXXXXX";
  const HeldSignals held;
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) throw_system_error(name, "cannot make a temporary file");
  ::unlink(name.c_str());
  file->path_ = name;
  file->stream_.reset(::fdopen(descriptor, "w+b"));
  return file;
}

void File::read(std::uint64_t offset, std::span<char> into) const {
  const Stream reopened = stream_ ? nullptr : open_for_reading(path_);
  const int descriptor = fileno(stream_ ? stream_.get() : reopened.get());
  while (!into.empty()) {
    const ssize_t count = ::pread(descriptor, into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0) throw_system_error(path_, "cannot read it");
    if (count == 0) break;
    offset += count;
    into = into.subspan(count);
  }
  // Asked afterwards, so that a write during the read counts too.
  const struct stat now = status_of(descriptor, path_);
  if (!into.empty() || std::cmp_not_equal(now.st_size, size_) ||
      (last_written_ && last_written(now) != last_written_)) {
    throw Error(path_, "the file was changed while it was in use; read it again");
  }
}

void File::append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size() ||
      std::fflush(stream_.get()) != 0) {
    throw_system_error(path_, "cannot write it");
  }
  size_ += bytes.size();
}

void File::map(absl::FunctionRef<void(std::string_view)> reader) const {
  if (size_ == 0) return reader({});
  void* start = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fileno(stream_.get()), 0);
  if (start == MAP_FAILED) throw_system_error(path_, "cannot read it");
  const auto unmap = [this](void* address) { ::munmap(address, size_); };
  const std::unique_ptr<void, decltype(unmap)> mapping(start, unmap);
  reader({static_cast<const char*>(start), size_});
}

std::string Bytes::read(std::uint64_t start, std::uint64_t count) const {
  if (!file_) return memory_.substr(start, count);
  std::string bytes(std::min(count, size_ - start), '\0');
  file_->read(offset_ + start, bytes);
  return bytes;
}

void Bytes::stream(absl::FunctionRef<void(std::string_view)> reader) const {
  if (!file_) return reader(memory_);
  constexpr std::uint64_t kPiece = 1U << 20U;
  std::string piece;
  for (std::uint64_t done = 0; done < size_; done += piece.size()) {
    piece.resize(std::min(kPiece, size_ - done));
    file_->read(offset_ + done, piece);
    reader(piece);
  }
}

std::string read_file(const Source& source) {
  const std::shared_ptr<File> file = File::of(source);
  return Bytes(file, 0, file->size()).read();
}

}  // namespace regraft
