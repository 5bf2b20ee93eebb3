#include "matcher/lower/key.h"

#include <bit>

#include "graph/ir/schema_table.h"

namespace regraft::matcher {
namespace {

enum Seed : std::uint8_t { kOfOp = 1, kOfNumber, kOfText, kOfList, kOfNone, kOfAnythingElse };

Key key_of_op(std::size_t opcode, std::string_view domain, std::string_view type) {
  return opcode != 0 ? opcode : mix(mix(kOfOp, domain), type);
}

}  // namespace

Key mix(Key key, std::uint64_t number) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  key = (std::rotl((key + 1) * kOdd, 29) ^ number) * kOdd;
  return key ^ (key >> 32U);
}

Key mix(Key key, std::string_view text) {
  for (const unsigned char letter : text) key = mix(key, letter);
  return mix(key, text.size());
}

std::uint32_t opcode_of(const OpName& op) { return op.domain.empty() ? ir::opcode_of(op.type) : 0; }

Key key_of(const OpName& op) { return key_of_op(opcode_of(op), op.domain, op.type); }
Key key_of(const ir::Op& op) { return key_of_op(op.opcode, op.domain, op.type); }

std::optional<Key> key_of(View view) {
  // A float32 equals any number that rounds to it, and adding 0 makes -0 into 0.
  if (view.is_number())
    return mix(kOfNumber, std::bit_cast<std::uint32_t>(static_cast<float>(view.number()) + 0.0F));
  if (view.is_text()) return mix(kOfText, view.text());
  if (view.boxed()) return std::nullopt;  // A version equals several strings.
  if (!view.is_list()) return view.is_none() ? kOfNone : kOfAnythingElse;
  Key key = kOfList;
  for (const View item : view.items()) {
    const std::optional<Key> next = key_of(item);
    if (!next) return std::nullopt;
    key = mix(key, *next);
  }
  return key;
}

}  // namespace regraft::matcher
