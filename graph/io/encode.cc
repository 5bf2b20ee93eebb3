#include "graph/io/encode.h"

#include <fmt/format.h>

#include <utility>

#include "graph/io/fields.h"
#include "graph/io/sharding.h"
#include "graph/ir/type.h"

namespace regraft::ir {
namespace {

using wire::Message;

std::optional<ExternalRange> inside(const Tensor& /*tensor*/) { return std::nullopt; }

Message encode_entry(std::string_view key, std::string_view value) {
  Message message;
  message.bytes(field::entry::kKey, key);
  message.bytes(field::entry::kValue, value);
  return message;
}

std::string own_name(const Value& value) { return value.name; }

Message encode_import(const OpsetImport& import) {
  Message message(import.kept);
  message.text(field::opset::kDomain, import.domain);
  message.integer(field::opset::kVersion, import.version);
  return message;
}

Message encode_declaration(std::string_view name, std::string_view body) {
  Message message(body);
  message.bytes(field::value_info::kName, name);
  return message;
}

std::string anonymous_name(char prefix, const Values& values, std::size_t index) {
  return values[index] ? fmt::format("{}{}", prefix, index) : std::string();
}

class Encoder {
 public:
  explicit Encoder(PlaceTensor place, NameOf name_of = own_name)
      : place_(place), name_of_(name_of) {}

  Message encode(const Tensor& tensor, std::string_view name) const {
    using namespace field::tensor;
    const std::optional<ExternalRange> range = place_(tensor);
    const int payload = range ? 0 : static_cast<int>(tensor.encoding);
    Message message(tensor.kept);
    for (const std::int64_t dim : tensor.dims) message.integer(kDims, dim);
    message.integer(kDataType, static_cast<std::int64_t>(tensor.dtype));
    for (const std::string& text : tensor.strings) message.bytes(kStrings, text);
    if (payload != 0 && payload < kName) message.bytes(payload, tensor.payload);
    message.text(kName, name);
    if (payload > kName) message.bytes(payload, tensor.payload);
    if (range) message.message(kExternalData, encode_entry("location", range->location));
    if (range && range->is_file) {
      message.message(kExternalData, encode_entry("offset", std::to_string(range->offset)));
      message.message(kExternalData, encode_entry("length", std::to_string(range->length)));
      message.integer(kDataLocation, 1);
    }
    return message;
  }

  Message encode(const SparseTensor& tensor, std::string_view name) const {
    using namespace field::sparse_tensor;
    Message message(tensor.kept);
    message.message(kValues, encode(*tensor.values, name));
    if (tensor.indices) message.message(kIndices, encode(*tensor.indices, tensor.indices->name));
    for (const std::int64_t dim : tensor.dims) message.integer(kDims, dim);
    return message;
  }

  Message encode(const Attribute& attribute) const {
    using namespace field::attribute;
    const bool list = is_list(attribute.type);
    Message message(attribute.kept);
    message.text(kName, attribute.name);
    for (const float value : attribute.all<float>()) message.real(list ? kFloats : kFloat, value);
    for (const std::int64_t value : attribute.all<std::int64_t>())
      message.integer(list ? kInts : kInt, value);
    for (const std::string& value : attribute.all<std::string>())
      message.bytes(list ? kStrings : kString, value);
    for (const TensorRef& value : attribute.all<TensorRef>()) {
      message.message(list ? kTensors : kTensor, encode(*value, value->name));
    }
    for (const Graph* value : attribute.all<const Graph*>())
      message.message(list ? kGraphs : kGraph, encode(*value));
    if (attribute.type != AttributeType::Undefined) {
      message.integer(kType, static_cast<std::int64_t>(attribute.type));
    }
    for (const SparseTensorRef& value : attribute.all<SparseTensorRef>()) {
      message.message(list ? kSparseTensors : kSparseTensor, encode(*value, value->values->name));
    }
    return message;
  }

  Message encode(const Node& node) const {
    using namespace field::node;
    const bool is_sharded = !node.kept.empty() && !device_configurations(node).empty();
    const std::string sharded = is_sharded ? with_sharding_by_name(node, name_of_) : "";
    Message message(is_sharded ? std::string_view(sharded) : std::string_view(node.kept));
    for (const Value* input : node.inputs)
      message.bytes(kInput, input ? name_of_(*input) : std::string());
    for (const Value* output : node.outputs)
      message.bytes(kOutput, output ? name_of_(*output) : std::string());
    message.text(kName, node.name);
    add_op(message, node);
    if (is_sharded) message.size();  // This ends it, so that it no longer refers to `sharded`.
    return message;
  }

  void add_op(Message& message, const Node& node) const {
    using namespace field::node;
    message.bytes(kOpType, node.op->type);
    for (const Attribute& attribute : node.attributes)
      message.message(kAttribute, encode(attribute));
    message.text(kDomain, node.op->domain);
    message.text(kOverload, node.op->overload);
  }

