// A set of enumerators, in one word.
#pragma once

#include <cstdint>

namespace regraft {

/// The enumerators must be below 64.
template <typename Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  constexpr EnumSet(Enum member)  // NOLINT(*-explicit-*): a member is a set of one.
      : bits_(std::uint64_t{1} << static_cast<unsigned>(member)) {}

  constexpr bool has_any(EnumSet other) const { return (bits_ & other.bits_) != 0; }

  friend constexpr EnumSet operator|(EnumSet a, EnumSet b) {
    a.bits_ |= b.bits_;
    return a;
  }

 private:
  std::uint64_t bits_ = 0;
};

}  // namespace regraft
