#include "engine/load/parameters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <ranges>

#include "engine/load/structured_values.h"
#include "graph/platform/file_system.h"
#include "graph/support/number.h"
#include "graph/support/paths.h"
#include "graph/support/text.h"
#include "matcher/builtins/static_type.h"
#include "matcher/syntax/parser.h"

namespace regraft::engine {
namespace {

using matcher::Datum;
using Parsed = std::optional<Datum>;

struct ParameterType {
  std::string_view name, expectation;
  Parsed (*parse)(std::string_view);
  bool is_structure = false;
};

bool is_json_path(std::string_view text) { return text.ends_with(".json"); }

template <typename Structure, char Opening>
Parsed parse_structure(std::string_view text) {
  if (!is_json_path(text) && !text.starts_with(Opening)) return std::nullopt;
  Datum datum = is_json_path(text) ? read_json_file(text) : parse_flow_text(text);
  return datum.get<Structure>() ? Parsed(std::move(datum)) : std::nullopt;
}

constexpr auto kTypes = std::to_array<ParameterType>({
    {"bool", "true or false",
     [](std::string_view text) {
       return text == "true" || text == "false" ? Parsed(text == "true") : std::nullopt;
     }},
    {"integer", "a whole number",
     [](std::string_view text) {
       const std::optional<std::int64_t> number = parse_number<std::int64_t>(text);
       return number ? Parsed(*number) : std::nullopt;
     }},
    {"number", "a number",
     [](std::string_view text) {
       const std::optional<double> number = parse_number<double>(text);
       return number && !std::isnan(*number) ? Parsed(matcher::Real{*number}) : std::nullopt;
     }},
    {"string", "text", [](std::string_view text) { return Parsed(std::string(text)); }},
    {"version", "a version, such as 1.20.1",
     [](std::string_view text) -> Parsed { return matcher::Version::parse(text); }},
    {"dtype", "an element type, such as uint8",
     [](std::string_view text) -> Parsed { return ir::dtype_named(text); }},
    {"list", "a list, such as [1, 2], or a .json file of one", parse_structure<Datum::List, '['>,
     /*is_structure=*/true},
    {"map", "a map, such as {a: 1}, or a .json file of one", parse_structure<Datum::Map, '{'>,
     /*is_structure=*/true},
});

const ParameterType* find_type(std::string_view name) {
  const auto* type = std::ranges::find(kTypes, name, &ParameterType::name);
  return type == kTypes.end() ? nullptr : type;
}

bool names_file(const Parameter& parameter, std::string_view text) {
  return find_type(parameter.type)->is_structure && is_json_path(text);
}

/// A rule can then count on the kind of a list's items.
void check_items(const Datum::List& items, const Parameter& parameter) {
  if (is_json_path(parameter.default_text)) return;
  const auto wanted = matcher::StaticType::of(parse_flow_text(parameter.default_text));
  for (const Datum& item : items) {
    if (!compatible(matcher::StaticType::of(item), wanted.element()))
      throw Error("", fmt::format("expected {}, as its default is", describe(wanted)));
  }
}

/// Throws `Error`.
Datum parse_value(const Parameter& parameter, std::string_view text) {
  const ParameterType& type = *find_type(parameter.type);
  const std::vector<std::string>& choices = parameter.choices;
  if (!choices.empty() && std::ranges::count(choices, text) == 0)
    throw Error("", fmt::format("expected one of {}", fmt::join(choices, ", ")));
  Parsed value = type.parse(text);
  if (!value) throw Error("", fmt::format("expected {}", type.expectation));
  if (value->list()) check_items(*value->list(), parameter);
  return std::move(*value);
}

/// Nothing after an error.
Parsed parse_value(const Parameter& parameter, std::string_view text, const Yaml& place) try {
  return parse_value(parameter, text);
} catch (const Error& error) {
  place.error(error.diagnostics().front().message);
  return std::nullopt;
}

/// A value of a file as `--set` would give it. Nothing after an error.
std::optional<std::string> setting_in(const Yaml& yaml, const Parameter& parameter) {
  if (find_type(parameter.type)->is_structure && (yaml.is_list() || yaml.is_map()))
    return flow_text_of(yaml);
  std::optional<std::string> text = yaml.string();
  if (!text || !names_file(parameter, *text)) return text;
  // The file may come from a stranger, and its rules can copy what they read into the model.
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(yaml.span().snippet->file->name).parent_path();
  if (is_inside(real_path(folder / *text), real_path(folder / ".")))
    return (folder / *text).string();
  yaml.error(fmt::format("'{}' is outside this file's folder, so only --set can name it", *text));
  return std::nullopt;
}

/// The same, and checks the value. A JSON file is read only if it is in force.
std::optional<std::string> checked_setting_in(const Yaml& yaml, const Parameter& parameter) {
  std::optional<std::string> text = setting_in(yaml, parameter);
  const bool is_right =
      text && (names_file(parameter, *text) || parse_value(parameter, *text, yaml));
  return is_right ? text : std::nullopt;
}

std::string about_flag(std::string_view name, std::string_view value, std::string_view problem) {
  constexpr std::size_t kLongestQuoted = 200;
  return fmt::format("--set {}={}: {}", name, value.size() > kLongestQuoted ? "..." : value,
                     problem);
}

/// Nothing after an error.
std::optional<Parameter> read_parameter(const Span& name, const Yaml& yaml) {
  Diagnostics& diagnostics = yaml.diagnostics();
  const std::size_t errors_before = diagnostics.error_count();
  if (const auto word = parse_expression(name, diagnostics);
      word && (word->kind != matcher::Expr::Kind::Name || word->is_wildcard())) {
    diagnostics.error(name,
                      "expected a name of letters, digits and '_' that is not a reserved word");
  }
  const Yaml::Fields fields = yaml.fields("a parameter", {"type", "default", "choices", "why"});
  const std::optional<std::string> type = fields.required("type").string();
  // Until it has its default, a list may have any items.
  Parameter parameter{.type = type.value_or(""),
                      .why = fields["why"].string().value_or(""),
                      .name = name,
                      .default_text = "[]"};
  const Yaml given = fields.required("default");
  for (const Span& choice : fields["choices"].texts())
    parameter.choices.emplace_back(choice.text());
  if (type && !find_type(*type)) {
    fields["type"].error(
        fmt::format("expected one of {}",
                    fmt::join(std::views::transform(kTypes, &ParameterType::name), ", ")));
  } else if (type && fields["choices"] && type != "string") {
    fields["choices"].error("only a string has choices");
  }
  if (diagnostics.error_count() > errors_before || !type || !given) return std::nullopt;
  const std::optional<std::string> text = checked_setting_in(given, parameter);
  if (!text) return std::nullopt;
  parameter.default_text = *text;
  return parameter;
}

}  // namespace

void Parameters::set_by_flag(const std::string& name, std::string value) {
  flags_.emplace(name, std::move(value));
}

void Parameters::set(const Yaml& entries) {
  std::ranges::move(entries.entries(), std::back_inserter(settings_));
}

Datum Parameters::declare(const Span& name, const Yaml& yaml) {
  std::optional<Parameter> parameter = read_parameter(name, yaml);
  return parameter ? declare(std::move(*parameter)) : Datum();
}

Datum Parameters::declare(Parameter parameter) {
  const std::string key(parameter.name.text());
  const auto [entry, is_new] = declared_.try_emplace(key, parameter);
  Parameter& first = entry->second;
  if (is_new) settle(first);
  if (std::tie(first.type, first.default_text, first.choices) !=
      std::tie(parameter.type, parameter.default_text, parameter.choices)) {
    diagnostics_.error(parameter.name,
                       fmt::format("'{}' is declared differently at {}; to give it another "
                                   "value, write that under a target's 'set'",
                                   key, source_of(first.name)));
  }
  return first.type == parameter.type ? first.value : Datum();
}

void Parameters::settle(Parameter& parameter) {
  const std::string key(parameter.name.text());
  const auto flag = flags_.find(key);
  const auto setting =
      std::ranges::find(settings_, key, [](const auto& entry) { return entry.first.text(); });
  const bool is_by_file = flag == flags_.end() && setting != settings_.end();
  parameter.text = flag == flags_.end() ? parameter.default_text : flag->second;
  if (is_by_file) parameter.text = setting_in(setting->second, parameter).value_or(parameter.text);
  if (names_file(parameter, parameter.text)) parameter.file = parameter.text;
  try {
    parameter.value = parse_value(parameter, parameter.text);
  } catch (const Error& error) {
    const std::string& problem = error.diagnostics().front().message;
    if (flag != flags_.end()) {
      diagnostics_.add({.message = about_flag(key, parameter.text, problem)});
    } else {
      diagnostics_.error(is_by_file ? setting->second.span() : parameter.name,
                         parameter.file.empty() ? problem : parameter.text + ": " + problem);
    }
    if (!names_file(parameter, parameter.default_text))
      parameter.value = parse_value(parameter, parameter.default_text);
  }
}

Parsed Parameters::read(const Span& name, const Yaml& value) const {
  const auto found = declared_.find(std::string(name.text()));
  if (found == declared_.end()) {
    diagnostics_.error(name, no_parameter(name.text()));
    return std::nullopt;
  }
  const std::optional<std::string> text = setting_in(value, found->second);
  return text ? parse_value(found->second, *text, value) : std::nullopt;
}

std::string Parameters::no_parameter(std::string_view name) const {
  const std::vector<std::string> names(std::views::keys(declared_).begin(),
                                       std::views::keys(declared_).end());
  return fmt::format("the target has no parameter '{}'{}", name,
                     suggest(name, "parameters", names));
}

std::map<std::string, Parameter> Parameters::finish() && {
  // A file with a mistake may have declared more.
  if (diagnostics_.error_count() > 0) return {};
  for (const auto& [name, value] : settings_) {
    const auto found = declared_.find(std::string(name.text()));
    if (found == declared_.end()) {
      diagnostics_.error(name, no_parameter(name.text()));
    } else {
      checked_setting_in(value, found->second);
    }
  }
  for (const auto& [name, value] : flags_) {
    if (!declared_.contains(name))
      diagnostics_.add({.message = about_flag(name, value, no_parameter(name))});
  }
  return std::move(declared_);
}

}  // namespace regraft::engine
