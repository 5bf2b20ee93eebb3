// Turns a rule's rewrite into an edit.
#pragma once

#include <functional>

#include "engine/edit/edit.h"
#include "engine/edit/end_edit.h"
#include "engine/edit/rule.h"

namespace regraft::engine {

/// `frame` holds a match of `program`, which is one of the rule's. Throws `Refusal`.
void build_rewrite(const Rule& rule, const matcher::Code& program, const matcher::Frame& frame,
                   Edit& edit);
/// The same for a program that `is_at_ends`. `own_inputs` are from its earlier firings.
EndEdit::Changes build_rewrite_at_ends(const Rule& rule, const matcher::Code& program,
                                       const matcher::Frame& frame, const ir::Values& own_inputs,
                                       InterfaceEdit& edit);

/// Gives the values that stand for a new node's outputs.
using Expand = std::function<ir::Values(const ir::Node&)>;

/// The same for the lines of a meaning, which is declared at `place`. It returns their results,
/// replaces nothing, and folds nothing: each draft goes to `expand` instead.
ir::Values build_body(const matcher::Code& body, const matcher::Frame& frame,
                      const matcher::Span& place, Edit& edit, Expand expand);

}  // namespace regraft::engine
