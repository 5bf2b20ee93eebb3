#include "engine/yaml.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "support/text.h"

namespace regraft::engine {
namespace {

constexpr std::int64_t kFormatVersion = 1;

/// Ways in which a good expression is bad YAML, by what the line looks like.
struct Trap {
  const char* line;
  std::string_view advice;
};
constexpr auto kTraps = std::to_array<Trap>({
    {R"(^ *\t)", "; YAML is indented with spaces, never tabs"},
    {R"(^\s*(- +)*(\w+: +|- +)([*\[{&!%@`"']|[>|][^\s#+\-0-9]))",
     "; put the text in quotes, since YAML gives its first character a meaning"},
    {R"(: .*: )", "; put the text in quotes, or write its ':' with no space after it"},
});

Span span_at(const std::shared_ptr<const matcher::SourceFile>& file, const YAML::Mark& mark,
             std::string text) {
  return Span::whole({file, std::move(text), std::max(mark.line, 0), std::max(mark.column, 0)});
}

bool has_open_bracket(std::string_view text) {
  return std::ranges::count(text, '(') > std::ranges::count(text, ')');
}

}  // namespace

Yaml Yaml::load(std::shared_ptr<const matcher::SourceFile> file, Diagnostics& diagnostics) {
  Yaml root;
  root.file_ = std::move(file);
  root.diagnostics_ = &diagnostics;
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(root.file_->text);
  } catch (const YAML::Exception& error) {
    Diagnostic diagnostic =
        locate(span_at(root.file_, error.mark, ""), "this is not valid YAML: " + error.msg);
    const auto* trap = std::ranges::find_if(
        kTraps, [&](const Trap& t) { return RE2::PartialMatch(diagnostic.source_line, t.line); });
    if (trap != kTraps.end()) diagnostic.message += trap->advice;
    diagnostics.add(std::move(diagnostic));
    return root;
  }
  const auto has_content = [](const YAML::Node& document) { return !document.IsNull(); };
  const auto first = std::ranges::find_if(documents, has_content);
  if (first == documents.end()) {
    diagnostics.add({.message = "the file is empty", .file = root.file_->name});
    return root;
  }
  if (const auto second = std::find_if(first + 1, documents.end(), has_content);
      second != documents.end()) {
    root.child(*second, std::nullopt).error("a second YAML document starts here; a file holds one");
  }
  return root.child(*first, std::nullopt);
}

bool Yaml::is_list() const { return node_ && node_->IsSequence(); }
bool Yaml::is_map() const { return node_ && node_->IsMap(); }
bool Yaml::is_quoted() const { return node_ && node_->Tag() == "!"; }

bool Yaml::has(const std::string& key) const { return is_map() && (*node_)[key].IsDefined(); }

Span Yaml::span() const {
  // The mark of a value that is left out lies at whatever follows.
  if (node_->IsNull() && key_) return *key_;
  return span_at(file_, node_->Mark(), node_->IsScalar() ? node_->Scalar() : "");
}

std::optional<Span> Yaml::text() const {
  if (!node_) return std::nullopt;
  if (node_->Tag().size() > 1) {
    error("YAML reads '!' as the start of a tag; did you mean 'not'?");
  } else if (node_->IsScalar()) {
    return span();
  } else {
    expected("text");
  }
  return std::nullopt;
}

std::optional<Span> Yaml::expression() const {
  const auto is_plain = [](const Yaml& item) {
    return item.node_->IsScalar() && item.node_->Tag() == "?";
  };
  if (!is_list() || node_->Style() != YAML::EmitterStyle::Flow ||
      !std::ranges::all_of(items(), is_plain))
    return text();
  std::vector<std::string> parts;
  for (const Yaml& item : items()) parts.push_back(item.node_->Scalar());
  return span_at(file_, node_->Mark(), fmt::format("[{}]", fmt::join(parts, ", ")));
}

std::optional<std::string> Yaml::string() const {
  const std::optional<Span> span = text();
  return span ? std::optional(span->snippet->text) : std::nullopt;
}

std::optional<std::string> Yaml::id() const {
  std::optional<std::string> word = string();
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  if (!word || (!word->empty() && std::ranges::all_of(*word, is_allowed))) return word;
  error("a name may have only letters, digits, '-', '_' and '.'");
  return std::nullopt;
}

std::optional<std::int64_t> Yaml::integer() const {
  if (!node_) return std::nullopt;
  std::int64_t value = 0;
  const std::string_view digits = node_->Scalar();
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), value);
  if (problem == std::errc() && end == digits.end()) return value;
  expected("a whole number");
  return std::nullopt;
}

std::optional<std::int64_t> Yaml::count() const {
  const std::optional<std::int64_t> value = integer();
  if (value.value_or(0) >= 0) return value;
  expected("a number that is not negative");
  return std::nullopt;
}

std::optional<bool> Yaml::boolean() const {
  bool value = false;
  if (!node_) return std::nullopt;
  if (YAML::convert<bool>::decode(*node_, value)) return value;
  expected("true or false");
  return std::nullopt;
}

