#include "graph/ir/attribute.h"

#include <cstring>

namespace regraft::ir {
namespace {

template <typename T>
std::vector<T> values_of(const Attribute& attribute) {
  if (!is_list(attribute.type)) return {attribute.single<T>()};
  return {attribute.all<T>().begin(), attribute.all<T>().end()};
}

std::vector<std::int64_t> dims_of(const Attribute& attribute, std::size_t count) {
  if (!is_list(attribute.type)) return {};
  return {static_cast<std::int64_t>(count)};
}

template <typename T>
TensorRef numeric_tensor(DType dtype, const Attribute& attribute) {
  const std::vector<T> values = values_of<T>(attribute);
  std::string raw(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  return make_tensor(dtype, dims_of(attribute, values.size()), Bytes(std::move(raw)));
}

}  // namespace

bool is_list(AttributeType type) {
  using enum AttributeType;
  return (type >= Floats && type <= Graphs) || type == SparseTensors || type == Types;
}

TensorRef constant_tensor(const Attribute& attribute) {
  using enum AttributeType;
  switch (attribute.type) {
    case Tensor: return attribute.single<TensorRef>();
    case Float:
    case Floats: return numeric_tensor<float>(DType::Float32, attribute);
    case Int:
    case Ints: return numeric_tensor<std::int64_t>(DType::Int64, attribute);
    case String:
    case Strings:
      return make_tensor(dims_of(attribute, attribute.all<std::string>().size()),
                         values_of<std::string>(attribute));
    default: return nullptr;
  }
}

}  // namespace regraft::ir
