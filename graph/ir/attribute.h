// The attributes of nodes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "graph/ir/tensor.h"
#include "graph/support/rare_string.h"

namespace regraft::ir {

struct Graph;

/// Numbered as in `onnx.AttributeProto.AttributeType`.
enum class AttributeType : std::int32_t {
  Undefined = 0,
  Float = 1,
  Int = 2,
  String = 3,
  Tensor = 4,
  Graph = 5,
  Floats = 6,
  Ints = 7,
  Strings = 8,
  Tensors = 9,
  Graphs = 10,
  SparseTensor = 11,
  SparseTensors = 12,
  Type = 13,
  Types = 14,
};

bool is_list(AttributeType type);

struct Attribute {
  std::string name;
  AttributeType type = AttributeType::Undefined;
  /// A single value is a list of one, or of none where the file left out a zero.
  std::variant<std::monostate, std::vector<float>, std::vector<std::int64_t>,
               std::vector<std::string>, std::vector<TensorRef>, std::vector<SparseTensorRef>,
               std::vector<const Graph*>>
      values;
  RareString reference;  ///< Inside a function: the caller's attribute that gives the value.
  RareString kept;       ///< Fields that regraft only carries along, in wire format.

  /// The values, if they are of that kind.
  template <typename T>
  std::span<const T> all() const {
    const auto* list = std::get_if<std::vector<T>>(&values);
    return list ? std::span<const T>(*list) : std::span<const T>();
  }

  template <typename T>
  T single() const {
    return all<T>().empty() ? T() : all<T>().back();
  }
};

template <typename T>
Attribute make_attribute(std::string name, AttributeType type, std::vector<T> values) {
  return {.name = std::move(name), .type = type, .values = std::move(values)};
}

inline Attribute integer_attribute(std::string name, std::int64_t value) {
  return make_attribute(std::move(name), AttributeType::Int, std::vector{value});
}

/// Such as a Cast's `to`.
inline Attribute dtype_attribute(std::string name, DType dtype) {
  return integer_attribute(std::move(name), static_cast<std::int64_t>(dtype));
}

/// The tensor that this attribute of a Constant node stands for. Null for a sparse one.
TensorRef constant_tensor(const Attribute& attribute);

}  // namespace regraft::ir
