#include "graph/ir/declaration.h"

#include <onnx/onnx_pb.h>

#include "graph/ir/wire.h"

namespace regraft::ir {
namespace {

/// Null if it has none.
onnx::TensorShapeProto* shape_in(onnx::TypeProto& type) {
  if (type.tensor_type().has_shape()) return type.mutable_tensor_type()->mutable_shape();
  if (type.sparse_tensor_type().has_shape())
    return type.mutable_sparse_tensor_type()->mutable_shape();
  if (type.sequence_type().has_elem_type())
    return shape_in(*type.mutable_sequence_type()->mutable_elem_type());
  if (type.optional_type().has_elem_type())
    return shape_in(*type.mutable_optional_type()->mutable_elem_type());
  if (type.map_type().has_value_type())
    return shape_in(*type.mutable_map_type()->mutable_value_type());
  return nullptr;
}

}  // namespace

std::string change_dimensions(std::string_view declaration,
                              absl::FunctionRef<void(std::size_t, WrittenDim&)> change) {
  onnx::ValueInfoProto proto;
  onnx::TensorShapeProto* shape =
      wire::parse(declaration, proto) ? shape_in(*proto.mutable_type()) : nullptr;
  bool has_changed = false;
  for (int axis = 0; shape && axis < shape->dim_size(); ++axis) {
    auto& dim = *shape->mutable_dim(axis);
    const WrittenDim before{dim.has_dim_value() ? std::optional(dim.dim_value()) : std::nullopt,
                            dim.dim_param()};
    WrittenDim after = before;
    change(axis, after);
    if (after == before) continue;
    has_changed = true;
    dim.clear_value();
    if (after.size) dim.set_dim_value(*after.size);
    if (!after.name.empty()) dim.set_dim_param(after.name);
  }
  return has_changed ? proto.SerializeAsString() : std::string(declaration);
}

std::string pin_dimensions(std::string_view declaration, SizeOf size_of) {
  return change_dimensions(declaration, [&](std::size_t axis, WrittenDim& dim) {
    if (dim.size >= 0) return;
    if (const std::optional<std::int64_t> size = size_of(axis, dim.name)) dim = {size, {}};
  });
}

std::string change_dtype(std::string_view declaration, DType dtype) {
  onnx::ValueInfoProto proto;
  if (!wire::parse(declaration, proto)) proto.Clear();
  proto.mutable_type()->mutable_tensor_type()->set_elem_type(static_cast<int>(dtype));
  return proto.SerializeAsString();
}

}  // namespace regraft::ir
