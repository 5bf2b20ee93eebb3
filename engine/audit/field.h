// A part of a saved audit that knows its place, such as `firings[3].removed`, for errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace regraft::report {

/// Throws the `Error` that a file is no audit, for this reason.
[[noreturn]] void refuse_audit(const std::filesystem::path& file, std::string_view reason);

/// Asking it for what it is not throws. The JSON and the path must outlive it.
class Field {
 public:
  Field(const nlohmann::ordered_json& json, const std::filesystem::path& file,
        std::string place = {})
      : json_(json), file_(file), place_(std::move(place)) {}

  const nlohmann::ordered_json& json() const { return json_; }
  bool has(const std::string& key) const { return json_.contains(key) && !json_[key].is_null(); }

  Field operator[](const std::string& key) const {
    expect(json_.is_object(), "be an object");
    if (!json_.contains(key)) expect(false, "have the field '" + key + "'");
    return {json_[key], file_, place_.empty() ? key : place_ + "." + key};
  }

  bool boolean() const { return as<bool>(json_.is_boolean(), "be true or false"); }
  std::size_t number() const {
    return as<std::size_t>(json_.is_number_unsigned(), "be a whole number");
  }
  std::int64_t integer() const {
    return as<std::int64_t>(json_.is_number_integer(), "be an integer");
  }
  double real() const { return as<double>(json_.is_number(), "be a number"); }
  std::string text() const { return as<std::string>(json_.is_string(), "be a string"); }

  template <typename Read = std::identity>
  auto list(Read read = {}) const {
    expect(json_.is_array(), "be an array");
    std::vector<std::decay_t<std::invoke_result_t<Read, const Field&>>> items;
    for (const auto& item : json_) {
      const Field field(item, file_, place_ + "[" + std::to_string(items.size()) + "]");
      items.push_back(std::invoke(read, field));
    }
    return items;
  }
  /// Empty if there is no such field.
  template <typename Read = std::identity>
  auto list_at(const std::string& key, Read read = {}) const {
    return has(key) ? (*this)[key].list(read) : decltype(list(read))();
  }

  std::vector<std::pair<std::string, Field>> entries() const {
    expect(json_.is_object(), "be an object");
    std::vector<std::pair<std::string, Field>> all;
    for (const auto& item : json_.items())
      all.emplace_back(item.key(), Field(item.value(), file_, place_ + "." + item.key()));
    return all;
  }

  void expect(bool holds, std::string_view what) const {
    if (!holds)
      refuse_audit(file_, (place_.empty() ? "it" : place_) + " should " + std::string(what));
  }

 private:
  template <typename Type>
  Type as(bool holds, std::string_view what) const {
    expect(holds, what);
    return json_.get<Type>();
  }

  const nlohmann::ordered_json& json_;
  const std::filesystem::path& file_;
  std::string place_;
};

}  // namespace regraft::report
