#include "graph/ops/inference.h"

#include <onnx/checker.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <charconv>
#include <forward_list>

#include "graph/io/encode.h"
#include "graph/ir/type_proto.h"
#include "graph/ir/wire.h"
#include "graph/ops/malformed.h"
#include "graph/ops/op_info.h"
#include "graph/ops/plain_node.h"

namespace regraft::ir {
namespace {

// A symbol passes through ONNX's inference as its id, in decimal.
std::string name_of(Dim symbol) { return std::to_string(symbol.id()); }

Dim symbol_named(std::string_view name) {
  std::int64_t id = 0;
  return std::from_chars(name.data(), name.data() + name.size(), id).ec == std::errc()
             ? Dim::symbol(id)
             : Dim();
}

bool is_complete(const Type& type) {
  if (type.element) return is_complete(*type.element);
  return info(type.dtype).family != Family::Unknown;
}

std::string first_line(std::string_view message) {
  if (message.starts_with('['))
    message.remove_prefix(std::min(message.find("] ") + 2, message.size()));
  return std::string(message.substr(0, message.find('\n')));
}

/// Shows ONNX one of our nodes. Attributes and tensors become protobufs only if it asks for them.
class Context final : public onnx::InferenceContext {
 public:
  Context(const Node& node, std::span<const KnownInput> inputs)
      : node_(node),
        inputs_(inputs),
        input_types_(inputs.size()),
        output_types_(node.outputs.size()) {
    const auto misread = ops::info_of(*node.op).misread;
    // ONNX takes a missing type for a missing input, so one that is not known is left empty.
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Type* type = inputs[i].type;
      if (!type || !is_complete(*type)) continue;
      to_proto(misread && misread(node, inputs, i) ? Type::tensor(type->dtype) : *type, name_of,
               input_types_[i]);
    }
  }

  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    const Attribute* attribute = node_.attribute(name);
    return attribute ? parse(attributes_, encode_attribute(*attribute)) : nullptr;
  }

  std::size_t getNumInputs() const override { return inputs_.size(); }

  const onnx::TypeProto* getInputType(std::size_t index) const override {
    return index < inputs_.size() && inputs_[index].type ? &input_types_[index] : nullptr;
  }

  const onnx::TensorProto* getInputData(std::size_t index) const override {
    if (index >= inputs_.size() || !inputs_[index].contents) return nullptr;
    return parse(tensors_, encode_tensor(*inputs_[index].contents));
  }

  std::size_t getNumOutputs() const override { return output_types_.size(); }
  onnx::TypeProto* getOutputType(std::size_t index) override { return &output_types_.at(index); }

  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override {
    return nullptr;
  }
  const onnx::SparseTensorProto* getInputSparseData(std::size_t /*index*/) const override {
    return nullptr;
  }
  const onnx::TensorShapeProto* getSymbolicInput(std::size_t /*index*/) const override {
    return nullptr;
  }
  std::string getDisplayName() const override { return node_.op->type; }

 private:
  template <typename Proto>
  static const Proto* parse(std::forward_list<Proto>& store, std::string_view bytes) {
    return wire::parse(bytes, store.emplace_front()) ? &store.front() : nullptr;
  }

  const Node& node_;
  std::span<const KnownInput> inputs_;
  std::vector<onnx::TypeProto> input_types_;
  std::vector<onnx::TypeProto> output_types_;
  mutable std::forward_list<onnx::AttributeProto> attributes_;
  mutable std::forward_list<onnx::TensorProto> tensors_;
};

/// Inference functions trust that the checker has seen to this much.
bool has_required_parts(const Node& node, const Schema& schema) {
  if (node.inputs.size() < schema.min_inputs() || node.inputs.size() > schema.max_inputs() ||
      node.outputs.size() < schema.min_outputs() || node.outputs.size() > schema.max_outputs()) {
    return false;
  }
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs[i] && schema.input(i).arity != Schema::Arity::Optional) return false;
  }
  return std::ranges::all_of(schema.native().attributes(), [&](const auto& entry) {
    const Attribute* given = node.attribute(entry.first);
    return given ? given->type == static_cast<AttributeType>(entry.second.type)
                 : !entry.second.required;
  });
}

}  // namespace

Inferred infer_node(const Node& node, std::span<const KnownInput> inputs) {
  Inferred inferred{.outputs = std::vector<Type>(node.outputs.size())};
  if (ops::infer_by_record(node, inputs, inferred.outputs)) return inferred;
  return infer_by_onnx(node, inputs);
}

Inferred infer_by_onnx(const Node& node, std::span<const KnownInput> inputs) {
  const Schema& schema = *node.op->schema;
  Inferred inferred{.outputs = std::vector<Type>(node.outputs.size())};
  if (!has_required_parts(node, schema)) {
    inferred.error = "its inputs, outputs or attributes do not fit its schema";
    return inferred;
  }
  inferred.error = ops::malformation(node, inputs);
  if (!inferred.error.empty()) return inferred;
  Context context(node, inputs);
  try {
    schema.native().GetTypeAndShapeInferenceFunction()(context);
    // The type constraints settle what an inference function leaves open, or an op that has none.
    if (context.getOutputType(0)->value_case() == onnx::TypeProto::VALUE_NOT_SET) {
      schema.native().CheckInputOutputType(context);
    }
  } catch (const std::exception& error) {
    const auto is_typed = [](const KnownInput& input) {
      return !input.type || is_complete(*input.type);
    };
    if (std::ranges::all_of(inputs, is_typed)) inferred.error = first_line(error.what());
    return inferred;
  }
  for (std::size_t i = 0; i < inferred.outputs.size(); ++i) {
    inferred.outputs[i] = from_proto(*context.getOutputType(i), symbol_named);
  }
  return inferred;
}

std::string check_node(const Node& node, std::span<const KnownInput> inputs,
                       std::span<const Type> outputs) {
  absl::InlinedVector<Type, 1> types(outputs.begin(), outputs.end());
  if (ops::surely_fits_schema(node, inputs, {types.data(), types.size()})) return {};
  return check_by_onnx(node, inputs, outputs);
}

std::string check_by_onnx(const Node& node, std::span<const KnownInput> inputs,
                          std::span<const Type> outputs) {
  const onnx::OpSchema& schema = node.op->schema->native();
  onnx::NodeProto proto;
  if (!proto.ParseFromString(encode_anonymous_node(node))) return "it cannot be encoded";
  Context context(node, inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (is_complete(outputs[i])) to_proto(outputs[i], name_of, *context.getOutputType(i));
  }
  try {
    schema.Verify(proto);
    schema.CheckInputOutputType(context);
  } catch (const std::exception& error) {
    return first_line(error.what());
  }
  return {};
}

std::string check_model(std::string_view encoded) {
  onnx::ModelProto proto;
  if (!wire::parse(encoded, proto)) return "it cannot be parsed";
  try {
    onnx::checker::check_model(proto, /*full_check=*/true);
  } catch (const std::exception& error) {
    return first_line(error.what());
  }
  return {};
}

std::string check_model_file(const std::string& path) {
  try {
    onnx::checker::check_model(path, /*full_check=*/true);
  } catch (const std::exception& error) {
    return first_line(error.what());
  }
  return {};
}

}  // namespace regraft::ir
