// The arguments of a call, from the JSON that `regraft/_library.py` writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "frontends/library/jobs/json.h"
#include "frontends/python/session.h"

namespace regraft::python {

using frontend::Json;

/// Its text is the name of the argument.
struct WrongType : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Throws for a value of another type. A `string_view` is Python's `bytes`, which last as long as
/// the call. A path is given as `bytes` too, since it need not be UTF-8.
template <typename Value>
Value decode(const Json& json) {
  const auto require = [](bool holds) {
    if (!holds) throw WrongType("");
  };
  if constexpr (std::is_same_v<Value, bool> || std::is_same_v<Value, std::string>) {
    return json.get<Value>();
  } else if constexpr (std::is_integral_v<Value>) {
    require(json.is_number_unsigned()
                ? std::in_range<Value>(json.get<std::uint64_t>())
                : json.is_number_integer() && std::in_range<Value>(json.get<std::int64_t>()));
    return json.get<Value>();
  } else if constexpr (std::is_same_v<Value, double>) {
    return json.is_object() ? std::stod(json.at("float").get<std::string>()) : json.get<double>();
  } else if constexpr (std::is_same_v<Value, std::string_view>) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<const char*>(json.at("address").get<std::uintptr_t>()),
            json.at("size").get<std::size_t>()};
  } else if constexpr (std::is_same_v<Value, std::filesystem::path>) {
    const auto name = decode<std::string_view>(json);
    require(name.find('\0') == std::string_view::npos);
    return name;
  } else if constexpr (std::is_same_v<Value, Source>) {
    Source source(decode<std::filesystem::path>(json.at(0)));
    if (!json.at(1).is_null()) source.contents.emplace(decode<std::string_view>(json.at(1)));
    return source;
  } else if constexpr (std::is_same_v<Value, Constants>) {
    return {decode<decltype(Constants::json)>(json.at(0)),
            decode<decltype(Constants::arrays)>(json.at(1))};
  } else if constexpr (std::is_same_v<Value, std::monostate>) {
    return {};
  } else if constexpr (frontend::Optional<Value>) {
    return json.is_null() ? Value() : Value(decode<typename Value::value_type>(json));
  } else if constexpr (frontend::Dictionary<Value>) {
    Value map;
    for (const Json& item : json.at("items")) {
      map.emplace(decode<typename Value::key_type>(item.at(0)),
                  decode<typename Value::mapped_type>(item.at(1)));
    }
    return map;
  } else {
    require(json.is_array());
    Value list;
    for (const Json& item : json) list.push_back(decode<typename Value::value_type>(item));
    return list;
  }
}

struct Call {
  /// Throws `WrongType`.
  template <typename Value>
  Value get(const std::string& name) const try {
    return decode<Value>(arguments.at(name));
  } catch (const WrongType&) {
    throw WrongType(name);
  } catch (const Json::exception&) {
    throw WrongType(name);
  }

  /// Leaves `value` as it is if there is no such argument.
  template <typename Value>
  void read(const std::string& name, Value& value) const {
    if (arguments.contains(name)) value = get<Value>(name);
  }

  Caller& caller() const { return session.caller; }
  /// Throws unless an earlier call has left one.
  Run& run() const { return session.run.value(); }

  Json arguments;
  Session& session;
};

}  // namespace regraft::python
