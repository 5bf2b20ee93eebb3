#include "graph/ir/dtype.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "graph/ir/tensor.h"

namespace regraft::ir {
namespace {

TEST(DType, EveryBitPatternOfANarrowFloatSurvivesDecodingAndEncoding) {
  for (const DTypeInfo& type : all_dtypes()) {
    if (type.family != Family::Float || type.bits > 16) continue;
    for (std::uint64_t bits = 0; bits < (std::uint64_t{1} << type.bits); ++bits) {
      const double value = decode_float(type.dtype, bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(encode_float(type.dtype, value), bits) << type.name;
    }
  }
}

TEST(DType, TheLargestFloatsAreThoseOfTheSpecification) {
  EXPECT_EQ(largest_float(DType::Float16), 65504);
  EXPECT_EQ(largest_float(DType::Float8E4M3FN), 448);
  EXPECT_EQ(largest_float(DType::Float8E4M3FNUZ), 240);
  EXPECT_EQ(largest_float(DType::Float8E5M2), 57344);
  EXPECT_EQ(largest_float(DType::Float8E5M2FNUZ), 57344);
  EXPECT_EQ(largest_float(DType::Float6E2M3), 7.5);
  EXPECT_EQ(largest_float(DType::Float6E3M2), 28);
  EXPECT_EQ(largest_float(DType::Float4E2M1), 6);
  EXPECT_EQ(largest_float(DType::Float8E8M0), 0x1p127);
}

TEST(DType, Float32RoundsAsTheProcessorDoes) {
  std::mt19937 random(1);
  for (int i = 0; i < 10000; ++i) {
    const double value = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                                    static_cast<int>(random() % 280) - 155);
    ASSERT_EQ(encode_float(DType::Float32, value),
              std::bit_cast<std::uint32_t>(static_cast<float>(value)))
        << value;
  }
}

TEST(DType, ATieRoundsToEvenAndAnOverflowIsNoValue) {
  EXPECT_EQ(decode_float(DType::Float16, encode_float(DType::Float16, 2049).value()), 2048);
  EXPECT_EQ(decode_float(DType::Float16, encode_float(DType::Float16, 2051).value()), 2052);
  EXPECT_EQ(decode_float(DType::Float16, encode_float(DType::Float16, 65519).value()), 65504);
  EXPECT_EQ(encode_float(DType::Float16, 65520), std::nullopt);
  EXPECT_EQ(encode_float(DType::Float32, 1e300), std::nullopt);
  EXPECT_EQ(encode_float(DType::Float8E8M0, 0), std::nullopt);
}

TEST(Tensor, PackedIntegersReadBackAsTheyWereWritten) {
  const std::vector<Number> numbers{std::int64_t{-8}, std::int64_t{7}, std::int64_t{-1}};
  const TensorRef tensor = make_tensor(DType::Int4, {3}, numbers);
  EXPECT_EQ(tensor->payload.read(), "\x78\x0f");
  const Elements elements(*tensor);
  EXPECT_EQ((std::vector{elements[0], elements[1], elements[2]}), numbers);
}

TEST(Tensor, SixBitFloatsReachAcrossBytes) {
  const std::vector<Number> numbers{0.0, 0.5, 2.0, -4.0, 0.25};
  const TensorRef tensor = make_tensor(DType::Float6E3M2, {5}, numbers);
  EXPECT_EQ(tensor->payload.read(), std::string("\x00\x02\xd1\x04", 4));
  const Elements read(*tensor);
  EXPECT_EQ((std::vector{read[0], read[1], read[2], read[3], read[4]}), numbers);
}

TEST(Tensor, ANumberThatTheTypeLacksIsRefused) {
  const auto fits = [](DType dtype, Number number) {
    return make_tensor(dtype, {}, std::vector{number}) != nullptr;
  };
  EXPECT_TRUE(fits(DType::UInt8, 255.0));
  EXPECT_FALSE(fits(DType::UInt8, std::int64_t{256}));
  EXPECT_FALSE(fits(DType::UInt64, std::int64_t{-1}));
  EXPECT_FALSE(fits(DType::Int64, 4.5));
  EXPECT_FALSE(fits(DType::Int64, 0x1p63));
  EXPECT_FALSE(fits(DType::Bool, std::int64_t{2}));
}

}  // namespace
}  // namespace regraft::ir
