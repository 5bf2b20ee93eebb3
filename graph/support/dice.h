// Seeded choices that are the same with every standard library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <ranges>
#include <utility>

namespace regraft {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Both ends included. `low` if the range is empty.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    if (high <= low) return low;
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  double real(double low, double high) {
    return low + ((high - low) * static_cast<double>(engine_() >> 11U) * 0x1p-53);
  }
  bool chance(double probability) { return real(0, 1) < probability; }

  /// `items` must not be empty.
  template <std::ranges::random_access_range Items>
  auto& pick(Items& items) {
    return items[between(0, std::ssize(items) - 1)];
  }
  template <typename T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[between(0, std::ssize(items) - 1)];
  }

  template <std::ranges::random_access_range Items>
  void shuffle(Items& items) {
    for (std::int64_t i = std::ssize(items) - 1; i > 0; --i)
      std::swap(items[i], items[between(0, i)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace regraft
