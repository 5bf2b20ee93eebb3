// Reads a rule file.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/edit/rule.h"
#include "engine/load/file_parts.h"
#include "matcher/compile/definitions.h"
#include "matcher/syntax/source.h"

namespace regraft::engine {

struct RuleFile {
  std::vector<std::shared_ptr<const Rule>> rules;
  /// For the files that use this one. They refer to the built-ins and diagnostics that read it.
  std::shared_ptr<const matcher::Definitions> definitions;
};

/// Reports every mistake. If there are errors, the rules serve only to find more of them. Nothing
/// for a target file, which is a mistake unless `may_be_target`.
std::optional<RuleFile> read_rule_file(std::shared_ptr<const matcher::SourceFile> source,
                                       const LoadContext& context, bool may_be_target = false);

}  // namespace regraft::engine
