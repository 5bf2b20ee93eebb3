#include "engine/load/parameters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "graph/support/number.h"
#include "graph/support/text.h"
#include "matcher/syntax/parser.h"

namespace regraft::engine {
namespace {

using matcher::Datum;
using Parsed = std::optional<Datum>;

struct ParameterType {
  std::string_view name, expectation;
  Parsed (*parse)(std::string_view);
};

constexpr auto kTypes = std::to_array<ParameterType>({
    {"bool", "true or false",
     [](std::string_view text) {
       return text == "true" || text == "false" ? Parsed(text == "true") : std::nullopt;
     }},
    {"integer", "a whole number",
     [](std::string_view text) -> Parsed { return parse_number<std::int64_t>(text); }},
    {"number", "a number",
     [](std::string_view text) {
       const std::optional<double> number = parse_number<double>(text);
       return number && !std::isnan(*number) ? Parsed(matcher::Real{*number}) : std::nullopt;
     }},
    {"string", "text", [](std::string_view text) { return Parsed(std::string(text)); }},
    {"version", "a version, such as 1.20.1",
     [](std::string_view text) -> Parsed { return matcher::Version::parse(text); }},
});

const ParameterType* find_type(std::string_view name) {
  const auto* type = std::ranges::find(kTypes, name, &ParameterType::name);
  return type == kTypes.end() ? nullptr : type;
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
  Parameter parameter{.type = type.value_or(""),
                      .why = fields["why"].string().value_or(""),
                      .name = name,
                      .default_text = fields.required("default").string().value_or("")};
  for (const Span& choice : fields["choices"].texts())
    parameter.choices.emplace_back(choice.text());
  if (type && !find_type(*type)) {
    fields["type"].error(
        fmt::format("expected one of {}",
                    fmt::join(std::views::transform(kTypes, &ParameterType::name), ", ")));
  } else if (type && fields["choices"] && type != "string") {
    fields["choices"].error("only a string has choices");
  }
  if (diagnostics.error_count() > errors_before || !type || !fields["default"]) return std::nullopt;
  if (parameter.parse(parameter.default_text)) return parameter;
  fields["default"].error("expected " + parameter.expectation());
  return std::nullopt;
}

}  // namespace

Parsed Parameter::parse(std::string_view written) const {
  if (!choices.empty() && std::ranges::count(choices, written) == 0) return std::nullopt;
  return find_type(type)->parse(written);
}

std::string Parameter::expectation() const {
  return choices.empty() ? std::string(find_type(type)->expectation)
                         : fmt::format("one of {}", fmt::join(choices, ", "));
}

void Parameters::set_by_flag(const std::string& name, std::string value) {
  flags_.emplace(name, std::move(value));
}

void Parameters::set(const Yaml& entries) {
  for (const auto& [name, value] : entries.entries()) {
    if (const std::optional<Span> text = value.text()) settings_.emplace_back(name, *text);
  }
}

Datum Parameters::declare(const Span& name, const Yaml& yaml) {
  std::optional<Parameter> parameter = read_parameter(name, yaml);
  return parameter ? declare(std::move(*parameter)) : Datum();
}

Datum Parameters::declare(Parameter parameter) {
  const std::string key(parameter.name.text());
  const auto setting =
      std::ranges::find(settings_, key, [](const auto& entry) { return entry.first.text(); });
  parameter.text = setting == settings_.end() ? parameter.default_text : setting->second.text();
  if (flags_.contains(key)) parameter.text = flags_[key];

  const Parameter& first = declared_.try_emplace(key, parameter).first->second;
  if (std::tie(first.type, first.default_text, first.choices) !=
      std::tie(parameter.type, parameter.default_text, parameter.choices)) {
    diagnostics_.error(parameter.name,
                       fmt::format("'{}' is declared differently at {}; to give it another "
                                   "value, write that under a target's 'set'",
                                   key, source_of(first.name)));
  }
  // A bad value is reported once, at the end.
  return parameter.value();
}

Parsed Parameters::read(const Span& name, const Span& value) const {
  const auto found = declared_.find(std::string(name.text()));
  if (found == declared_.end()) {
    diagnostics_.error(name, no_parameter(name.text()));
    return std::nullopt;
  }
  Parsed parsed = found->second.parse(value.text());
  if (!parsed) diagnostics_.error(value, "expected " + found->second.expectation());
  return parsed;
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
  for (const auto& [name, value] : settings_) read(name, value);
  for (const auto& [name, value] : flags_) {
    const auto found = declared_.find(name);
    if (found != declared_.end() && found->second.parse(value)) continue;
    diagnostics_.add({.message = fmt::format("--set {}={}: {}", name, value,
                                             found == declared_.end()
                                                 ? no_parameter(name)
                                                 : "expected " + found->second.expectation())});
  }
  return std::move(declared_);
}

}  // namespace regraft::engine
