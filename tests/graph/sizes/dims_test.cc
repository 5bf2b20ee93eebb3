#include "graph/sizes/dims.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <random>

#include "graph/sizes/reshape_target.h"

namespace regraft::analysis {
namespace {

class DimsTest : public testing::Test {
 protected:
  Dims dims_;
  const Dim n_ = dims_.named("n", Dims::Origin::GraphInput);
  const Dim m_ = dims_.named("m", Dims::Origin::GraphInput);
};

TEST_F(DimsTest, EqualExpressionsHaveOneSpelling) {
  EXPECT_EQ(dims_.multiply(dims_.add(n_, m_), 2), dims_.add(dims_.add(m_, n_), dims_.add(n_, m_)));
  EXPECT_EQ(dims_.floor_divide(dims_.multiply(dims_.add(n_, 1), m_), m_), dims_.add(n_, 1));
  EXPECT_EQ(dims_.to_string(dims_.subtract(dims_.product(std::array{n_, m_, Dim(2)}), 1)),
            "2*n*m-1");
}

TEST_F(DimsTest, EqualQuotientsHaveOneSpelling) {
  const auto quotient = [&](Dim a, Dim offset, Dim b) {
    return dims_.floor_divide(dims_.add(a, offset), b);
  };
  EXPECT_EQ(dims_.add(quotient(n_, -1, 2), 1), quotient(n_, 1, 2));
  EXPECT_EQ(quotient(quotient(n_, 1, 2), 1, 2), quotient(n_, 3, 4));
  EXPECT_EQ(quotient(dims_.multiply(n_, 2), 1, 4), quotient(n_, 0, 2));
}

TEST_F(DimsTest, NothingIsAssumedOfTwoSizes) {
  EXPECT_EQ(dims_.equal(n_, m_), std::nullopt);
  EXPECT_EQ(dims_.equal(n_, 0), std::nullopt);
  EXPECT_EQ(dims_.equal(n_, -1), false);
  EXPECT_EQ(dims_.equal(dims_.broadcast(n_, m_), n_), std::nullopt);
  EXPECT_EQ(
      dims_.equal(dims_.fresh(Dims::Origin::GraphInput), dims_.fresh(Dims::Origin::GraphInput)),
      std::nullopt);
  EXPECT_FALSE(dims_.named("?", Dims::Origin::GraphInput).is_known());
  EXPECT_FALSE(dims_.named("None", Dims::Origin::GraphInput).is_known());
}

TEST_F(DimsTest, AnEntryOfAReshapeIsItselfOnlyIfAZeroCopiesAZero) {
  EXPECT_EQ(dims_.or_else(n_, dims_.multiply(n_, m_)), n_);
  EXPECT_EQ(dims_.or_else(n_, dims_.broadcast(n_, m_)), n_);
  EXPECT_NE(dims_.or_else(dims_.broadcast(n_, m_), n_), dims_.broadcast(n_, m_));
  EXPECT_NE(dims_.or_else(n_, 64), n_);
}

TEST_F(DimsTest, ALargeFactorOrAPowerMayOverflow) {
  EXPECT_FALSE(dims_.may_overflow(dims_.product(std::array{n_, m_, Dim(50'000)})));
  EXPECT_TRUE(dims_.may_overflow(dims_.multiply(n_, std::int64_t{1} << 33U)));
  EXPECT_TRUE(dims_.may_overflow(dims_.product(std::array{n_, n_, n_})));
}

TEST_F(DimsTest, AnOverflowIsUnknown) {
  EXPECT_FALSE(dims_.add(std::numeric_limits<std::int64_t>::max(), 1).is_known());
}

TEST_F(DimsTest, AReshapeTargetLeavesNothingOverBesideASizeThatMayBeZero) {
  using Target = std::vector<std::int64_t>;
  const ir::Shape input{n_, m_, 6};
  EXPECT_EQ(constant_reshape_target(input, {n_, m_, 2, 3}, dims_), (Target{0, 0, 2, 3}));
  EXPECT_EQ(constant_reshape_target(input, {dims_.multiply(n_, m_), 6}, dims_), (Target{-1, 6}));
  EXPECT_EQ(constant_reshape_target(input, {n_, dims_.multiply(m_, 6)}, dims_), std::nullopt);
  EXPECT_EQ(constant_reshape_target(input, {n_, -1}, dims_), (Target{0, -1}));
}

/// An expression, and its value at each of some sizes of `n` and `m`.
struct Sample {
  Dim dim;
  std::vector<std::int64_t> values;
};

struct Operation {
  Dim (Dims::*symbolic)(Dim, Dim);
  std::int64_t (*concrete)(std::int64_t, std::int64_t);
  bool divides = false;
};

std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(b)));
}

constexpr auto kOperations = std::to_array<Operation>({
    {&Dims::add, [](auto a, auto b) { return a + b; }},
    {&Dims::subtract, [](auto a, auto b) { return a - b; }},
    {&Dims::multiply, [](auto a, auto b) { return a * b; }},
    {&Dims::min, [](auto a, auto b) { return std::min(a, b); }},
    {&Dims::max, [](auto a, auto b) { return std::max(a, b); }},
    {&Dims::or_else, [](auto a, auto b) { return a != 0 ? a : b; }},
    {&Dims::floor_divide, floor_divide, true},
    {&Dims::modulo, [](auto a, auto b) { return a - (b * floor_divide(a, b)); }, true},
});

std::vector<Sample> random_samples(Dims& dims, Dim n, Dim m) {
  std::vector<Sample> samples{{n, {}}, {m, {}}};
  for (const std::int64_t n_value : {0, 1, 2, 5, 64}) {
    for (const std::int64_t m_value : {0, 1, 3, 8}) {
      samples[0].values.push_back(n_value);
      samples[1].values.push_back(m_value);
    }
  }
  for (const std::int64_t constant : {-2, -1, 0, 1, 2, 3, 4})
    samples.push_back({constant, std::vector(samples[0].values.size(), constant)});
  std::mt19937 random(1);
  while (samples.size() < 500) {
    const Sample& a = samples[random() % samples.size()];
    const Sample& b = samples[random() % std::min<std::size_t>(samples.size(), 30)];
    const Operation& operation = kOperations[random() % kOperations.size()];
    if (operation.divides && std::ranges::count(b.values, 0) > 0) continue;
    Sample result{(dims.*operation.symbolic)(a.dim, b.dim), {}};
    std::ranges::transform(a.values, b.values, std::back_inserter(result.values),
                           operation.concrete);
    const bool is_small = std::ranges::all_of(
        result.values, [](std::int64_t value) { return std::abs(value) < 100000; });
    if (result.dim.is_known() && is_small) samples.push_back(std::move(result));
  }
  return samples;
}

TEST_F(DimsTest, WhateverIsProvedOfRandomExpressionsHoldsAtEverySize) {
  const std::vector<Sample> samples = random_samples(dims_, n_, m_);
  std::size_t proofs = 0;
  for (const Sample& a : samples) {
    ASSERT_LE(dims_.bounds(a.dim).low, std::ranges::min(a.values)) << dims_.to_string(a.dim);
    ASSERT_GE(dims_.bounds(a.dim).high, std::ranges::max(a.values)) << dims_.to_string(a.dim);
    for (const Sample& b : samples) {
      const Truth equal = dims_.equal(a.dim, b.dim);
      const Truth at_most = dims_.at_most(a.dim, b.dim);
      proofs += at_most && a.dim.is_symbol() && b.dim.is_symbol() ? 1 : 0;
      for (std::size_t i = 0; i < a.values.size(); ++i) {
        ASSERT_TRUE(equal != (a.values[i] != b.values[i]) && at_most != (a.values[i] > b.values[i]))
            << dims_.to_string(a.dim) << " and " << dims_.to_string(b.dim);
      }
    }
  }
  EXPECT_GT(proofs, samples.size());
}

}  // namespace
}  // namespace regraft::analysis
