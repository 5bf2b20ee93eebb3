#include "graph/ir/wire.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

namespace regraft::ir::wire {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr unsigned kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5;
constexpr std::size_t kLongestVarint = 10;
constexpr int kLastField = std::numeric_limits<int>::max();

bool take_varint(std::string_view& bytes, std::uint64_t& value) {
  // Most tags and lengths take one byte.
  if (!bytes.empty() && static_cast<unsigned char>(bytes.front()) < 0x80) {
    value = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    return true;
  }
  CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(std::min(bytes.size(), kLongestVarint)));
  if (!stream.ReadVarint64(&value)) return false;
  bytes.remove_prefix(stream.CurrentPosition());
  return true;
}

}  // namespace

std::int64_t Field::integer() const {
  if (!is_varint) throw Malformed("a number was expected", std::to_address(whole.begin()));
  return static_cast<std::int64_t>(varint);
}

std::string_view Field::bytes() const {
  if (!is_delimited)
    throw Malformed("a string or a message was expected", std::to_address(whole.begin()));
  return contents;
}

void Field::append_to(std::vector<std::int64_t>& integers) const {
  if (is_varint) return integers.push_back(integer());
  const auto append = [&](std::uint64_t value) {
    integers.push_back(static_cast<std::int64_t>(value));
  };
  if (!for_each_varint(bytes(), append))
    throw Malformed("a number is cut short", std::to_address(whole.begin()));
}

void Field::append_to(std::vector<float>& floats) const {
  if (is_varint || contents.size() % sizeof(float) != 0) {
    throw Malformed("floats were expected", std::to_address(whole.begin()));
  }
  for (std::size_t at = 0; at < contents.size(); at += sizeof(float)) {
    std::memcpy(&floats.emplace_back(), &contents[at], sizeof(float));
  }
}

namespace {

/// Takes the first field off `message`, which must not be empty.
Field take_field(std::string_view& message) {
  const char* start = message.data();
  const auto require = [&](bool whole) {
    if (!whole) throw Malformed("the data ends in the middle of a field", start);
  };
  std::uint64_t tag = 0;
  require(take_varint(message, tag));
  if (tag < 8 || !std::in_range<std::uint32_t>(tag)) throw Malformed("no field starts", start);

  Field field{.number = static_cast<int>(tag >> 3U)};
  std::uint64_t length = 0;
  switch (tag & 7U) {
    case kVarint: {
      std::string_view ahead = message;
      require(take_varint(ahead, field.varint));
      field.is_varint = true;
      length = message.size() - ahead.size();
      break;
    }
    case kDelimited:
      require(take_varint(message, length));
      field.is_delimited = true;
      break;
    case kFixed32: length = 4; break;
    case kFixed64: length = 8; break;
    default: throw Malformed("no field starts", start);
  }
  require(length <= message.size());
  field.contents = message.substr(0, length);
  message.remove_prefix(length);
  field.whole = std::string_view(start, message.data() - start);
  return field;
}

}  // namespace

void for_each_field(std::string_view message, absl::FunctionRef<void(const Field&)> visit) {
  while (!message.empty()) visit(take_field(message));
}

bool for_each_varint(std::string_view packed, absl::FunctionRef<void(std::uint64_t)> visit) {
  for (std::uint64_t value = 0; !packed.empty(); visit(value)) {
    if (!take_varint(packed, value)) return false;
  }
  return true;
}

void Message::integer(int number, std::int64_t value) {
  start_field(number, kVarint);
  append_varint(value);
}

void Message::real(int number, float value) {
  start_field(number, kFixed32);
  tail_.append(std::bit_cast<std::array<char, sizeof(float)>>(value).data(), sizeof(float));
}

void Message::bytes(int number, std::string_view value) {
  start_field(number, kDelimited);
  append_varint(value.size());
  tail_ += value;
}

void Message::bytes(int number, const Bytes& value) {
  start_field(number, kDelimited);
  append_varint(value.size());
  append_piece(value);
}

void Message::text(int number, std::string_view value) {
  if (!value.empty()) bytes(number, value);
}

void Message::message(int number, Message&& value) {
  Message inner = std::move(value);
  start_field(number, kDelimited);
  append_varint(inner.size());
  for (Bytes& piece : inner.pieces_) append_piece(std::move(piece));
  tail_ += inner.tail_;
  // A piece is moved into the messages around this one, where the tail is copied.
  constexpr std::size_t kLongestTail = 32U << 10U;
  if (tail_.size() <= kLongestTail) return;
  tail_.shrink_to_fit();
  append_piece(Bytes(std::exchange(tail_, {})));
}

std::uint64_t Message::size() {
  merge_kept(kLastField);
  return pieces_size_ + tail_.size();
}

std::vector<Bytes> Message::pieces() && {
  merge_kept(kLastField);
  pieces_.emplace_back(std::move(tail_));
  return std::move(pieces_);
}

std::string Message::flatten() && {
  merge_kept(kLastField);
  if (pieces_.empty()) return std::move(tail_);
  return Bytes::join(std::move(*this).pieces()).read();
}

void Message::start_field(int number, unsigned wire_type) {
  merge_kept(number);
  append_varint((static_cast<std::uint64_t>(number) << 3U) | wire_type);
}

void Message::merge_kept(int up_to) {
  while (!kept_.empty()) {
    std::string_view rest = kept_;
    const Field field = take_field(rest);
    if (field.number > up_to) return;
    tail_ += field.whole;
    kept_ = rest;
  }
}

void Message::append_varint(std::uint64_t value) {
  std::array<std::uint8_t, kLongestVarint> buffer{};
  const std::uint8_t* end = CodedOutputStream::WriteVarint64ToArray(value, buffer.data());
  tail_.append(reinterpret_cast<const char*>(buffer.data()), end - buffer.data());
}

void Message::append_piece(Bytes piece) {
  constexpr std::uint64_t kWorthAPiece = 256;
  if (piece.size() < kWorthAPiece)
    return piece.stream([&](std::string_view part) { tail_ += part; });
  pieces_size_ += tail_.size() + piece.size();
  if (!tail_.empty()) pieces_.emplace_back(std::exchange(tail_, {}));
  pieces_.push_back(std::move(piece));
}

}  // namespace regraft::ir::wire
