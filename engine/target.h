// A target with everything resolved: the stages that a run goes through. It is immutable, and
// belongs to no model.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/rule.h"
#include "engine/target_file.h"
#include "regraft/error.h"
#include "regraft/options.h"

namespace regraft::engine {

struct Stage {
  std::string name;
  /// In the order in which they are tried: by priority, and then as they were written.
  std::vector<std::shared_ptr<const Rule>> rules;
  std::vector<ConfiguredPass> passes;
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
};

/// `reference` is a built-in target's name, or a file. Throws one `Error` with every mistake in
/// every file.
Target load_target(std::string_view reference, const TargetOptions& options);

}  // namespace regraft::engine
