// Arithmetic on intervals of integers.
#pragma once

#include <cstdint>
#include <limits>

namespace regraft::analysis {

/// Both ends belong to it. The extremes of `int64` stand for no bound.
struct Bounds {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();

  bool is_finite() const;
  bool contains(Bounds other) const { return low <= other.low && other.high <= high; }
};

constexpr Bounds kUnbounded;

inline bool is_infinite(std::int64_t bound) {
  return bound == kUnbounded.low || bound == kUnbounded.high;
}

/// An end that overflows is no bound.
Bounds operator+(Bounds a, Bounds b);
Bounds operator*(Bounds a, Bounds b);
inline Bounds operator-(Bounds a) { return a * Bounds{-1, -1}; }

/// The smallest that contain both.
Bounds hull(Bounds a, Bounds b);
/// Those of the larger, and of the smaller, of two values.
Bounds larger(Bounds a, Bounds b);
Bounds smaller(Bounds a, Bounds b);

}  // namespace regraft::analysis
