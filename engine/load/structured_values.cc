#include "engine/load/structured_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstdint>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "graph/platform/bytes.h"
#include "graph/support/number.h"

namespace regraft::engine {
namespace {

using matcher::Datum;

Datum structure_of(const Yaml& yaml) {
  if (yaml.is_null()) return matcher::None();
  if (yaml.is_list()) {
    Datum::List items;
    for (const Yaml& item : yaml.items()) items.push_back(structure_of(item));
    return items;
  }
  if (yaml.is_map()) {
    Datum::Map entries;
    for (const auto& [key, value] : yaml.entries()) {
      if (value.is_null() && key.text().find(':') != std::string_view::npos)
        yaml.diagnostics().error(key, "YAML needs a space after the ':' of a key");
      entries.emplace(key.text(), structure_of(value));
    }
    return entries;
  }
  std::string text = yaml.string().value_or("");
  if (yaml.is_quoted()) return text;
  if (text == "true" || text == "false") return text == "true";
  if (const auto integer = parse_number<std::int64_t>(text)) return *integer;
  if (const auto real = parse_number<double>(text); real && !std::isnan(*real))
    return matcher::Real{*real};
  return text;
}

Datum structure_of(const nlohmann::json& json, int depth) {
  constexpr int kDeepest = 100;
  if (depth > kDeepest) throw Error("", fmt::format("it is nested more than {} deep", kDeepest));
  if (std::cmp_greater(json.size(), matcher::kLongestList))
    throw Error("", fmt::format("it has a list or a map of over {} items", matcher::kLongestList));
  if (json.is_array()) {
    Datum::List items;
    for (const nlohmann::json& item : json) items.push_back(structure_of(item, depth + 1));
    return items;
  }
  if (json.is_object()) {
    Datum::Map entries;
    for (const auto& [key, value] : json.items())
      entries.emplace(key, structure_of(value, depth + 1));
    return entries;
  }
  if (json.is_string()) return json.get<std::string>();
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_null()) return matcher::None();
  const bool is_real =
      json.is_number_float() ||
      (json.is_number_unsigned() && !std::in_range<std::int64_t>(json.get<std::uint64_t>()));
  return is_real ? Datum(matcher::Real{json.get<double>()}) : Datum(json.get<std::int64_t>());
}

std::string flow_text_of(const Datum& datum) {
  std::vector<std::string> parts;
  if (datum.list()) {
    for (const Datum& item : *datum.list()) parts.push_back(flow_text_of(item));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (datum.map()) {
    for (const auto& [key, item] : *datum.map())
      parts.push_back(fmt::format("{}: {}", flow_text_of(key), flow_text_of(item)));
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
  if (const auto* text = datum.get<std::string>())
    return nlohmann::json(*text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  // JSON's way keeps the point of 1.0, but has no infinity.
  if (const auto* real = datum.get<matcher::Real>(); real && std::isfinite(real->value))
    return nlohmann::json(real->value).dump();
  return datum.is_none() ? "null" : to_string(datum, analysis::Dims());
}

}  // namespace

std::string flow_text_of(const Yaml& yaml) { return flow_text_of(structure_of(yaml)); }

Datum parse_flow_text(std::string_view text) {
  Diagnostics diagnostics;
  Datum datum = structure_of(
      Yaml::load(std::make_shared<matcher::SourceFile>("", std::string(text)), diagnostics));
  std::move(diagnostics).finish();
  return datum;
}

Datum read_json_file(const std::filesystem::path& path) try {
  constexpr std::uint64_t kLargest = 256U << 20U;
  const std::shared_ptr<const File> file = File::open(path);
  if (file->size() > kLargest)
    throw Error("", fmt::format("it is larger than {} MiB", kLargest >> 20U));
  return structure_of(nlohmann::json::parse(File::contents(file).read()), 0);
} catch (const nlohmann::json::exception& error) {
  // Without the library's own number for the error.
  const std::string_view words = error.what();
  throw Error("", fmt::format("it is not JSON:{}", words.substr(words.find(']') + 1)));
}

}  // namespace regraft::engine
