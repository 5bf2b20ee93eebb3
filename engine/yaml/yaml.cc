#include "engine/yaml/yaml.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "engine/yaml/yaml_tree.h"
#include "graph/support/fidelity.h"
#include "graph/support/number.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

constexpr std::int64_t kFormatVersion = 1;

/// Not YAML 1.1's `y` and `n`: `shared: y` is far more likely to mean a value of the pattern.
constexpr auto kTruths = std::to_array<std::pair<std::string_view, bool>>(
    {{"true", true}, {"false", false}, {"yes", true}, {"no", false}, {"on", true}, {"off", false}});

Span span_at(const std::shared_ptr<const matcher::SourceFile>& file, const YamlNode& node,
             std::string text) {
  return Span::whole({file, std::move(text), node.line, node.column});
}

/// What a word processor or a web page has put into `text` that YAML gives no meaning, as advice.
std::string_view typography_in(std::string_view text) {
  if (text.find("\u00A0") != std::string_view::npos)
    return "this has a no-break space; write a plain one";
  const bool is_quoted = text.starts_with("“") || text.starts_with("‘") || text.starts_with("„");
  return is_quoted ? "YAML does not know curly quotes; write straight quotes" : "";
}

bool has_open_bracket(std::string_view text) {
  return std::ranges::count(text, '(') > std::ranges::count(text, ')');
}

}  // namespace

Yaml Yaml::load(std::shared_ptr<const matcher::SourceFile> file, Diagnostics& diagnostics) {
  Yaml root;
  root.node_ = parse_yaml(file, diagnostics);
  root.file_ = std::move(file);
  root.diagnostics_ = &diagnostics;
  return root;
}

bool Yaml::is_null() const { return node_ && node_->kind == YamlNode::Kind::Null; }
bool Yaml::is_list() const { return node_ && node_->kind == YamlNode::Kind::List; }
bool Yaml::is_map() const { return node_ && node_->kind == YamlNode::Kind::Map; }
bool Yaml::is_quoted() const {
  return node_ && node_->kind == YamlNode::Kind::Text && !node_->is_plain;
}

bool Yaml::has(const std::string& key) const {
  for (std::size_t i = 0; is_map() && i < node_->children.size(); i += 2) {
    if (node_->children[i]->text == key) return true;
  }
  return false;
}

Span Yaml::span() const {
  // The mark of a value that is left out lies at whatever follows.
  if (node_->kind == YamlNode::Kind::Null && key_) return *key_;
  return span_at(file_, *node_, node_->text);
}

std::optional<Span> Yaml::text() const {
  if (!node_) return std::nullopt;
  const bool is_prose = key_ && key_->text() == "why";
  const std::string_view advice = node_->is_plain && !is_prose ? typography_in(node_->text) : "";
  if (node_->has_tag) {
    error("YAML reads '!' as the start of a tag; did you mean 'not'?");
  } else if (!advice.empty()) {
    error(std::string(advice));
  } else if (node_->kind == YamlNode::Kind::Text) {
    return span();
  } else {
    expected("text");
  }
  return std::nullopt;
}

std::optional<Span> Yaml::expression() const {
  if (!is_list() || !node_->is_in_brackets ||
      !std::ranges::all_of(node_->children, &YamlNode::is_plain))
    return text();
  std::vector<std::string> parts;
  for (const auto& item : node_->children) parts.push_back(item->text);
  return span_at(file_, *node_, fmt::format("[{}]", fmt::join(parts, ", ")));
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
  if (const auto value = parse_number<std::int64_t>(node_->text)) return value;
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
  if (!node_) return std::nullopt;
  for (const auto& [word, truth] : kTruths) {
    if (absl::EqualsIgnoreCase(word, node_->text)) return truth;
  }
  expected("true or false");
  return std::nullopt;
}

std::optional<Fidelity> Yaml::fidelity() const {
  const std::optional<std::string> word = string();
  if (!word) return std::nullopt;
  if (const auto level = parse_fidelity(*word)) return level;
  const std::vector<std::string> names(kFidelityNames.begin(), kFidelityNames.end());
  error(fmt::format("expected one of {}{}", fmt::join(names, ", "), did_you_mean(*word, names)));
  return std::nullopt;
}

std::vector<Yaml> Yaml::items() const {
  if (!node_ || node_->kind == YamlNode::Kind::Null) return {};
  if (!is_list()) return {*this};
  std::vector<Yaml> all;
  for (const auto& item : node_->children) all.push_back(child(item, key_));
  return all;
}

std::vector<Span> Yaml::texts() const {
  std::vector<Span> all;
  for (const Yaml& item : items()) {
    std::optional<Span> span = item.text();
    if (!span) continue;
    if (is_list() && node_->is_in_brackets && item.node_->is_plain &&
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
  if (!node_ || node_->kind == YamlNode::Kind::Null) return {};
  if (!is_map()) {
    expected("'key: value' lines");
    return {};
  }
  std::vector<std::pair<Span, Yaml>> all;
  std::set<std::string, std::less<>> seen;
  for (std::size_t i = 0; i < node_->children.size(); i += 2) {
    const std::optional<Span> key = child(node_->children[i], std::nullopt).text();
    if (!key) continue;
    if (seen.emplace(key->text()).second) {
      all.emplace_back(*key, child(node_->children[i + 1], key));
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
  if (!node_) return {};
  Fields given;
  if (node_->kind == YamlNode::Kind::Null || (is_map() && node_->children.empty())) {
    given.map_ = *this;
  } else if (keys.empty()) {
    error(fmt::format("{} takes no options", key_->text()));
  } else {
    given = fields(fmt::format("the options of {}", key_->text()), keys);
  }
  given.what_ = key_->text();
  return given;
}

Yaml Yaml::as_empty_key() const { return child(std::make_shared<YamlNode>(), span()); }

Yaml Yaml::child(std::shared_ptr<const YamlNode> node, std::optional<Span> key) const {
  Yaml yaml = *this;
  yaml.node_ = std::move(node);
  yaml.key_ = std::move(key);
  return yaml;
}

void Yaml::expected(std::string_view what) const {
  if (const std::string_view advice = typography_in(node_->text); !advice.empty())
    return error(std::string(advice));
  // It may be the whole of a file that is no YAML.
  constexpr std::size_t kLongestQuoted = 100;
  std::string found = node_->text.size() > kLongestQuoted ? "found a long text"
                                                          : fmt::format("found '{}'", node_->text);
  if (node_->kind == YamlNode::Kind::Null) found = "nothing follows";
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
