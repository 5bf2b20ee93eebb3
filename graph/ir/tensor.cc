#include "graph/ir/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "graph/ir/wire.h"
#include "graph/support/exact.h"
#include "regraft/error.h"

namespace regraft::ir {
namespace {

static_assert(std::endian::native == std::endian::little, "raw_data is little-endian");

/// A double that rounds to a narrower type as the number itself would, which its nearest need not.
double rounded_to_odd(Number number) {
  const double nearest = to_double(number);
  const std::partial_ordering order =
      std::visit([&](auto exact) { return compare_exactly(exact, nearest); }, number);
  if (std::isnan(nearest) || std::is_eq(order) || std::bit_cast<std::uint64_t>(nearest) % 2 == 1)
    return nearest;
  return std::nextafter(nearest, std::is_gt(order) ? HUGE_VAL : -HUGE_VAL);
}

std::optional<std::uint64_t> encode_number(DType dtype, Number number) {
  if (is_float(dtype))
    return encode_float(dtype,
                        dtype == DType::Float64 ? to_double(number) : rounded_to_odd(number));
  if (const double* real = std::get_if<double>(&number)) {
    if (std::trunc(*real) != *real || *real < -0x1p63 || *real >= 0x1p64) return std::nullopt;
    number =
        *real < 0 ? Number(static_cast<std::int64_t>(*real)) : static_cast<std::uint64_t>(*real);
  }
  const auto [lowest, highest] = integer_range(dtype);
  if (const auto* integer = std::get_if<std::int64_t>(&number)) {
    if (*integer < lowest || std::cmp_greater(*integer, highest)) return std::nullopt;
    return *integer;
  }
  if (std::get<std::uint64_t>(number) > highest) return std::nullopt;
  return std::get<std::uint64_t>(number);
}

std::uint64_t low_bits(std::uint64_t bits, int count) {
  return bits & (~std::uint64_t{0} >> (64 - count));
}

/// Sets `count` bits of `bytes` that are still 0.
void place_bits(std::string& bytes, std::uint64_t first_bit, std::uint64_t bits, int count) {
  const int shift = static_cast<int>(first_bit % 8);
  const std::uint64_t placed = low_bits(bits, count) << shift;
  for (int bit = 0; bit < shift + count; bit += 8) {
    char& byte = bytes[(first_bit + bit) / 8];
    byte = static_cast<char>(static_cast<unsigned char>(byte) | (placed >> bit));
  }
}

}  // namespace

std::int64_t Tensor::size() const { return element_count(dims).value_or(0); }

Bytes Tensor::raw() const {
  if (encoding != Encoding::Int32s && encoding != Encoding::Int64s &&
      encoding != Encoding::UInt64s) {
    return payload;
  }
  const int bits = info(dtype).bits;
  if (bits == 0) return payload;  // Of a type that we do not know, this is all there is to compare.
  // Each varint holds one element, or one byte of elements if they fill a byte evenly.
  std::string bytes;
  std::uint64_t first_bit = 0;
  const bool whole = wire::for_each_varint(payload.read(), [&](std::uint64_t value) {
    if (bits % 8 == 0 || 8 % bits == 0) {
      bytes.append(std::bit_cast<std::array<char, 8>>(value).data(), std::max(bits / 8, 1));
    } else {
      bytes.resize((first_bit + bits + 7) / 8);
      place_bits(bytes, first_bit, value, bits);
      first_bit += bits;
    }
  });
  if (!whole || bytes.size() != raw_size(dtype, size())) {
    throw Error("", fmt::format("tensor '{}' does not hold the {} elements that its shape needs",
                                name, size()));
  }
  return Bytes(std::move(bytes));
}

bool identical(const Tensor& a, const Tensor& b) {
  if (&a == &b) return true;
  if (a.dtype != b.dtype || a.dims != b.dims || a.strings != b.strings) return false;
  if (info(a.dtype).bits == 0 && a.encoding != b.encoding) return false;
  const Bytes left = a.raw();
  const Bytes right = b.raw();
  if (left.size() != right.size()) return false;
  constexpr std::uint64_t kFirstPiece = 4096, kLargestPiece = 1U << 20U;
  for (std::uint64_t done = 0, piece = kFirstPiece; done < left.size(); done += piece) {
    piece = std::clamp(done, kFirstPiece, kLargestPiece);
    if (left.read(done, piece) != right.read(done, piece)) return false;
  }
  return true;
}

std::optional<std::int64_t> element_count(std::span<const std::int64_t> dims) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max() / 128;
  if (std::ranges::any_of(dims, [](std::int64_t dim) { return dim < 0; })) return std::nullopt;
  if (std::ranges::count(dims, 0) > 0) return 0;
  std::int64_t count = 1;
  for (const std::int64_t dim : dims) {
    if (dim > kMost / count) return std::nullopt;
    count *= dim;
  }
  return count;
}

