#include "graph/values/datum.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace regraft::analysis {

Datum::Datum(Truth truth) {
  if (truth) value_ = *truth;
}

Datum::Datum(ir::DType dtype) {
  if (dtype != ir::DType::Unknown) value_ = dtype;
}

Datum::Datum(ir::Dim dim) {
  if (dim.is_constant()) value_ = dim.value();
  if (dim.is_symbol()) value_ = dim;
}

Datum::Datum(Map map) : value_(std::make_shared<const Map>(std::move(map))) {}

Datum::Datum(const ir::Node* node) : value_(None()) {
  if (node) value_ = node;
}

Datum::Datum(const ir::Value* value) : value_(None()) {
  if (value) value_ = value;
}

const ir::Value* Datum::value() const {
  const auto* value = get<const ir::Value*>();
  return value ? *value : nullptr;
}

const ir::Node* Datum::node() const {
  const auto* node = get<const ir::Node*>();
  return node ? *node : nullptr;
}

const ir::Graph* Datum::subgraph() const {
  const auto* attribute = get<const ir::Attribute*>();
  return attribute && (*attribute)->type == ir::AttributeType::Graph
             ? (*attribute)->single<const ir::Graph*>()
             : nullptr;
}

std::optional<std::int64_t> Datum::integer() const {
  if (const auto* integer = get<std::int64_t>()) return *integer;
  if (const auto* boolean = get<bool>()) return *boolean ? 1 : 0;
  if (const auto* dtype = get<ir::DType>()) return static_cast<std::int64_t>(*dtype);
  return std::nullopt;
}

ir::Dim Datum::dim() const {
  if (const auto* symbol = get<ir::Dim>()) return *symbol;
  const std::optional<std::int64_t> constant = integer();
  return constant ? *constant : ir::Dim();
}

std::optional<double> Datum::number() const {
  if (const auto* real = get<Real>()) return real->value;
  const std::optional<std::int64_t> constant = integer();
  return constant ? std::optional(static_cast<double>(*constant)) : std::nullopt;
}

std::optional<Version> Datum::version() const {
  if (const auto* text = get<std::string>()) return Version::parse(*text);
  return get<Version>() ? std::optional(*get<Version>()) : std::nullopt;
}

Truth Datum::truth() const {
  if (is_unknown() || get<ir::Dim>()) return std::nullopt;
  if (const std::optional<double> value = number()) return *value != 0;
  if (const auto* text = get<std::string>()) return !text->empty();
  if (const auto* rest = get<Rest>()) return !rest->names.empty();
  if (map()) return !map()->empty();
  if (list()) return list()->empty() ? Truth(false) : std::nullopt;
  return !is_none();
}

Datum item_at(const Datum& list, const Datum& index) {
  if (!list.list() || !index.integer()) return Unknown();
  const std::int64_t size = std::ssize(*list.list());
  const std::int64_t place = *index.integer();
  if (place < -size || place >= size) return Unknown();
  return (*list.list())[place < 0 ? place + size : place];
}

std::vector<std::int64_t> integers_in(const Datum& list) {
  std::vector<std::int64_t> values;
  if (!list.list()) return values;
  for (const Datum& item : *list.list()) values.push_back(item.integer().value_or(0));
  return values;
}

Fact fact_of(const Datum& tensor, const FactTable& facts) {
  return tensor.value() ? facts.of(*tensor.value()) : Fact::of(*tensor.get<ir::TensorRef>());
}

std::string to_string(const Datum& datum, const Dims& dims) {
  if (datum.is_none()) return "none";
  if (datum.value()) return datum.value()->name;
  if (const auto* boolean = datum.get<bool>()) return *boolean ? "true" : "false";
  if (const auto* dtype = datum.get<ir::DType>()) return std::string(ir::info(*dtype).name);
  if (datum.dim().is_known()) return dims.to_string(datum.dim());
  if (const auto* real = datum.get<Real>()) {
    return real->stored_as == ir::DType::Float32 ? fmt::to_string(static_cast<float>(real->value))
                                                 : fmt::to_string(real->value);
  }
  if (const auto* text = datum.get<std::string>()) return *text;
  if (const auto* version = datum.get<Version>()) return to_string(*version);
  if (const auto* op = datum.get<const ir::Op*>()) return (*op)->full_name();
  if (const auto* tensor = datum.get<ir::TensorRef>()) {
    return fmt::format("{}{}", ir::info((*tensor)->dtype).name, (*tensor)->dims);
  }
  if (const auto* attribute = datum.get<const ir::Attribute*>())
    return fmt::format("<{}>", (*attribute)->name);
  if (const auto* rest = datum.get<Rest>())
    return fmt::format("{{{}}}", fmt::join(rest->names, ", "));
  if (datum.node()) return ir::describe(*datum.node());
  std::vector<std::string> items;
  if (datum.map()) {
    for (const auto& [key, item] : *datum.map())
      items.push_back(fmt::format("{}: {}", key, to_string(item, dims)));
    return fmt::format("{{{}}}", fmt::join(items, ", "));
  }
  if (!datum.list()) return "unknown";
  for (const Datum& item : *datum.list()) items.push_back(to_string(item, dims));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace regraft::analysis
