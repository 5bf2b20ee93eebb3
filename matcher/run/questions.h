// Answers the questions of a decision tree.
#pragma once

#include <optional>

#include "matcher/run/machine.h"

namespace regraft::matcher {

/// Nothing if finding the answer would take long. The matcher then has to decide.
std::optional<Key> ask(const Code& code, const code::Question& question, const ir::Node& root,
                       Machine& machine);

}  // namespace regraft::matcher
