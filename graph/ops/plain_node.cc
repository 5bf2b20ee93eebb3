#include "graph/ops/plain_node.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "graph/ops/node_facts.h"

namespace regraft::ops {
namespace {

using FormalParameter = onnx::OpSchema::FormalParameter;

/// So that the axes of a result fit the bits of a word.
constexpr std::size_t kHighestPlainRank = 31;

/// ONNX's interned names for the types of tensors, by element type.
const std::vector<onnx::DataType>& tensor_type_names() {
  static const std::vector<onnx::DataType> kNames = [] {
    std::vector<onnx::DataType> names(ir::all_dtypes().size() + 1);
    const ir::Schema takes_all = *ir::Schema::find("", "Identity", ir::Schema::newest_opset(""));
    for (const ir::DTypeInfo& type : ir::all_dtypes()) {
      const std::string written = "tensor(" + std::string(type.onnx_name) + ")";
      for (const std::string* name : takes_all.native().inputs().front().GetTypes()) {
        if (*name == written) names.at(static_cast<std::size_t>(type.dtype)) = name;
      }
    }
    return names;
  }();
  return kNames;
}

/// The element types that a node gives to its schema's type variables.
class TypeVariables {
 public:
  bool bind(const FormalParameter& parameter, const ir::Type& type) {
    const auto number = static_cast<std::size_t>(type.dtype);
    if (type.kind != ir::Type::Kind::Tensor || number >= tensor_type_names().size()) return false;
    if (const ir::DType earlier = bound(parameter); earlier != ir::DType::Unknown)
      return earlier == type.dtype;
    bound_.emplace_back(parameter.GetTypeStr(), type.dtype);
    return parameter.GetTypes().contains(tensor_type_names()[number]);
  }

  /// Unknown if several would do.
  ir::DType implied(const FormalParameter& parameter) const {
    if (parameter.GetTypes().size() != 1) return bound(parameter);
    const auto& names = tensor_type_names();
    const auto name = std::ranges::find(names, *parameter.GetTypes().begin());
    return name == names.end() ? ir::DType::Unknown : static_cast<ir::DType>(name - names.begin());
  }

 private:
  ir::DType bound(const FormalParameter& parameter) const {
    for (const auto& [variable, dtype] : bound_) {
      if (variable == parameter.GetTypeStr()) return dtype;
    }
    return ir::DType::Unknown;
  }

  absl::InlinedVector<std::pair<std::string_view, ir::DType>, 4> bound_;
};

bool attributes_fit(const ir::Node& node, const onnx::OpSchema& schema) {
  std::size_t found = 0;
  for (const auto& [name, declared] : schema.attributes()) {
    const ir::Attribute* given = node.attribute(name);
    if (!given && declared.required) return false;
    if (!given) continue;
    using enum ir::AttributeType;
    const bool is_whole =
        given->type < Tensor || ir::is_list(given->type) || !given->all<ir::TensorRef>().empty();
    if (given->type != static_cast<ir::AttributeType>(declared.type) || !is_whole) return false;
    ++found;
  }
  return found == node.attributes.size();
}

/// ONNX computes with some sizes as an `int`.
bool is_plain(const ir::KnownInput& input) {
  if (!input.type) return true;
  return input.type->shape && input.type->shape->size() <= kHighestPlainRank &&
         std::ranges::all_of(*input.type->shape, [](Dim dim) {
           return !dim.is_constant() ||
                  (dim.value() >= 0 && dim.value() <= std::numeric_limits<std::int32_t>::max());
         });
}

bool infer_broadcast(const PlainNode& n) {
  absl::InlinedVector<std::span<const Dim>, 3> shapes;
  for (std::size_t i = 0; i < n.inputs.size(); ++i) shapes.emplace_back(n.shape(i));
  return n.set_shape(broadcast_shapes(shapes));
}

bool infer_unary(const PlainNode& n) { return n.set_shape(n.shape(0)); }

}  // namespace

std::optional<Integers> PlainNode::integers(std::string_view name, std::size_t index,
                                            std::optional<Integers> otherwise) const {
  if (const ir::Attribute* attribute = node.attribute(name))
    return Integers(attribute->all<std::int64_t>().begin(), attribute->all<std::int64_t>().end());
  if (!has_input(index)) return otherwise;
  if (!inputs[index].contents || rank(index) != 1) return std::nullopt;
  const ir::Elements elements(*inputs[index].contents);
  Integers values(elements.size());
  for (std::int64_t i = 0; i < elements.size(); ++i)
    values[i] = std::get<std::int64_t>(elements[i]);
  return values;
}

std::optional<std::size_t> PlainNode::axis(std::int64_t otherwise) const {
  return normalize_axis(node.integer("axis", otherwise), rank(0));
}

bool PlainNode::set_shape(std::optional<ir::Shape> shape) const {
  outputs[0].shape = std::move(shape);
  return outputs[0].shape.has_value();
}

bool surely_fits_schema(const ir::Node& node, KnownInputs inputs, std::span<ir::Type> outputs) {
  const onnx::OpSchema& schema = node.op->schema->native();
  if (std::ssize(inputs) < schema.min_input() || std::ssize(inputs) > schema.max_input() ||
      outputs.empty() || std::ssize(outputs) < schema.min_output() ||
      !attributes_fit(node, schema)) {
    return false;
  }
  // Of optional outputs, some ops allow only certain counts.
  if (std::ssize(outputs) > schema.min_output() &&
      schema.outputs().back().GetOption() != onnx::OpSchema::Variadic) {
    return false;
  }
  TypeVariables variables;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const FormalParameter& parameter = schema.inputs()[std::min(i, schema.inputs().size() - 1)];
    if (inputs[i].type ? !variables.bind(parameter, *inputs[i].type)
                       : parameter.GetOption() != onnx::OpSchema::Optional) {
      return false;
    }
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const FormalParameter& parameter = schema.outputs()[std::min(i, schema.outputs().size() - 1)];
    if (!node.outputs[i]) return false;
    if (outputs[i].kind == ir::Type::Kind::Unknown) {
      outputs[i] = ir::Type::tensor(variables.implied(parameter));
    } else if (!variables.bind(parameter, outputs[i])) {
      return false;
    }
  }
  return true;
}

