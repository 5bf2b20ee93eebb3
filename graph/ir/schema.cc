#include "graph/ir/schema.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "graph/ir/schema_table.h"

namespace regraft::ir {
namespace {

using onnx::OpSchema;
using onnx::OpSchemaRegistry;

const OpSchema* registered(std::string_view domain, std::string_view type, std::int64_t opset) {
  if (domain.empty()) return standard_schema(type, opset);
  const auto version =
      static_cast<int>(std::clamp<std::int64_t>(opset, 0, Schema::newest_opset(domain)));
  if (version == 0) return nullptr;
  return OpSchemaRegistry::Instance()->GetSchema(std::string(type), version, std::string(domain));
}

const OpSchema::FormalParameter& at(const std::vector<OpSchema::FormalParameter>& parameters,
                                    std::size_t index) {
  return parameters[std::min(index, parameters.size() - 1)];
}

Schema::Parameter view(const OpSchema::FormalParameter& parameter) {
  static_assert(static_cast<int>(Schema::Arity::Optional) == OpSchema::Optional &&
                static_cast<int>(Schema::Arity::Variadic) == OpSchema::Variadic);
  return {parameter.GetName(), parameter.GetTypeStr(),
          static_cast<Schema::Arity>(parameter.GetOption())};
}

/// An op has few attributes, and a look-up by name would need a new string.
const OpSchema::Attribute* find_attribute(const OpSchema& schema, std::string_view name) {
  for (const auto& [key, attribute] : schema.attributes()) {
    if (key == name) return &attribute;
  }
  return nullptr;
}

template <typename Repeated>
auto to_vector(const Repeated& values) {
  return std::vector(values.begin(), values.end());
}

}  // namespace

std::optional<Schema> Schema::find(std::string_view domain, std::string_view type,
                                   std::int64_t opset) {
  const OpSchema* schema = registered(domain, type, opset);
  if (!schema || schema->deprecated()) return std::nullopt;
  return Schema(*schema);
}

std::vector<Schema> Schema::history(std::string_view domain, std::string_view type) {
  std::vector<Schema> versions;
  const std::int64_t oldest = domain.empty() ? kOldestOpset : 1;
  for (std::int64_t opset = newest_opset(domain); opset >= oldest;) {
    const OpSchema* schema = registered(domain, type, opset);
    if (!schema) break;
    if (!schema->deprecated()) versions.push_back(Schema(*schema));
    opset = schema->since_version() - 1;
  }
  return versions;
}

std::vector<std::string> Schema::op_types(std::string_view domain) {
  if (domain.empty()) return standard_op_types();
  std::vector<std::string> types;
  for (const OpSchema& schema : OpSchemaRegistry::get_all_schemas()) {
    if (schema.domain() == domain) types.push_back(schema.Name());
  }
  std::ranges::sort(types);
  return types;
}

std::int64_t Schema::newest_opset(std::string_view domain) {
  const auto& ranges = OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto found = ranges.find(std::string(domain));
  return found == ranges.end() ? 0 : found->second.second;
}

std::int64_t Schema::since() const { return schema_->since_version(); }
std::size_t Schema::min_inputs() const { return schema_->min_input(); }
std::size_t Schema::max_inputs() const { return schema_->max_input(); }
std::size_t Schema::min_outputs() const { return schema_->min_output(); }
std::size_t Schema::max_outputs() const { return schema_->max_output(); }
std::size_t Schema::declared_inputs() const { return schema_->inputs().size(); }

Schema::Parameter Schema::input(std::size_t index) const {
  return view(at(schema_->inputs(), index));
}
Schema::Parameter Schema::output(std::size_t index) const {
  return view(at(schema_->outputs(), index));
}

std::optional<std::size_t> Schema::input_named(std::string_view name) const {
  for (std::size_t index = 0; index < declared_inputs(); ++index) {
    if (input(index).name == name && input(index).arity != Arity::Variadic) return index;
  }
  return std::nullopt;
}

std::vector<DType> Schema::input_dtypes(std::size_t index) const {
  constexpr std::string_view kTensorOf = "tensor(";
  std::vector<DType> dtypes;
  for (const std::string* type : at(schema_->inputs(), index).GetTypes()) {
    if (!type->starts_with(kTensorOf)) continue;
    const auto dtype =
        dtype_named(type->substr(kTensorOf.size(), type->size() - kTensorOf.size() - 1));
    if (dtype) dtypes.push_back(*dtype);
  }
  std::ranges::sort(dtypes);
  return dtypes;
}

std::optional<Schema::AttributeSpec> Schema::attribute(std::string_view name) const {
  const OpSchema::Attribute* found = find_attribute(*schema_, name);
  if (!found) return std::nullopt;
  return AttributeSpec{static_cast<AttributeType>(found->type), found->required};
}

std::optional<Attribute> Schema::default_attribute(std::string_view name) const {
  const OpSchema::Attribute* found = find_attribute(*schema_, name);
  if (!found) return std::nullopt;
  const onnx::AttributeProto& value = found->default_value;
  const auto type = static_cast<AttributeType>(value.type());
  const auto holding = [&](auto values) {
    return make_attribute(std::string(name), type, std::move(values));
  };
  switch (type) {
    case AttributeType::Float: return holding(std::vector{value.f()});
    case AttributeType::Int: return holding(std::vector{value.i()});
    case AttributeType::String: return holding(std::vector{value.s()});
    case AttributeType::Floats: return holding(to_vector(value.floats()));
    case AttributeType::Ints: return holding(to_vector(value.ints()));
    case AttributeType::Strings: return holding(to_vector(value.strings()));
    default: return std::nullopt;
  }
}

std::vector<std::string> Schema::attribute_names() const {
  std::vector<std::string> names;
  for (const auto& [name, attribute] : schema_->attributes()) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

}  // namespace regraft::ir
