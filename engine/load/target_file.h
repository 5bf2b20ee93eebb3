// Reads a target file, as it is written: what it refers to is not looked up.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/passes/pass.h"
#include "matcher/syntax/source.h"

namespace regraft::engine {

struct TargetFile {
  /// A stage of its own, or the stages of the target in `include`.
  struct Stage {
    std::optional<Span> include;
    std::string name;
    std::vector<Span> rules;
    std::vector<Span> only, except;  ///< Patterns of ids.
    bool is_unsupported_only = false;
    std::vector<ConfiguredPass> passes;
  };

  std::string name;
  std::string why;
  std::string release;
  std::optional<Span> extends;
  std::optional<Fidelity> fidelity;
  std::vector<Span> enable;
  std::vector<Span> disable;
  std::vector<Stage> stages;
  /// For `set`, `expect`, `supports`, `adapters` and the definitions, which are read among other
  /// files.
  Yaml::Fields fields;
};

/// Whether it has a key that no rule file has.
bool is_target_file(const Yaml& file);

struct TargetHeading {
  std::string why, release;
};

/// Reads none of the files that a target names. Nothing if it is no target file.
std::optional<TargetHeading> read_target_heading(std::shared_ptr<const matcher::SourceFile> source);

/// Throws `Error` at once if the target requires a later regraft: its other errors would mislead.
TargetFile read_target_file(std::shared_ptr<const matcher::SourceFile> source,
                            std::span<const Pass> passes, Diagnostics& diagnostics);

}  // namespace regraft::engine
