// Element types, and how their values are stored.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace regraft::ir {

/// Numbered as in `onnx.TensorProto.DataType`. A newer file may hold a number that is not listed.
enum class DType : std::int32_t {
  Unknown = 0,
  Float32 = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  String = 8,
  Bool = 9,
  Float16 = 10,
  Float64 = 11,
  UInt32 = 12,
  UInt64 = 13,
  Complex64 = 14,
  Complex128 = 15,
  BFloat16 = 16,
  Float8E4M3FN = 17,
  Float8E4M3FNUZ = 18,
  Float8E5M2 = 19,
  Float8E5M2FNUZ = 20,
  UInt4 = 21,
  Int4 = 22,
  Float4E2M1 = 23,
  Float8E8M0 = 24,
  UInt2 = 25,
  Int2 = 26,
  Float6E2M3 = 27,
  Float6E3M2 = 28,
};

enum class Family : std::uint8_t { Unknown, Bool, Signed, Unsigned, Float, Complex, String };

/// Which bit patterns of a floating-point format are not ordinary numbers.
enum class Specials : std::uint8_t {
  Ieee,          ///< The top exponent holds the infinities and NaN.
  NanOnly,       ///< All ones is NaN.
  UnsignedZero,  ///< What would be -0 is NaN.
  None,
  PowersOfTwo,  ///< No sign and no zero; all ones is NaN.
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;       ///< As rules and audits write it.
  std::string_view onnx_name;  ///< As ONNX's schemas and text syntax write it.
  Family family;
  int bits;
  int mantissa_bits = 0;
  int exponent_bias = 0;
  Specials specials = Specials::None;
};

/// Every element type but `Unknown`.
std::span<const DTypeInfo> all_dtypes();
const DTypeInfo& info(DType dtype);
/// Takes either of a type's names.
std::optional<DType> dtype_named(std::string_view name);

inline bool is_float(DType dtype) { return info(dtype).family == Family::Float; }
inline bool is_integer(DType dtype) {
  return info(dtype).family == Family::Signed || info(dtype).family == Family::Unsigned;
}

struct IntegerRange {
  std::int64_t lowest;
  std::uint64_t highest;
};
/// Of an integer type, or bool.
IntegerRange integer_range(DType dtype);

double largest_float(DType dtype);
/// The distance from `value` to the next larger magnitude that a floating-point type holds.
double float_spacing(DType dtype, double value);

double decode_float(DType dtype, std::uint64_t bits);
/// Rounds to the nearest. Nothing if the type has no such value, as when a finite one overflows.
std::optional<std::uint64_t> encode_float(DType dtype, double value);

}  // namespace regraft::ir