std::optional<Fidelity> Yaml::fidelity() const {
  const std::optional<std::string> word = string();
  if (!word) return std::nullopt;
  const std::vector<std::string> names(kFidelityNames.begin(), kFidelityNames.end());
  const auto found = std::ranges::find(names, *word);
  if (found != names.end()) return static_cast<Fidelity>(found - names.begin());
  error(fmt::format("expected one of {}{}", fmt::join(names, ", "), did_you_mean(*word, names)));
  return std::nullopt;
}

std::vector<Yaml> Yaml::items() const {
  if (!node_ || node_->IsNull()) return {};
  if (!is_list()) return {*this};
  std::vector<Yaml> all;
  for (const YAML::Node& item : *node_) all.push_back(child(item, key_));
  return all;
}

std::vector<Span> Yaml::texts() const {
  std::vector<Span> all;
  for (const Yaml& item : items()) {
    std::optional<Span> span = item.text();
    if (!span) continue;
    if (is_list() && node_->Style() == YAML::EmitterStyle::Flow && item.node_->Tag() == "?" &&
        has_open_bracket(span->text())) {
      item.error(
          "YAML splits a list in brackets at every comma; quote this item, or give each a line "
          "that starts with '- '");
      break;
    }
    all.push_back(std::move(*span));
  }
  return all;
}

std::vector<std::pair<Span, Yaml>> Yaml::entries() const {
  if (!node_ || node_->IsNull()) return {};
  if (!is_map()) {
    expected("'key: value' lines");
    return {};
  }
  std::vector<std::pair<Span, Yaml>> all;
  std::set<std::string, std::less<>> seen;
  for (const auto& entry : *node_) {
    const std::optional<Span> key = child(entry.first, std::nullopt).text();
    if (!key) continue;
    if (seen.emplace(key->text()).second) {
      all.emplace_back(*key, child(entry.second, key));
    } else {
      diagnostics_->error(*key, fmt::format("'{}' is given twice", key->text()));
    }
  }
  return all;
}

Yaml::Fields Yaml::fields(std::string_view what, const std::vector<std::string>& keys) const {
  Fields fields;
  fields.what_ = what;
  if (!node_) return fields;
  if (!is_map()) {
    expected(fmt::format("{}, with keys such as '{}:'", what, keys.front()));
    return fields;
  }
  fields.map_ = *this;
  for (auto& [key, value] : entries()) {
    if (std::ranges::count(keys, key.text()) > 0) {
      fields.values_.emplace(key.text(), std::move(value));
      continue;
    }
    const std::string advice = did_you_mean(key.text(), keys);
    fields.unknown_.push_back(advice);
    diagnostics_->error(
        key,
        fmt::format("unknown key '{}' in {}{}", key.text(), what,
                    advice.empty() ? fmt::format("; it takes {}", fmt::join(keys, ", ")) : advice));
  }
  return fields;
}

Yaml::Fields Yaml::options(const std::vector<std::string>& keys) const {
  if (!node_ || node_->IsNull() || (is_map() && node_->size() == 0)) return {};
  if (!keys.empty()) return fields(fmt::format("the options of {}", key_->text()), keys);
  error(fmt::format("{} takes no options", key_->text()));
  return {};
}

Yaml Yaml::child(const YAML::Node& node, std::optional<Span> key) const {
  Yaml yaml = *this;
  yaml.node_ = std::make_shared<YAML::Node>(node);
  yaml.key_ = std::move(key);
  return yaml;
}

void Yaml::expected(std::string_view what) const {
  std::string found = fmt::format("found '{}'", node_->Scalar());
  if (node_->IsNull()) found = "nothing follows";
  if (is_list()) found = "found a list; put text that starts with '[' in quotes";
  if (is_map())
    found =
        "YAML reads this as keys and values; put text that has ': ' or starts with '{' in quotes";
  error(fmt::format("expected {}, but {}", what, found));
}

Yaml Yaml::Fields::operator[](std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? Yaml() : found->second;
}

Yaml Yaml::Fields::required(std::string_view key) const {
  const auto suggests_it = [&](const std::string& advice) {
    return advice.ends_with(fmt::format("'{}'?", key));
  };
  if (map_ && !values_.contains(key) && std::ranges::none_of(unknown_, suggests_it)) {
    map_.error(fmt::format("{} needs '{}'", what_, key));
  }
  return (*this)[key];
}

std::string source_of(const Span& span) {
  return fmt::format("{}:{}", span.snippet->file->name, span.snippet->line + 1);
}

bool check_format_version(const Yaml& file) {
  if (!file.is_map()) return static_cast<bool>(file);
  for (const auto& [key, value] : file.entries()) {
    if (key.text() != "version" || value.integer().value_or(kFormatVersion) == kFormatVersion)
      continue;
    value.error(
        fmt::format("this release of regraft reads files of version {} only", kFormatVersion));
    return false;
  }
  return true;
}

}  // namespace regraft::engine
