#include "graph/platform/staged_file.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <future>
#include <memory>
#include <span>
#include <utility>

#include "graph/platform/background.h"
#include "regraft/error.h"

namespace regraft {

namespace fs = std::filesystem;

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
  if (fs::exists(existing) && !is_writable(destination_))
    throw_system_error(destination_, "cannot write it");
  open(destination_);
}

StagedFile::StagedFile(fs::path destination, const fs::path& like)
    : destination_(std::move(destination)), may_replace_(false) {
  open(like);
}

void StagedFile::open(const fs::path& like) {
  temporary_ = temporary_in(folder_of(destination_));
  handle_ = Handle::create_unnamed(folder_of(destination_));
  if (!handle_) {
    sweeper_.emplace(temporary_);
    handle_ = Handle::create(temporary_);
    if (!handle_) throw_system_error(destination_, "cannot write it");
  }
  handle_.copy_access(like);
}

void StagedFile::write(std::string_view bytes) {
  write_pending();
  if (!handle_.write(bytes, written_)) throw_system_error(destination_, "cannot write it");
  written_ += bytes.size();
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
  const std::uint64_t start = std::exchange(written_, written_ + bytes.size());

  // While one thread writes a chunk, the other reads or computes the next. A chunk stays in the
  // processor's cache between being read and being written.
  static constexpr std::uint64_t kChunk = 1U << 20U;
  std::atomic<std::uint64_t> next = 0;
  const auto write_chunks = [&] {
    const absl::Cleanup stop_the_other = [&] { next = bytes.size(); };
    const auto chunk = std::make_unique_for_overwrite<char[]>(std::min(kChunk, bytes.size()));
    for (std::uint64_t at = next.fetch_add(kChunk); at < bytes.size();
         at = next.fetch_add(kChunk)) {
      const std::span<char> part(chunk.get(), std::min(kChunk, bytes.size() - at));
      bytes.read_into(at, part);
      if (!handle_.write({part.data(), part.size()}, start + at))
        throw_system_error(destination_, "cannot write it");
      if (part.size() == kChunk) handle_.start_sync(start + at, kChunk);
    }
  };
  std::future<void> other;
  if (bytes.size() > 2 * kChunk) other = in_background(write_chunks);
  write_chunks();
  if (other.valid()) other.get();
}

void StagedFile::finish() {
  write_pending();
  if (!handle_.sync()) throw_system_error(destination_, "cannot write it");
}

void StagedFile::commit() {
  finish();
  // A link cannot replace a file, so the new one bears its temporary name for a moment.
  const HeldSignals held;
  if (!sweeper_ && !handle_.link(temporary_)) throw_system_error(destination_, "cannot write it");
  // On Windows, other programs cannot read a file that is open for writing.
  handle_ = {};
  if ((may_replace_ ? rename_replacing : rename_without_replacing)(temporary_, destination_))
    return;
  const std::error_code failure(errno, std::generic_category());
  remove_tree(temporary_);
  throw Error(destination_, "cannot write it: " + failure.message());
}

}  // namespace regraft
