// Comparing integers with floats, where converting either to the other's type would round.
#pragma once

#include <cmath>
#include <compare>
#include <concepts>
#include <limits>
#include <utility>

namespace regraft {

inline std::partial_ordering compare_exactly(double a, double b) { return a <=> b; }

std::partial_ordering compare_exactly(std::integral auto a, std::integral auto b) {
  return std::cmp_greater(a, b) <=> std::cmp_less(a, b);
}

template <std::integral Integer>
std::partial_ordering compare_exactly(Integer a, double b) {
  // Rounding keeps the order, so only a tie needs a closer look. `b` is then a whole number.
  if (const auto rounded = static_cast<double>(a); rounded != b) return rounded <=> b;
  if (b == std::ldexp(1.0, std::numeric_limits<Integer>::digits))
    return std::partial_ordering::less;
  return a <=> static_cast<Integer>(b);
}

std::partial_ordering compare_exactly(double a, std::integral auto b) {
  return 0 <=> compare_exactly(b, a);
}

}  // namespace regraft
