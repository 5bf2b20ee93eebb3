// Protobuf's wire format, a field at a time.
//
// The generated classes would copy every weight into memory, and build a second graph beside ours.
// Reading by field leaves the weights on disk, and lets whatever regraft has no use for (doc
// strings, metadata, fields from a newer ONNX) pass through untouched as "kept" bytes.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/platform/bytes.h"

namespace regraft::ir::wire {

/// The bytes are not a message. `where` points into them, at the field that cannot be read.
struct Malformed : std::runtime_error {
  Malformed(const char* problem, const char* position) : runtime_error(problem), where(position) {}
  const char* where;
};

struct Field {
  int number = 0;
  bool is_varint = false;
  bool is_delimited = false;
  std::uint64_t varint = 0;
  std::string_view contents;  ///< What follows the tag and the length.
  std::string_view whole;

  /// Each throws `Malformed` if the field is of another kind.
  std::int64_t integer() const;
  std::string_view bytes() const;
  /// Of a repeated field, packed or not.
  void append_to(std::vector<std::int64_t>& integers) const;
  void append_to(std::vector<float>& floats) const;
};

void for_each_field(std::string_view message, absl::FunctionRef<void(const Field&)> visit);
/// False if the last one is cut short.
bool for_each_varint(std::string_view packed, absl::FunctionRef<void(std::uint64_t)> visit);

/// A message being written. Fields must be added in the order of their numbers; the kept ones are
/// merged in by number, so that an unchanged message comes out as the bytes that it was read from.
class Message {
 public:
  Message() = default;
  /// `kept` must outlive the message.
  explicit Message(std::string_view kept) : kept_(kept) {}

  void integer(int number, std::int64_t value);
  void real(int number, float value);
  void bytes(int number, std::string_view value);
  void bytes(int number, const Bytes& value);
  /// Leaves an empty string out.
  void text(int number, std::string_view value);
  void message(int number, Message&& value);

  /// Each of these ends the message.
  std::uint64_t size();
  std::vector<Bytes> pieces() &&;
  std::string flatten() &&;

 private:
  void start_field(int number, unsigned wire_type);
  void merge_kept(int up_to);
  void append_varint(std::uint64_t value);
  void append_piece(Bytes piece);

  std::string_view kept_;
  std::vector<Bytes> pieces_;
  std::uint64_t pieces_size_ = 0;
  std::string tail_;
};

/// Fills one of protobuf's own messages. Returns whether the bytes are one.
bool parse(std::string_view bytes, auto& message) {
  return std::in_range<int>(bytes.size()) &&
         message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace regraft::ir::wire