bool infer_by_record(const ir::Node& node, KnownInputs inputs, std::span<ir::Type> outputs) {
  const OpInfo& op = info_of(*node.op);
  // Before this, ONNX's inference has gaps, and takes no axis from the back.
  constexpr std::int64_t kOldestPlainOpset = 11;
  if (op.infer && node.op->opset < kOldestPlainOpset) return false;
  auto* infer = op.infer;
  if (!infer && is_broadcasting(node)) infer = infer_broadcast;
  if (!infer && op.traits.has_any(kUnary)) infer = infer_unary;
  return infer && node.op->schema->native().has_type_and_shape_inference_function() &&
         std::ranges::all_of(inputs, is_plain) && surely_fits_schema(node, inputs, outputs) &&
         infer({node, inputs, outputs});
}

std::optional<ir::Shape> broadcast_shapes(std::span<const std::span<const Dim>> shapes) {
  std::size_t rank = 0;
  for (const std::span<const Dim> shape : shapes) rank = std::max(rank, shape.size());
  ir::Shape result(rank, 1);
  for (const std::span<const Dim> shape : shapes) {
    for (std::size_t axis = rank - shape.size(); const Dim size : shape) {
      Dim& so_far = result[axis++];
      if (size == 1 || size == so_far) continue;
      if (so_far != 1 && so_far.is_constant()) {
        if (size.is_constant()) return std::nullopt;
      } else {
        so_far = so_far == 1 || size.is_constant() ? size : Dim();
      }
    }
  }
  return result;
}

std::optional<std::uint64_t> axis_bits(const std::optional<Integers>& axes, std::size_t rank) {
  if (!axes || rank > 2 * kHighestPlainRank) return std::nullopt;
  std::uint64_t bits = 0;
  for (const std::int64_t written : *axes) {
    const std::optional<std::size_t> axis = normalize_axis(written, rank);
    if (!axis || has_axis(bits, *axis)) return std::nullopt;
    bits |= std::uint64_t{1} << *axis;
  }
  return bits;
}

std::optional<ir::Shape> shape_held_by(const PlainNode& n, std::size_t index) {
  const Dim length = n.rank(index) == 1 ? n.shape(index).front() : Dim();
  if (!length.is_constant() || std::cmp_greater(length.value(), kHighestPlainRank))
    return std::nullopt;
  const std::optional<Integers> sizes = n.integers({}, index);
  return sizes ? ir::Shape(sizes->begin(), sizes->end()) : ir::Shape(length.value());
}

}  // namespace regraft::ops
