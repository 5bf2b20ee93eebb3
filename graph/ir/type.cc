#include "graph/ir/type.h"

#include <onnx/onnx_pb.h>

#include <span>
#include <utility>

#include "graph/ir/type_proto.h"
#include "graph/ir/wire.h"

namespace regraft::ir {
namespace {

template <typename TensorProto>
Type read_tensor(Type::Kind kind, const TensorProto& proto, SymbolNamed symbol_named) {
  Type type{.kind = kind, .dtype = static_cast<DType>(proto.elem_type())};
  if (!proto.has_shape()) return type;
  Shape& shape = type.shape.emplace();
  for (const auto& dim : proto.shape().dim()) {
    if (dim.has_dim_param()) {
      shape.push_back(symbol_named(dim.dim_param()));
    } else {
      shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : Dim());
    }
  }
  return type;
}

template <typename TensorProto>
void write_tensor(const Type& type, NameOfSymbol name_of, TensorProto& proto) {
  if (type.dtype != DType::Unknown) proto.set_elem_type(static_cast<int>(type.dtype));
  if (!type.shape) return;
  onnx::TensorShapeProto& shape = *proto.mutable_shape();
  for (const Dim dim : *type.shape) {
    auto& written = *shape.add_dim();
    if (dim.is_constant()) written.set_dim_value(dim.value());
    if (!dim.is_symbol()) continue;
    if (std::string name = name_of(dim); !name.empty()) written.set_dim_param(std::move(name));
  }
}

/// The same bytes as protobuf would write, without its objects: each value of a model gets them.
std::string declare_tensor(const Type& type, NameOfSymbol name_of) {
  using Dimension = onnx::TensorShapeProto::Dimension;
  wire::Message shape, tensor, whole, declaration;
  for (const Dim dim : type.shape ? std::span<const Dim>(*type.shape) : std::span<const Dim>()) {
    wire::Message written;
    if (dim.is_constant()) written.integer(Dimension::kDimValueFieldNumber, dim.value());
    if (dim.is_symbol()) written.text(Dimension::kDimParamFieldNumber, name_of(dim));
    shape.message(onnx::TensorShapeProto::kDimFieldNumber, std::move(written));
  }
  if (type.dtype != DType::Unknown)
    tensor.integer(onnx::TypeProto::Tensor::kElemTypeFieldNumber, static_cast<int>(type.dtype));
  if (type.shape) tensor.message(onnx::TypeProto::Tensor::kShapeFieldNumber, std::move(shape));
  whole.message(onnx::TypeProto::kTensorTypeFieldNumber, std::move(tensor));
  declaration.message(onnx::ValueInfoProto::kTypeFieldNumber, std::move(whole));
  return std::move(declaration).flatten();
}

bool says_only_type(std::string_view declaration) {
  bool says_more = false;
  wire::for_each_field(declaration, [&](const wire::Field& field) {
    says_more |= field.number != onnx::ValueInfoProto::kTypeFieldNumber || !field.is_delimited;
  });
  return !says_more;
}

}  // namespace

Type from_proto(const onnx::TypeProto& proto, SymbolNamed symbol_named) {
  const auto container = [&](Type::Kind kind, const onnx::TypeProto& element, int key = 0) {
    return Type{.kind = kind,
                .dtype = static_cast<DType>(key),
                .element = std::make_shared<Type>(from_proto(element, symbol_named))};
  };
  switch (proto.value_case()) {
    case onnx::TypeProto::kTensorType:
      return read_tensor(Type::Kind::Tensor, proto.tensor_type(), symbol_named);
    case onnx::TypeProto::kSparseTensorType:
      return read_tensor(Type::Kind::SparseTensor, proto.sparse_tensor_type(), symbol_named);
    case onnx::TypeProto::kSequenceType:
      return container(Type::Kind::Sequence, proto.sequence_type().elem_type());
    case onnx::TypeProto::kOptionalType:
      return container(Type::Kind::Optional, proto.optional_type().elem_type());
    case onnx::TypeProto::kMapType:
      return container(Type::Kind::Map, proto.map_type().value_type(), proto.map_type().key_type());
    default: return {};
  }
}

void to_proto(const Type& type, NameOfSymbol name_of, onnx::TypeProto& proto) {
  switch (type.kind) {
    case Type::Kind::Unknown: return;
    case Type::Kind::Tensor: return write_tensor(type, name_of, *proto.mutable_tensor_type());
    case Type::Kind::SparseTensor:
      return write_tensor(type, name_of, *proto.mutable_sparse_tensor_type());
    case Type::Kind::Sequence:
      return to_proto(*type.element, name_of, *proto.mutable_sequence_type()->mutable_elem_type());
    case Type::Kind::Optional:
      return to_proto(*type.element, name_of, *proto.mutable_optional_type()->mutable_elem_type());
    case Type::Kind::Map:
      proto.mutable_map_type()->set_key_type(static_cast<int>(type.dtype));
      return to_proto(*type.element, name_of, *proto.mutable_map_type()->mutable_value_type());
  }
}

Type declared_type(std::string_view declaration, SymbolNamed symbol_named) {
  onnx::ValueInfoProto proto;
  return wire::parse(declaration, proto) ? from_proto(proto.type(), symbol_named) : Type();
}

Type declared_type(std::string_view declaration, std::vector<std::string>& names) {
  return declared_type(declaration, [&](std::string_view name) {
    names.emplace_back(name);
    return Dim::symbol(std::ssize(names) - 1);
  });
}

Type declared_type(std::string_view declaration) {
  return declared_type(declaration, [](std::string_view /*name*/) { return Dim(); });
}

std::string redeclare(std::string_view declaration, const Type& type, NameOfSymbol name_of) {
  if (type.kind == Type::Kind::Tensor && says_only_type(declaration))
    return declare_tensor(type, name_of);
  onnx::ValueInfoProto proto;
  if (!wire::parse(declaration, proto)) proto.Clear();
  proto.clear_type();
  to_proto(type, name_of, *proto.mutable_type());
  return proto.SerializeAsString();
}

std::string redeclare(std::string_view declaration, const Type& type) {
  return redeclare(declaration, type, [](Dim /*symbol*/) { return std::string(); });
}

}  // namespace regraft::ir
