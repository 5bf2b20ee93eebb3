// Reads a rule file.
#pragma once

#include <memory>
#include <vector>

#include "engine/rule.h"
#include "matcher/builtins.h"
#include "matcher/source.h"

namespace regraft::engine {

/// Reports every mistake. If there are errors, the rules serve only to find more of them. Nothing
/// for a target file, which is a mistake unless `may_be_target`.
std::optional<std::vector<std::shared_ptr<const Rule>>> read_rule_file(
    std::shared_ptr<const matcher::SourceFile> source, const matcher::Builtins& builtins,
    matcher::Diagnostics& diagnostics, bool may_be_target = false);

}  // namespace regraft::engine