  Message encode(const Graph& graph) const {
    using namespace field::graph;
    Message message(graph.kept);
    for (const Node& node : graph) message.message(kNode, encode(node));
    for (const Value* value : graph.initializers) {
      if (value->initializer)
        message.message(kInitializer, encode(*value->initializer, name_of_(*value)));
    }
    add_declarations(message, kInput, graph.inputs);
    for (std::size_t i = 0; i < graph.results->inputs.size(); ++i) {
      message.message(kOutput, encode_declaration(name_of_(*graph.results->inputs[i]),
                                                  graph.output_declarations[i]));
    }
    add_declarations(message, kValueInfo, graph.value_infos);
    for (const Value* value : graph.initializers) {
      if (value->sparse_initializer) {
        message.message(kSparseInitializer, encode(*value->sparse_initializer, name_of_(*value)));
      }
    }
    return message;
  }

  Message encode(const Function& function) const {
    using namespace field::function;
    const Graph& body = *function.body;
    Message message(function.kept);
    message.text(kName, function.name);
    for (const Declaration& input : body.inputs) message.bytes(kInput, input.value->name);
    for (const Value* output : body.results->inputs) message.bytes(kOutput, output->name);
    for (const Node& node : body) message.message(kNode, encode(node));
    for (const OpsetImport& import : function.imports)
      message.message(kOpsetImport, encode_import(import));
    message.text(kDomain, function.domain);
    for (const Attribute& attribute : function.defaults)
      message.message(kDefault, encode(attribute));
    add_declarations(message, kValueInfo, body.value_infos);
    message.text(kOverload, function.overload);
    return message;
  }

 private:
  void add_declarations(Message& message, int number,
                        std::span<const Declaration> declarations) const {
    for (const auto& [value, body] : declarations) {
      if (value && value->graph)
        message.message(number, encode_declaration(name_of_(*value), body));
    }
  }

  PlaceTensor place_;
  NameOf name_of_;
};

}  // namespace

wire::Message encode_model(const Model& model, PlaceTensor place) {
  using namespace field::model;
  const Encoder encoder(place);
  Message message(model.kept);
  message.integer(kIrVersion, model.ir_version);
  message.message(kGraph, encoder.encode(model.main_graph()));
  for (const OpsetImport& import : model.imports)
    message.message(kOpsetImport, encode_import(import));
  for (const Function& function : model.functions()) {
    if (function.body) message.message(kFunction, encoder.encode(function));
  }
  return message;
}

std::string encode_model(const Model& model) { return encode_model(model, inside).flatten(); }

std::string encode_tensor(const Tensor& tensor) {
  return Encoder(inside).encode(tensor, tensor.name).flatten();
}

std::string encode_attribute(const Attribute& attribute) {
  return Encoder(inside).encode(attribute).flatten();
}

std::string encode_attribute(const Attribute& attribute, NameOf name_of) {
  return Encoder(inside, name_of).encode(attribute).flatten();
}

std::string encode_function(const Function& function) {
  return Encoder(inside).encode(function).flatten();
}

std::string encode_anonymous_node(const Node& node) {
  Message message;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    message.bytes(field::node::kInput, anonymous_name('i', node.inputs, i));
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    message.bytes(field::node::kOutput, anonymous_name('o', node.outputs, i));
  }
  Encoder(inside).add_op(message, node);
  return std::move(message).flatten();
}

std::string encode_single_node_model(const Node& node, std::span<const DType> input_dtypes,
                                     std::span<const std::pair<std::string, DType>> captured) {
  // Any version that allows initializers apart from inputs will do: the runtime ignores types
  // that are newer than it.
  constexpr std::int64_t kIrVersion = 8;
  Message graph;
  graph.bytes(field::graph::kNode, encode_anonymous_node(node));
  graph.bytes(field::graph::kName, "single");
  const auto add_input = [&](const std::string& name, DType dtype) {
    const std::string body = redeclare({}, Type::tensor(dtype));
    graph.message(field::graph::kInput, encode_declaration(name, body));
  };
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i]) add_input(anonymous_name('i', node.inputs, i), input_dtypes[i]);
  }
  for (const auto& [name, dtype] : captured) add_input(name, dtype);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.outputs[i]) continue;
    graph.message(field::graph::kOutput,
                  encode_declaration(anonymous_name('o', node.outputs, i), {}));
  }
  const OpsetImport import{node.op->domain, node.op->opset};
  Message model;
  model.integer(field::model::kIrVersion, kIrVersion);
  model.message(field::model::kGraph, std::move(graph));
  model.message(field::model::kOpsetImport, encode_import(import));
  return std::move(model).flatten();
}

std::string node_doc_string(const Node& node) {
  std::string fields;
  wire::for_each_field(node.kept, [&](const wire::Field& field) {
    if (field.number == field::node::kDocString) fields += field.whole;
  });
  return fields;
}

}  // namespace regraft::ir
