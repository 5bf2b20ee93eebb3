// Reads a rule file.
#pragma once

#include <memory>
#include <vector>

#include "engine/rule.h"
#include "matcher/builtins.h"
#include "matcher/source.h"

namespace regraft::engine {

struct RuleFile {
  std::shared_ptr<const matcher::SourceFile> source;
  std::vector<std::shared_ptr<const Rule>> rules;
};

/// Reports every mistake. If there are errors, the rules serve only to find more of them.
RuleFile read_rule_file(std::shared_ptr<const matcher::SourceFile> source,
                        const matcher::Builtins& builtins, matcher::Diagnostics& diagnostics);

}  // namespace regraft::engine
