#include "graph/support/exact.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>

namespace regraft {
namespace {

TEST(CompareExactly, TellsAnIntegerFromTheDoubleThatItRoundsTo) {
  constexpr std::int64_t kOdd = (std::int64_t{1} << 53U) + 1;
  EXPECT_TRUE(std::is_gt(compare_exactly(kOdd, 0x1p53)));
  EXPECT_TRUE(std::is_lt(compare_exactly(0x1p53, kOdd)));
  EXPECT_TRUE(std::is_lt(compare_exactly(-kOdd, -0x1p53)));
  EXPECT_TRUE(std::is_eq(compare_exactly(kOdd - 1, 0x1p53)));
  EXPECT_TRUE(std::is_lt(compare_exactly(std::int64_t{2}, 2.5)));
}

TEST(CompareExactly, HoldsAtTheEndsOfEachType) {
  using Signed = std::numeric_limits<std::int64_t>;
  constexpr std::uint64_t kHighest = std::numeric_limits<std::uint64_t>::max();
  EXPECT_TRUE(std::is_lt(compare_exactly(Signed::max(), 0x1p63)));
  EXPECT_TRUE(std::is_eq(compare_exactly(Signed::min(), -0x1p63)));
  EXPECT_TRUE(std::is_gt(compare_exactly(Signed::min() + 1, -0x1p63)));
  EXPECT_TRUE(std::is_lt(compare_exactly(kHighest, 0x1p64)));
  EXPECT_TRUE(std::is_gt(compare_exactly(kHighest, std::int64_t{-1})));
  EXPECT_TRUE(std::is_lt(compare_exactly(std::int64_t{-1}, kHighest)));
  EXPECT_TRUE(std::is_eq(compare_exactly(std::uint64_t{0}, -0.0)));
  EXPECT_TRUE(compare_exactly(Signed::max(), std::numeric_limits<double>::quiet_NaN()) ==
              std::partial_ordering::unordered);
}

}  // namespace
}  // namespace regraft
