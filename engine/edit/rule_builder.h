// Turns a rule's rewrite into an edit.
#pragma once

#include "engine/edit/edit.h"
#include "engine/edit/rule.h"

namespace regraft::engine {

/// `frame` holds a match of `program`, which is one of the rule's. Throws `Refusal`.
void build_rewrite(const Rule& rule, const matcher::Code& program, const matcher::Frame& frame,
                   Edit& edit);

}  // namespace regraft::engine
