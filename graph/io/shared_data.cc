#include "graph/io/shared_data.h"

#include "graph/io/placement.h"

namespace regraft::ir {
namespace {

/// They must be of one size.
bool have_same_bytes(const Bytes& a, const Bytes& b) {
  constexpr std::uint64_t kPiece = 1U << 20U;
  for (std::uint64_t at = 0; at < a.size(); at += kPiece) {
    if (a.read(at, kPiece) != b.read(at, kPiece)) return false;
  }
  return true;
}

}  // namespace

std::uint64_t SharedData::offset_of(const Bytes& bytes) {
  constexpr std::uint64_t kStart = 256;
  std::vector<Stored>& alike = stored_[{bytes.size(), bytes.read(0, kStart)}];
  for (const Stored& stored : alike) {
    if (have_same_bytes(stored.bytes, bytes)) return stored.offset;
  }
  const std::uint64_t offset = aligned_offset(size_, bytes.size());
  file_.write(Bytes(std::string(offset - size_, '\0')));
  file_.write(bytes);
  size_ = offset + bytes.size();
  alike.push_back({bytes, offset});
  return offset;
}

}  // namespace regraft::ir
