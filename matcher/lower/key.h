// Hashes that are the same in every process, for the decision tree to switch on. The tree only
// chooses what the matcher tries, so a collision cannot make a rule fire.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "matcher/builtins/view.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

using Key = std::uint64_t;

Key mix(Key key, std::uint64_t number);
Key mix(Key key, std::string_view text);

/// The number of one of ONNX's own ops; 0 for any other.
std::uint32_t opcode_of(const OpName& op);

Key key_of(const OpName& op);
Key key_of(const ir::Op& op);
/// Values that are provably equal have one key. Nothing for one that may equal those of many keys.
std::optional<Key> key_of(View view);

}  // namespace regraft::matcher
