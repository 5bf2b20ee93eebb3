#include "graph/sizes/bounds.h"

#include <algorithm>

namespace regraft::analysis {

Bounds operator+(Bounds a, Bounds b) {
  Bounds sum;
  if (a.low == kUnbounded.low || b.low == kUnbounded.low ||
      __builtin_add_overflow(a.low, b.low, &sum.low)) {
    sum.low = kUnbounded.low;
  }
  if (a.high == kUnbounded.high || b.high == kUnbounded.high ||
      __builtin_add_overflow(a.high, b.high, &sum.high)) {
    sum.high = kUnbounded.high;
  }
  return sum;
}

Bounds operator*(Bounds a, Bounds b) {
  const auto times = [](std::int64_t x, std::int64_t y) {
    std::int64_t product = 0;
    if (x == 0 || y == 0) return product;
    if (!is_infinite(x) && !is_infinite(y) && !__builtin_mul_overflow(x, y, &product))
      return product;
    return (x < 0) == (y < 0) ? kUnbounded.high : kUnbounded.low;
  };
  const auto [low, high] = std::minmax(
      {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

bool Bounds::is_finite() const { return !is_infinite(low) && !is_infinite(high); }

Bounds hull(Bounds a, Bounds b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Bounds larger(Bounds a, Bounds b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
Bounds smaller(Bounds a, Bounds b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }

}  // namespace regraft::analysis
