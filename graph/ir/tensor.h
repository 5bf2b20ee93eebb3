// Constant tensors. They are immutable and shared, and a big one is only a range of a file, or a
// way to compute it from such ranges.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "graph/ir/dtype.h"
#include "graph/platform/bytes.h"

namespace regraft::ir {

/// The field of `TensorProto` that holds the elements. A tensor goes out as it came in.
enum class Encoding : std::uint8_t {
  Absent = 0,  ///< No elements, or strings.
  Floats = 4,
  Int32s = 5,
  Int64s = 7,
  Raw = 9,
  Doubles = 10,
  UInt64s = 11,
};

struct Tensor {
  DType dtype = DType::Unknown;
  std::vector<std::int64_t> dims;
  Encoding encoding = Encoding::Absent;
  Bytes payload;  ///< The contents of that field, undecoded.
  std::vector<std::string> strings;
  bool external = false;     ///< The file that it came from kept it in external data.
  bool is_computed = false;  ///< It came from no file.
  std::string name;          ///< An initializer goes by its value's name instead.
  std::string kept;          ///< Fields that regraft only carries along, in wire format.

  std::int64_t size() const;
  /// The elements as `raw_data` holds them. Stays on disk unless they have to be decoded.
  Bytes raw() const;
};
using TensorRef = std::shared_ptr<const Tensor>;

struct SparseTensor {
  TensorRef values;
  TensorRef indices;
  std::vector<std::int64_t> dims;
  std::string kept;
};
using SparseTensorRef = std::shared_ptr<const SparseTensor>;

/// Whether type, shape and bits are the same. Stops reading at the first difference.
bool identical(const Tensor& a, const Tensor& b);

/// Nothing if a dimension is negative, or the count is too large to take the size in bits of.
std::optional<std::int64_t> element_count(std::span<const std::int64_t> dims);
std::uint64_t raw_size(DType dtype, std::int64_t count);

/// The field that ONNX uses for a type when it does not use `raw_data`.
Encoding typed_encoding(DType dtype);

/// A bool is 0 or 1. Only a `uint64` too large for `int64` takes the unsigned form.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

/// A tensor's elements, read into memory.
class Elements {
 public:
  /// Whether the elements are `Number`s: not strings, complex, or of a type that we do not know.
  static bool readable(DType dtype);

  explicit Elements(const Tensor& tensor);
  std::int64_t size() const { return size_; }
  Number operator[](std::int64_t index) const;

 private:
  DType dtype_;
  std::int64_t size_;
  std::string raw_;
};

double to_double(Number number);

TensorRef make_tensor(DType dtype, std::vector<std::int64_t> dims, Bytes raw);
TensorRef make_tensor(std::vector<std::int64_t> dims, std::vector<std::string> strings);
/// Floats round to the nearest. Null if a number is out of the type's range, or is a fraction where
/// the type has none.
TensorRef make_tensor(DType dtype, std::vector<std::int64_t> dims, std::span<const Number> numbers);

}  // namespace regraft::ir
