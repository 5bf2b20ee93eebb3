#include "graph/platform/bytes.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "graph/platform/file_system.h"
#include "regraft/error.h"

namespace regraft {
namespace {

Handle open_for_reading(const std::filesystem::path& path) {
  // Opening a pipe would wait for a writer.
  std::error_code failure;
  const std::filesystem::file_status status = std::filesystem::status(path, failure);
  if (failure) throw Error(path, "cannot open it: " + failure.message());
  if (is_directory(status)) throw Error(path, "this is a folder, not a file");
  if (!is_regular_file(status)) throw Error(path, "this is not a regular file");
  Handle file = Handle::open(path);
  if (!file) throw_system_error(path, "cannot open it");
  return file;
}

Handle::Status status_of(const Handle& file, const std::filesystem::path& path) {
  const std::optional<Handle::Status> status = file.status();
  if (!status) throw_system_error(path, "cannot read it");
  return *status;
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

std::shared_ptr<File> File::open(const std::filesystem::path& path) {
  auto file = std::make_shared<File>();
  file->path_ = path;
  file->handle_ = open_for_reading(path);
  const Handle::Status status = status_of(file->handle_, path);
  file->size_ = status.size;
  file->last_written_ = status.last_written;
  return file;
}

std::shared_ptr<File> File::refer(const std::filesystem::path& path) {
  std::shared_ptr<File> file = open(path);
  file->handle_ = {};
  return file;
}

std::shared_ptr<File> File::in_memory(const std::filesystem::path& name,
                                      std::string_view contents) {
  auto file = std::make_shared<File>();
  file->handle_ = Handle::create_in_memory();
  if (!file->handle_) file = temporary();
  file->path_ = name;
  if (!contents.empty()) file->append(contents);
  return file;
}

std::shared_ptr<File> File::of_pieces(std::vector<Bytes> pieces) {
  std::shared_ptr<File> file = in_memory({}, {});
  for (Bytes& piece : pieces) {
    if (piece.is_in_memory()) {
      piece.stream([&](std::string_view part) { file->append(part); });
      continue;
    }
    const std::uint64_t start = std::exchange(file->size_, file->size_ + piece.size());
    file->pieces_.emplace(start, std::move(piece));
    if (!file->handle_.resize(file->size_))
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
  file->path_ = temporary_in(std::filesystem::temp_directory_path(no_folder));
  file->handle_ = Handle::create_temporary(file->path_);
  if (!file->handle_) throw_system_error(file->path_, "cannot make a temporary file");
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
  const Handle reopened = handle_ ? Handle() : open_for_reading(path_);
  const Handle& file = handle_ ? handle_ : reopened;
  while (!into.empty()) {
    const std::optional<std::size_t> count = file.read(into, offset);
    if (!count) throw_system_error(path_, "cannot read it");
    if (*count == 0) break;
    offset += *count;
    into = into.subspan(*count);
  }
  // Asked afterwards, so that a write during the read counts too.
  const Handle::Status now = status_of(file, path_);
  if (!into.empty() || now.size != size_ || (last_written_ && now.last_written != last_written_)) {
    throw Error(path_, "the file was changed while it was in use; read it again");
  }
}

const Bytes* File::piece_at(std::uint64_t offset) const {
  const auto found = pieces_.find(offset);
  return found == pieces_.end() ? nullptr : &found->second;
}

bool File::is_at_its_path() const {
  std::error_code absent;
  if (!handle_ || !last_written_ || !is_regular_file(path_, absent)) return false;
  const std::optional<Handle::Status> there = Handle::open(path_).status();
  return there && there->identity == status_of(handle_, path_).identity &&
         there->last_written == last_written_;
}

void File::append(std::string_view bytes) {
  if (!handle_.write(bytes, size_)) throw_system_error(path_, "cannot write it");
  size_ += bytes.size();
}

void File::map(absl::FunctionRef<void(std::string_view)> reader) const {
  if (size_ == 0) return reader({});
  if (!handle_.map(size_, reader)) throw_system_error(path_, "cannot read it");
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
