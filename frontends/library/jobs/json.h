// Results as `--json` prints them. The Python package reads the same.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "frontends/library/jobs/audit_records.h"
#include "frontends/library/jobs/records.h"

namespace regraft::frontend {

using Json = nlohmann::ordered_json;

template <typename Type>
Json to_json(const Type& value);

/// Takes the fields of one record from `list_fields`.
struct JsonRecord {
  Json json = Json::object();

  void field(const std::string& name, const auto& value) { json[name] = frontend::to_json(value); }
  void choice(const std::string& name, const std::vector<std::string>& words, std::size_t index) {
    json[name] = words[index];
  }
  /// Left out, and not null, if it is absent.
  void if_present(const std::string& name, const auto& value) {
    if (value) field(name, value);
  }
  void only_in_json(const std::string& name, const auto& value) { field(name, value); }
  void extends(const auto& base) { list_fields(*this, base); }

  // For Python: the class's name and docstring, and what `bool` gives.
  void is(std::string_view /*name*/, std::string_view /*doc*/) {}
  void is_true_if(std::string_view /*expression*/) {}
};

template <typename Type>
Json to_json(const Type& value) {
  if constexpr (std::is_floating_point_v<Type>) {
    return std::isinf(value) ? Json(value > 0 ? "inf" : "-inf") : Json(value);
  } else if constexpr (std::is_integral_v<Type> || std::is_same_v<Type, std::string>) {
    return value;
  } else if constexpr (std::is_same_v<Type, TensorInfo::Size>) {
    return std::visit([](const auto& size) { return Json(size); }, value);
  } else if constexpr (std::is_same_v<Type, Verbatim>) {
    return Json::parse(value.json);
  } else if constexpr (Optional<Type>) {
    return value ? frontend::to_json(*value) : Json();
  } else if constexpr (Dictionary<Type>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = frontend::to_json(item);
    return object;
  } else if constexpr (List<Type>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(frontend::to_json(item));
    return list;
  } else {
    JsonRecord record;
    list_fields(record, value);
    return std::move(record.json);
  }
}

inline Json text_or_null(const std::string& text) { return to_json(unless_empty(text)); }

/// In ASCII. Bytes that are no UTF-8 become U+FFFD.
inline std::string to_text(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace regraft::frontend
