#include "graph/ir/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace regraft::ir {
namespace {

using enum DType;

// Indexed by the type's number.
constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {Unknown, "unknown", "undefined", Family::Unknown, 0},
    {Float32, "float32", "float", Family::Float, 32, 23, 127, Specials::Ieee},
    {UInt8, "uint8", "uint8", Family::Unsigned, 8},
    {Int8, "int8", "int8", Family::Signed, 8},
    {UInt16, "uint16", "uint16", Family::Unsigned, 16},
    {Int16, "int16", "int16", Family::Signed, 16},
    {Int32, "int32", "int32", Family::Signed, 32},
    {Int64, "int64", "int64", Family::Signed, 64},
    {String, "string", "string", Family::String, 0},
    {Bool, "bool", "bool", Family::Bool, 8},
    {Float16, "float16", "float16", Family::Float, 16, 10, 15, Specials::Ieee},
    {Float64, "float64", "double", Family::Float, 64, 52, 1023, Specials::Ieee},
    {UInt32, "uint32", "uint32", Family::Unsigned, 32},
    {UInt64, "uint64", "uint64", Family::Unsigned, 64},
    {Complex64, "complex64", "complex64", Family::Complex, 64},
    {Complex128, "complex128", "complex128", Family::Complex, 128},
    {BFloat16, "bfloat16", "bfloat16", Family::Float, 16, 7, 127, Specials::Ieee},
    {Float8E4M3FN, "float8e4m3fn", "float8e4m3fn", Family::Float, 8, 3, 7, Specials::NanOnly},
    {Float8E4M3FNUZ, "float8e4m3fnuz", "float8e4m3fnuz", Family::Float, 8, 3, 8,
     Specials::UnsignedZero},
    {Float8E5M2, "float8e5m2", "float8e5m2", Family::Float, 8, 2, 15, Specials::Ieee},
    {Float8E5M2FNUZ, "float8e5m2fnuz", "float8e5m2fnuz", Family::Float, 8, 2, 16,
     Specials::UnsignedZero},
    {UInt4, "uint4", "uint4", Family::Unsigned, 4},
    {Int4, "int4", "int4", Family::Signed, 4},
    {Float4E2M1, "float4e2m1", "float4e2m1", Family::Float, 4, 1, 1, Specials::None},
    {Float8E8M0, "float8e8m0", "float8e8m0", Family::Float, 8, 0, 127, Specials::PowersOfTwo},
    {UInt2, "uint2", "uint2", Family::Unsigned, 2},
    {Int2, "int2", "int2", Family::Signed, 2},
    {Float6E2M3, "float6e2m3", "float6e2m3", Family::Float, 6, 3, 1, Specials::None},
    {Float6E3M2, "float6e3m2", "float6e3m2", Family::Float, 6, 2, 3, Specials::None},
});

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::uint64_t ones(int count) { return ~std::uint64_t{0} >> (64 - count); }
std::uint64_t sign_bit(const DTypeInfo& format) { return std::uint64_t{1} << (format.bits - 1); }

std::uint64_t infinity_bits(const DTypeInfo& format) {
  return ones(format.bits - 1) ^ ones(format.mantissa_bits);
}

std::uint64_t largest_bits(const DTypeInfo& format) {
  switch (format.specials) {
    case Specials::Ieee: return infinity_bits(format) - 1;
    case Specials::NanOnly: return ones(format.bits - 1) - 1;
    case Specials::PowersOfTwo: return ones(format.bits) - 1;
    default: return ones(format.bits - 1);
  }
}

std::optional<std::uint64_t> nan_bits(const DTypeInfo& format) {
  switch (format.specials) {
    case Specials::None: return std::nullopt;
    case Specials::UnsignedZero: return sign_bit(format);
    case Specials::PowersOfTwo: return ones(format.bits);
    default: return ones(format.bits - 1);
  }
}

/// The exponent that a finite `value` is stored with; subnormal numbers share the lowest.
int exponent_of(const DTypeInfo& format, double value) {
  const int lowest = (format.specials == Specials::PowersOfTwo ? 0 : 1) - format.exponent_bias;
  return value == 0 ? lowest : std::max(std::ilogb(value), lowest);
}

}  // namespace

std::span<const DTypeInfo> all_dtypes() { return std::span(kDTypes).subspan(1); }

const DTypeInfo& info(DType dtype) {
  const auto index = static_cast<std::size_t>(dtype);
  return kDTypes[index < kDTypes.size() ? index : 0];
}

std::optional<DType> dtype_named(std::string_view name) {
  for (const DTypeInfo& type : all_dtypes()) {
    if (type.name == name || type.onnx_name == name) return type.dtype;
  }
  return std::nullopt;
}

IntegerRange integer_range(DType dtype) {
  const DTypeInfo& type = info(dtype);
  if (type.family == Family::Bool) return {0, 1};
  if (type.family == Family::Unsigned) return {0, ones(type.bits)};
  return {-static_cast<std::int64_t>(ones(type.bits - 1)) - 1, ones(type.bits - 1)};
}

double largest_float(DType dtype) { return decode_float(dtype, largest_bits(info(dtype))); }

double float_spacing(DType dtype, double value) {
  return std::ldexp(1.0, exponent_of(info(dtype), value) - info(dtype).mantissa_bits);
}

double decode_float(DType dtype, std::uint64_t bits) {
  if (dtype == Float64) return std::bit_cast<double>(bits);
  if (dtype == Float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const DTypeInfo& format = info(dtype);
  if (bits == nan_bits(format)) return kNan;
  if (format.specials == Specials::PowersOfTwo) {
    return std::ldexp(1.0, static_cast<int>(bits) - format.exponent_bias);
  }
  const double sign = (bits & sign_bit(format)) != 0 ? -1 : 1;
  const std::uint64_t magnitude = bits & ~sign_bit(format);
  if (magnitude > largest_bits(format)) {
    const bool infinite = format.specials == Specials::Ieee && magnitude == infinity_bits(format);
    return infinite ? sign * std::numeric_limits<double>::infinity() : kNan;
  }
  const auto exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  const std::uint64_t leading_one = exponent > 0 ? std::uint64_t{1} << format.mantissa_bits : 0;
  return sign * std::ldexp(static_cast<double>(leading_one | (bits & ones(format.mantissa_bits))),
                           std::max(exponent, 1) - format.exponent_bias - format.mantissa_bits);
}

std::optional<std::uint64_t> encode_float(DType dtype, double value) {
  if (dtype == Float64) return std::bit_cast<std::uint64_t>(value);
  const DTypeInfo& format = info(dtype);
  if (std::isnan(value)) return nan_bits(format);
  const std::uint64_t sign = std::signbit(value) ? sign_bit(format) : 0;
  if (std::isinf(value)) {
    if (format.specials != Specials::Ieee) return std::nullopt;
    return sign | infinity_bits(format);
  }
  // Counting steps from the exponent below lets the leading one, and a carry, raise the exponent.
  const auto steps =
      static_cast<std::int64_t>(std::rint(std::abs(value) / float_spacing(dtype, value)));
  const std::int64_t below = exponent_of(format, value) + format.exponent_bias - 1;
  const auto magnitude =
      static_cast<std::uint64_t>((below * (std::int64_t{1} << format.mantissa_bits)) + steps);
  if (magnitude > largest_bits(format)) return std::nullopt;
  if (format.specials == Specials::PowersOfTwo && sign != 0) return std::nullopt;
  return magnitude == 0 && format.specials == Specials::UnsignedZero ? 0 : sign | magnitude;
}

}  // namespace regraft::ir
