// Reads what rule files and target files have in common.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/edit/rule.h"
#include "engine/load/declarations.h"
#include "engine/load/parameters.h"
#include "engine/yaml/yaml.h"
#include "matcher/builtins/builtins.h"
#include "matcher/compile/definitions.h"

namespace regraft::engine {

/// What a file is read among.
struct LoadContext {
  const matcher::Builtins& builtins;
  Parameters& parameters;
  Declarations& declarations;
  Diagnostics& diagnostics;
  /// The definitions of the file that an item of `use` names. Null, after an error, if it has none.
  std::function<std::shared_ptr<const matcher::Definitions>(const Span& reference)>
      find_definitions;
  bool is_builtin = false;
  /// The build has checked the file and compiled its rules, so only its definitions are wanted.
  bool is_precompiled = false;
};

/// `use`, `parameters`, `declare`, `ops`, `patterns` and `functions`. Null, after an error, if a
/// used file is missing: without its names, all else would be a mistake.
std::shared_ptr<matcher::Definitions> read_definitions(const Yaml::Fields& file,
                                                       const LoadContext& context);

/// `match` and `let`, with these guards.
std::optional<matcher::PatternText> read_pattern(const Yaml::Fields& fields,
                                                 std::vector<Span> where);

/// `13`, `>=13`, `>=11, <18`.
OpsetRange read_opset_range(const Yaml& yaml);

}  // namespace regraft::engine
