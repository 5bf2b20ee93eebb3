// Strict reading of YAML: nothing is ignored or guessed, and every mistake has its place.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "matcher/syntax/source.h"
#include "regraft/options.h"

namespace regraft::engine {

using matcher::Diagnostics;
using matcher::Span;

struct YamlNode;

/// A node of a file, or the absence of one. Asking a node for what it is not reports an error, and
/// asking an absent one reports nothing; either way the answer is empty.
class Yaml {
 public:
  class Fields;

  Yaml() = default;
  /// Absent, after an error, unless the file is one YAML document.
  static Yaml load(std::shared_ptr<const matcher::SourceFile> file, Diagnostics& diagnostics);

  explicit operator bool() const { return node_ != nullptr; }
  bool is_null() const;
  bool is_list() const;
  bool is_map() const;
  bool is_quoted() const;
  bool has(const std::string& key) const;
  /// A scalar's text, or the place where something else starts.
  Span span() const;
  Diagnostics& diagnostics() const { return *diagnostics_; }
  void error(std::string message) const { diagnostics_->error(span(), std::move(message)); }

  std::optional<Span> text() const;
  /// Also takes a list in brackets, such as `[n, -1]`, and undoes YAML's splitting of it.
  std::optional<Span> expression() const;
  std::optional<std::string> string() const;
  /// Letters, digits, `-`, `_` and `.`, so that it is easy to write in a flag.
  std::optional<std::string> id() const;
  std::optional<std::int64_t> integer() const;
  /// An integer that is not negative.
  std::optional<std::int64_t> count() const;
  std::optional<bool> boolean() const;
  std::optional<Fidelity> fidelity() const;

  /// Anything but a list counts as a list of one.
  std::vector<Yaml> items() const;
  std::vector<Span> texts() const;
  std::vector<std::pair<Span, Yaml>> entries() const;
  /// A map that may have these keys. `what` is for messages: "a rule".
  Fields fields(std::string_view what, const std::vector<std::string>& keys) const;
  /// The same for a pass, whose options may be left out.
  Fields options(const std::vector<std::string>& keys) const;
  /// For the text `prune`, what `prune:` would have as its value.
  Yaml as_empty_key() const;

 private:
  Yaml child(std::shared_ptr<const YamlNode> node, std::optional<Span> key) const;
  void expected(std::string_view what) const;

  std::shared_ptr<const YamlNode> node_;
  std::shared_ptr<const matcher::SourceFile> file_;
  Diagnostics* diagnostics_ = nullptr;
  std::optional<Span> key_;
};

class Yaml::Fields {
 public:
  Yaml operator[](std::string_view key) const;
  /// Reports it if it is missing, unless a misspelling of it has been reported.
  Yaml required(std::string_view key) const;

 private:
  friend class Yaml;
  Yaml map_;
  std::string what_;
  std::map<std::string, Yaml, std::less<>> values_;
  std::vector<std::string> unknown_;
};

/// `file:line`
std::string source_of(const Span& span);

/// Checks the `version` of a rule or target file. False if the rest cannot be read.
bool check_format_version(const Yaml& file);

}  // namespace regraft::engine
