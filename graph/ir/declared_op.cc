#include "graph/ir/declared_op.h"

#include <fmt/format.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <array>

#include "graph/ir/graph.h"

namespace regraft::ir {
namespace {

onnx::OpSchema::Attribute native_attribute(const Signature::Attribute& attribute) {
  const auto type = static_cast<onnx::AttributeProto::AttributeType>(attribute.type);
  if (!attribute.default_value) return {attribute.name, "", type, attribute.is_required};
  const Attribute& value = *attribute.default_value;
  const bool list = is_list(value.type);
  onnx::AttributeProto proto;
  proto.set_type(type);
  for (const float each : value.all<float>()) list ? proto.add_floats(each) : proto.set_f(each);
  for (const std::int64_t each : value.all<std::int64_t>())
    list ? proto.add_ints(each) : proto.set_i(each);
  for (const std::string& each : value.all<std::string>())
    list ? proto.add_strings(each) : proto.set_s(each);
  return {attribute.name, "", std::move(proto)};
}

std::shared_ptr<const onnx::OpSchema> native_schema(const Signature& signature) {
  const auto schema = std::make_shared<onnx::OpSchema>();
  schema->SetName(signature.type).SetDomain(signature.domain).SinceVersion(1);
  // The types that the fuzzer tries.
  schema->TypeConstraint(
      "T", {"tensor(float)", "tensor(float16)", "tensor(int64)", "tensor(uint8)"}, "");
  const auto option = [](const Signature::Port& port) {
    return static_cast<onnx::OpSchema::FormalParameterOption>(port.arity);
  };
  for (int i = 0; const Signature::Port& port : signature.inputs) {
    schema->Input(i++, port.name, std::string(), std::string("T"), option(port),
                  /*is_homogeneous=*/false, /*min_arity=*/0);
  }
  for (int i = 0; const Signature::Port& port : signature.outputs)
    schema->Output(i++, port.name, std::string(), std::string("T"), option(port));
  for (const Signature::Attribute& attribute : signature.attributes)
    schema->Attr(native_attribute(attribute));
  schema->Finalize();
  return schema;
}

std::string misfit_of_ports(std::span<const Signature::Port> ports, const Values& values,
                            std::string_view kind) {
  const bool takes_any = !ports.empty() && ports.back().arity == Schema::Arity::Variadic;
  for (std::size_t i = 0; i < std::max(ports.size(), values.size()); ++i) {
    const bool is_there = i < values.size() && values[i];
    if (i >= ports.size() && is_there && !takes_any)
      return fmt::format("it has {} {}s, and is declared with {}", values.size(), kind,
                         ports.size());
    if (i < ports.size() && !is_there && ports[i].arity == Schema::Arity::Single)
      return fmt::format("it lacks the {} '{}'", kind, ports[i].name);
  }
  return {};
}

}  // namespace

DeclaredOp::DeclaredOp(Signature written)
    : signature(std::move(written)), schema_(native_schema(signature)) {}

std::string DeclaredOp::misfit(const Node& node) const {
  for (const Attribute& given : node.attributes) {
    const std::optional<Schema::AttributeSpec> declared = schema().attribute(given.name);
    if (!declared && signature.takes_other_attributes) continue;
    if (!declared) return fmt::format("'{}' is not among its declared attributes", given.name);
    if (declared->type != given.type) {
      return fmt::format("its attribute '{}' is of type {}, and is declared as {}", given.name,
                         attribute_type_name(given.type), attribute_type_name(declared->type));
    }
  }
  for (const Signature::Attribute& attribute : signature.attributes) {
    if (attribute.is_required && !node.attribute(attribute.name))
      return fmt::format("it lacks the attribute '{}'", attribute.name);
  }
  const std::string of_inputs = misfit_of_ports(signature.inputs, node.inputs, "input");
  return of_inputs.empty() ? misfit_of_ports(signature.outputs, node.outputs, "output") : of_inputs;
}

std::string_view attribute_type_name(AttributeType type) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"undefined", "float", "int", "string", "tensor", "graph", "floats", "ints", "strings",
       "tensors", "graphs", "sparse_tensor", "sparse_tensors", "type", "types"});
  const auto index = static_cast<std::size_t>(type);
  return kNames[index < kNames.size() ? index : 0];
}

}  // namespace regraft::ir
