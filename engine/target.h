// A target with everything resolved: the stages that a run goes through. It is immutable, and
// belongs to no model.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/parameters.h"
#include "engine/rule.h"
#include "engine/supports.h"
#include "engine/target_file.h"
#include "matcher/definitions.h"
#include "regraft/error.h"
#include "regraft/options.h"

namespace regraft::engine {

struct Stage {
  std::string name;
  /// In the order in which they are tried: by priority, and then as they were written.
  std::vector<std::shared_ptr<const Rule>> rules;
  std::vector<ConfiguredPass> passes;

  bool has(const Rule& rule) const {
    return std::ranges::any_of(rules, [&](const auto& each) { return each.get() == &rule; });
  }
};

struct Target {
  std::string name;
  std::string why;
  std::vector<Stage> stages;  ///< Only what is switched on.
  /// Every rule that the stages name, switched on or not.
  std::vector<std::shared_ptr<const Rule>> rules;
  std::vector<std::shared_ptr<const matcher::SourceFile>> rule_files;
  /// The rule and target files that were read from disk.
  std::vector<std::filesystem::path> files;
  std::vector<Diagnostic> warnings;
  Fidelity limit = Fidelity::Rounding;
  std::shared_ptr<const Supports> supports;  ///< Null if it does not say what it runs.
  std::map<std::string, Parameter> parameters;
  /// What it was loaded from, so that it can be loaded otherwise.
  std::string reference;
  TargetOptions options;
};

/// The tests check our own files, so a run can trust them, and do without their examples.
enum class BuiltinRules : std::uint8_t { Checked, Trusted };

/// `reference` is a built-in target's name, or a file. Throws one `Error` with every mistake in
/// every file.
Target load_target(std::string_view reference, const TargetOptions& options,
                   BuiltinRules treatment = BuiltinRules::Checked);

struct LoadedPattern {
  matcher::Program program;
  std::vector<Diagnostic> warnings;
};

/// Compiles a pattern that is in no file, as if it were in one whose `use` is `used`. Throws as
/// `load_target` does.
LoadedPattern load_pattern(matcher::PatternText text, const std::vector<Span>& used);

}  // namespace regraft::engine
