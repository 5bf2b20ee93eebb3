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

class ComputedBytes final : public ByteSource {
 public:
  ComputedBytes(std::function<void(std::uint64_t, std::span<char>)> read, int cost)
      : read_(std::move(read)), cost_(cost) {}

  void read(std::uint64_t offset, std::span<char> into) const override { read_(offset, into); }
  int cost() const override { return cost_; }

 private:
  std::function<void(std::uint64_t, std::span<char>)> read_;
  int cost_;
};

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

std::shared_ptr<File> File::of_pieces(std::vector<Bytes> pieces) {
  std::shared_ptr<File> file = in_memory({}, {});
  std::FILE* stream = file->stream_.get();
  for (Bytes& piece : pieces) {
    if (piece.is_in_memory()) {
      piece.stream([&](std::string_view part) { file->append(part); });
      continue;
    }
    const std::uint64_t start = std::exchange(file->size_, file->size_ + piece.size());
    file->pieces_.emplace(start, std::move(piece));
    const auto end = static_cast<off_t>(file->size_);
    if (::ftruncate(fileno(stream), end) != 0 || ::fseeko(stream, end, SEEK_SET) != 0)
      throw_system_error({}, "cannot keep the model in memory");
  }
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

Bytes File::contents(const std::shared_ptr<const File>& file) {
  std::vector<Bytes> parts;
  std::uint64_t end = 0;
  for (const auto& [start, piece] : file->pieces_) {
    parts.emplace_back(file, end, start - end);
    parts.push_back(piece);
    end = start + piece.size();
  }
  parts.emplace_back(file, end, file->size() - end);
  return Bytes::join(std::move(parts));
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

const Bytes* File::piece_at(std::uint64_t offset) const {
  const auto found = pieces_.find(offset);
  return found == pieces_.end() ? nullptr : &found->second;
}

bool File::is_at_its_path() const {
  struct stat there{};
  if (!stream_ || !last_written_ || ::stat(path_.c_str(), &there) != 0) return false;
  const struct stat ours = status_of(fileno(stream_.get()), path_);
  return there.st_dev == ours.st_dev && there.st_ino == ours.st_ino &&
         last_written(there) == last_written_;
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

Bytes Bytes::computed(std::uint64_t size, int cost,
                      std::function<void(std::uint64_t, std::span<char>)> read) {
  return {std::make_shared<ComputedBytes>(std::move(read), cost), 0, size};
}

Bytes Bytes::join(std::vector<Bytes> pieces) {
  std::vector<std::uint64_t> starts{0};
  int cost = 0;
  for (const Bytes& piece : pieces) {
    starts.push_back(starts.back() + piece.size());
    cost = std::max(cost, piece.cost());
  }
  const std::uint64_t size = starts.back();
  auto read = [starts = std::move(starts), pieces = std::move(pieces)](std::uint64_t offset,
                                                                       std::span<char> into) {
    for (auto i = std::ranges::upper_bound(starts, offset) - starts.begin(); !into.empty(); ++i) {
      const std::size_t count = std::min<std::uint64_t>(into.size(), starts[i] - offset);
      pieces[i - 1].read_into(offset - starts[i - 1], into.first(count));
      offset += count;
      into = into.subspan(count);
    }
  };
  return computed(size, cost + 1, std::move(read));
}

std::string Bytes::read(std::uint64_t start, std::uint64_t count) const {
  if (!source_) return memory_.substr(start, count);
  std::string bytes(std::min(count, size_ - start), '\0');
  source_->read(offset_ + start, bytes);
  return bytes;
}

void Bytes::read_into(std::uint64_t start, std::span<char> into) const {
  if (into.empty()) return;
  if (source_) return source_->read(offset_ + start, into);
  memory_.copy(into.data(), into.size(), start);
}

void Bytes::stream(absl::FunctionRef<void(std::string_view)> reader) const {
  if (!source_) return reader(memory_);
  constexpr std::uint64_t kPiece = 1U << 20U;
  const auto piece = std::make_unique_for_overwrite<char[]>(std::min(kPiece, size_));
  for (std::uint64_t done = 0; done < size_; done += kPiece) {
    const std::size_t count = std::min(kPiece, size_ - done);
    source_->read(offset_ + done, {piece.get(), count});
    reader({piece.get(), count});
  }
}

std::string read_file(const Source& source) {
  const std::shared_ptr<File> file = File::of(source);
  return Bytes(file, 0, file->size()).read();
}

}  // namespace regraft
