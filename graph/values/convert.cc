#include "graph/values/convert.h"

#include <algorithm>
#include <cmath>

namespace regraft::analysis {
namespace {

using ir::AttributeType;
using ir::DType;
using List = Datum::List;

template <typename T, typename Convert>
Datum from_values(const ir::Attribute& attribute, Convert convert) {
  if (!ir::is_list(attribute.type)) return convert(attribute.single<T>());
  List items;
  for (const T& value : attribute.all<T>()) items.emplace_back(convert(value));
  return items;
}

Datum from_number(ir::Number number, DType dtype) {
  if (const auto* real = std::get_if<double>(&number)) return Real{*real, dtype};
  const auto* integer = std::get_if<std::int64_t>(&number);
  if (!integer) return Unknown();
  return dtype == DType::Bool ? Datum(*integer != 0) : Datum(*integer);
}

Datum nest(std::span<const Datum> elements, std::span<const std::int64_t> dims) {
  if (dims.empty()) return elements.front();
  List rows;
  for (std::int64_t row = 0; row < dims[0]; ++row) {
    const std::size_t width = elements.size() / dims[0];
    rows.push_back(nest(elements.subspan(row * width, width), dims.subspan(1)));
  }
  return rows;
}

/// Appends the leaves of `datum`; false unless its lists have the lengths in `dims`.
bool flatten(const Datum& datum, std::span<const std::int64_t> dims,
             std::vector<const Datum*>& leaves) {
  if (dims.empty()) {
    leaves.push_back(&datum);
    return !datum.list();
  }
  return datum.list() && std::ssize(*datum.list()) == dims[0] &&
         std::ranges::all_of(*datum.list(), [&](const Datum& item) {
           return flatten(item, dims.subspan(1), leaves);
         });
}

template <typename T, typename Convert>
std::optional<ir::Attribute> to_values(std::string name, AttributeType type, const Datum& datum,
                                       Convert convert) {
  if (ir::is_list(type) != (datum.list() != nullptr)) return std::nullopt;
  std::vector<T> values;
  for (const Datum& item : datum.list() ? *datum.list() : List{datum}) {
    std::optional<T> value = convert(item);
    if (!value) return std::nullopt;
    values.push_back(std::move(*value));
  }
  return ir::make_attribute(std::move(name), type, std::move(values));
}

/// `item` as an element of type `dtype`, by the same rules as in a tensor.
template <typename T>
std::optional<T> to_element(const Datum& item, DType dtype) {
  const ir::TensorRef scalar = item.list() ? nullptr : to_tensor(item, dtype);
  if (!scalar) return std::nullopt;
  return std::visit([](auto value) { return static_cast<T>(value); }, ir::Elements(*scalar)[0]);
}

AttributeType natural_attribute_type(const Datum& datum) {
  if (datum.get<ir::TensorRef>()) return AttributeType::Tensor;
  switch (natural_dtype(datum)) {
    case DType::String: return datum.list() ? AttributeType::Strings : AttributeType::String;
    case DType::Float32: return datum.list() ? AttributeType::Floats : AttributeType::Float;
    default: return datum.list() ? AttributeType::Ints : AttributeType::Int;
  }
}

}  // namespace

Datum from_attribute(const ir::Attribute& attribute) {
  switch (attribute.type) {
    case AttributeType::Int:
    case AttributeType::Ints: return from_values<std::int64_t>(attribute, std::identity());
    case AttributeType::Float:
    case AttributeType::Floats:
      return from_values<float>(attribute, [](float value) { return Real{value, DType::Float32}; });
    case AttributeType::String:
    case AttributeType::Strings: return from_values<std::string>(attribute, std::identity());
    case AttributeType::Tensor:
      if (ir::TensorRef tensor = attribute.single<ir::TensorRef>()) return tensor;
      [[fallthrough]];
    default: return &attribute;
  }
}

Datum elements_of(const ir::Tensor& tensor) {
  if (tensor.size() > kLongestList) return Unknown();
  if (tensor.dtype == DType::String) return Datum::list_of(tensor.strings);
  if (!ir::Elements::readable(tensor.dtype)) return Unknown();
  const ir::Elements elements(tensor);
  List items;
  items.reserve(elements.size());
  for (std::int64_t i = 0; i < elements.size(); ++i)
    items.push_back(from_number(elements[i], tensor.dtype));
  return items;
}

Datum from_tensor(const ir::Tensor& tensor) {
  Datum elements = elements_of(tensor);
  if (!elements.list() || tensor.dims.size() == 1) return elements;
  // Nested lists cannot show every shape of an empty tensor.
  constexpr std::size_t kDeepestList = 32;
  if (elements.list()->empty() || tensor.dims.size() > kDeepestList) return Unknown();
  return nest(*elements.list(), tensor.dims);
}

Datum from_fact(const Fact& fact) {
  if (const ir::TensorRef tensor = fact.tensor()) return from_tensor(*tensor);
  const auto dims = fact.contents ? fact.static_shape() : std::nullopt;
  return dims ? nest(List(fact.contents->begin(), fact.contents->end()), *dims) : Datum();
}

DType natural_dtype(const Datum& datum) {
  if (datum.get<std::string>()) return DType::String;
  if (datum.get<Real>()) return DType::Float32;
  if (datum.get<bool>()) return DType::Bool;
  if (!datum.list() || datum.list()->empty()) return DType::Int64;
  const auto is_real = [](const Datum& item) { return natural_dtype(item) == DType::Float32; };
  return std::ranges::any_of(*datum.list(), is_real) ? DType::Float32
                                                     : natural_dtype(datum.list()->front());
}

ir::TensorRef to_tensor(const Datum& datum, DType dtype) {
  std::vector<std::int64_t> dims;
  for (const Datum* level = &datum; level && level->list(); level = level->list()->data()) {
    dims.push_back(std::ssize(*level->list()));
    if (dims.back() == 0) break;
  }
  std::vector<const Datum*> leaves;
  if (!flatten(datum, dims, leaves)) return nullptr;

  std::vector<ir::Number> numbers;
  std::vector<std::string> strings;
  for (const Datum* leaf : leaves) {
    if (const auto* text = leaf->get<std::string>()) strings.push_back(*text);
    if (const auto* real = leaf->get<Real>()) numbers.emplace_back(real->value);
    if (const auto integer = leaf->integer()) numbers.emplace_back(*integer);
  }
  if ((dtype == DType::String ? strings.size() : numbers.size()) != leaves.size()) return nullptr;
  return dtype == DType::String ? ir::make_tensor(std::move(dims), std::move(strings))
                                : ir::make_tensor(dtype, std::move(dims), numbers);
}

std::optional<ir::Attribute> to_attribute(std::string name, const Datum& datum,
                                          std::optional<AttributeType> type) {
  if (const auto* opaque = datum.get<const ir::Attribute*>()) {
    ir::Attribute copy = **opaque;
    copy.name = std::move(name);
    return copy;
  }
  if (!type) type = natural_attribute_type(datum);
  switch (*type) {
    case AttributeType::Int:
    case AttributeType::Ints:
      return to_values<std::int64_t>(std::move(name), *type, datum, [](const Datum& item) {
        return to_element<std::int64_t>(item, DType::Int64);
      });
    case AttributeType::Float:
    case AttributeType::Floats:
      return to_values<float>(std::move(name), *type, datum, [](const Datum& item) {
        return to_element<float>(item, DType::Float32);
      });
    case AttributeType::String:
    case AttributeType::Strings:
      return to_values<std::string>(std::move(name), *type, datum, [](const Datum& item) {
        return item.get<std::string>() ? std::optional(*item.get<std::string>()) : std::nullopt;
      });
    case AttributeType::Tensor:
      if (const auto* tensor = datum.get<ir::TensorRef>())
        return ir::make_attribute(std::move(name), *type, std::vector{*tensor});
      [[fallthrough]];
    default: return std::nullopt;
  }
}

}  // namespace regraft::analysis
