#include "engine/passes/option.h"

#include <fmt/format.h>

#include "graph/support/number.h"

namespace regraft::engine {
namespace {

OptionValue empty_like(const OptionValue& value) {
  return std::visit([]<typename Type>(const Type&) { return OptionValue(Type()); }, value);
}

// A bad value is reported, and leaves the default.

void read_value(const Yaml& /*yaml*/, option::Custom& /*value*/) {}
/// Its pass reads them, to keep their places for its messages.
void read_value(const Yaml& /*yaml*/, Constants& /*value*/) {}
void read_value(const Yaml& yaml, bool& value) { value = yaml.boolean().value_or(value); }
void read_value(const Yaml& yaml, std::int64_t& value) { value = yaml.count().value_or(0); }
void read_value(const Yaml& yaml, std::string& value) { value = yaml.string().value_or(""); }

void read_value(const Yaml& yaml, option::Count& value) {
  if (const option::Count count = yaml.count()) value = count;
}

void read_value(const Yaml& yaml, option::Text& value) {
  if (option::Text text = yaml.string()) value = std::move(text);
}

void read_value(const Yaml& yaml, option::Texts& texts) {
  for (const Span& text : yaml.texts()) texts.emplace_back(text.text());
}

void read_value(const Yaml& yaml, std::vector<std::int64_t>& shape) {
  for (const Yaml& size : yaml.items()) {
    const std::int64_t value = shape.emplace_back(size.integer().value_or(0));
    if (value < kAnySize) size.error("expected a size, or -1 to leave the axis as it is");
  }
}

void read_value(const Yaml& yaml, std::map<std::int64_t, std::string>& axes) {
  for (const auto& [key, name] : yaml.entries()) {
    const auto axis = parse_number<std::int64_t>(key.text());
    if (!axis) yaml.diagnostics().error(key, "expected the number of an axis");
    read_value(name, axes[axis.value_or(0)]);
  }
}

template <typename Type>
void read_value(const Yaml& yaml, std::map<std::string, Type>& values) {
  for (const auto& [key, value] : yaml.entries())
    read_value(value, values[std::string(key.text())]);
}

}  // namespace

OptionValue Option::get(const RewriteOptions& options) const {
  if (field.get) return field.get(options);
  const auto found = options.keywords.find(std::string(keyword));
  if (found == options.keywords.end()) return empty_like(initial);
  if (found->second.index() != initial.index())
    throw Error("", fmt::format("the keyword '{}' has a value of the wrong type", keyword));
  return found->second;
}

void Option::set(RewriteOptions& options, OptionValue value) const {
  if (field.set) return field.set(options, value);
  options.keywords[std::string(keyword)] = std::move(value);
}

bool Option::is_given(const RewriteOptions& options) const {
  return !flag.empty() && get(options) != empty_like(initial);
}

Arguments::Arguments(std::span<const Option> options, const Yaml& written) {
  std::vector<std::string> keys;
  for (const Option& each : options) keys.push_back(each.name);
  const bool has_keys = keys.size() != 1 || !keys[0].empty();
  const Yaml::Fields fields = has_keys ? written.options(keys) : Yaml::Fields();
  for (const Option& each : options) {
    Yaml& yaml = written_[each.name] = written;
    if (has_keys) yaml = each.is_required ? fields.required(each.name) : fields[each.name];
    std::visit([&](auto& value) { read_value(yaml, value); }, values_[each.name] = each.initial);
  }
}

Arguments::Arguments(std::span<const Option> options, const RewriteOptions& flags)
    : flags_(&flags) {
  for (const Option& each : options)
    values_[each.name] = each.is_given(flags) ? each.get(flags) : each.initial;
}

Yaml Arguments::written(const std::string& name) const {
  return flags_ ? Yaml() : written_.at(name);
}

void Arguments::reject(const std::string& name, std::string message) const {
  if (const Yaml yaml = written(name)) return yaml.error(std::move(message));
  errors_.push_back({.message = std::move(message)});
}

void check_sizes(const option::Sizes& dims, const option::Shapes& shapes, bool may_be_partial) {
  const auto check = [](const std::string& name, std::int64_t size) {
    if (size < 0) throw Error("", fmt::format("'{}' cannot have the size {}", name, size));
  };
  for (const auto& [name, size] : dims) check(name, size);
  for (const auto& [name, shape] : shapes) {
    for (const std::int64_t size : shape) {
      if (size != kAnySize || !may_be_partial) check(name, size);
    }
  }
}

}  // namespace regraft::engine
