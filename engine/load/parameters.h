// The parameters that a target's files declare, and the values that they are given.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/yaml/yaml.h"
#include "matcher/syntax/datum.h"

namespace regraft::engine {

struct Parameter {
  std::string type;
  std::vector<std::string> choices;  ///< Of a string; empty if any will do.
  std::string why;
  Span name;
  std::string default_text;

  /// The value in force, as `--set` would give it.
  std::string text;
  /// The same path if that names a JSON file, from the current folder; otherwise empty.
  std::filesystem::path file;
  matcher::Datum value;
};

/// One name is one parameter, in whichever files it is declared.
class Parameters {
 public:
  explicit Parameters(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // The first value that a name is given counts. All come before the first declaration.
  void set_by_flag(const std::string& name, std::string value);
  /// A target file's `set`.
  void set(const Yaml& entries);

  /// Reads an entry of `parameters`, and returns the value in force.
  matcher::Datum declare(const Span& name, const Yaml& yaml);
  matcher::Datum declare(Parameter parameter);
  const Parameter& declared(std::string_view name) const { return declared_.at(std::string(name)); }
  /// For an entry of `set`; nothing, after an error, if there is no such parameter or value.
  std::optional<matcher::Datum> read(const Span& name, const Yaml& value) const;

  /// Reports the values that no parameter has taken, and returns the parameters by name.
  std::map<std::string, Parameter> finish() &&;

 private:
  /// Gives it the value in force, or after an error its default.
  void settle(Parameter& parameter);
  std::string no_parameter(std::string_view name) const;

  Diagnostics& diagnostics_;
  std::map<std::string, std::string> flags_;
  std::vector<std::pair<Span, Yaml>> settings_;
  std::map<std::string, Parameter> declared_;
};

}  // namespace regraft::engine