std::uint64_t raw_size(DType dtype, std::int64_t count) {
  return ((count * info(dtype).bits) + 7) / 8;
}

Encoding typed_encoding(DType dtype) {
  switch (dtype) {
    case DType::Float32:
    case DType::Complex64: return Encoding::Floats;
    case DType::Float64:
    case DType::Complex128: return Encoding::Doubles;
    case DType::Int64: return Encoding::Int64s;
    case DType::UInt32:
    case DType::UInt64: return Encoding::UInt64s;
    case DType::String: return Encoding::Absent;
    default: return Encoding::Int32s;
  }
}

bool Elements::readable(DType dtype) {
  return is_float(dtype) || is_integer(dtype) || dtype == DType::Bool;
}

Elements::Elements(const Tensor& tensor)
    : dtype_(tensor.dtype), size_(tensor.size()), raw_(tensor.raw().read()) {}

Number Elements::operator[](std::int64_t index) const {
  const DTypeInfo& type = info(dtype_);
  const std::int64_t first_bit = index * type.bits;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &raw_[first_bit / 8], ((first_bit % 8) + type.bits + 7) / 8);
  bits = low_bits(bits >> (first_bit % 8), type.bits);
  const int spare = 64 - type.bits;
  switch (type.family) {
    case Family::Float: return decode_float(dtype_, bits);
    case Family::Signed: return static_cast<std::int64_t>(bits << spare) >> spare;
    case Family::Bool: return std::int64_t{bits != 0 ? 1 : 0};
    default:
      return std::in_range<std::int64_t>(bits) ? Number(static_cast<std::int64_t>(bits)) : bits;
  }
}

double to_double(Number number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

TensorRef make_tensor(DType dtype, std::vector<std::int64_t> dims, Bytes raw) {
  return std::make_shared<Tensor>(Tensor{.dtype = dtype,
                                         .dims = std::move(dims),
                                         .encoding = Encoding::Raw,
                                         .payload = std::move(raw),
                                         .is_computed = true});
}

TensorRef make_tensor(std::vector<std::int64_t> dims, std::vector<std::string> strings) {
  return std::make_shared<Tensor>(
      Tensor{.dtype = DType::String, .dims = std::move(dims), .strings = std::move(strings)});
}

TensorRef make_tensor(DType dtype, std::vector<std::int64_t> dims,
                      std::span<const Number> numbers) {
  if (!Elements::readable(dtype)) return nullptr;
  const int width = info(dtype).bits;
  std::string raw(raw_size(dtype, std::ssize(numbers)), '\0');
  std::size_t first_bit = 0;
  for (const Number& number : numbers) {
    const std::optional<std::uint64_t> bits = encode_number(dtype, number);
    if (!bits) return nullptr;
    place_bits(raw, first_bit, *bits, width);
    first_bit += width;
  }
  return make_tensor(dtype, std::move(dims), Bytes(std::move(raw)));
}

}  // namespace regraft::ir
