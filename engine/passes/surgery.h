// What the passes that change a model on request have in common.
#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/edit/ports.h"
#include "engine/passes/error_list.h"
#include "engine/passes/named_tensors.h"
#include "engine/passes/pass.h"
#include "matcher/syntax/datum.h"

namespace regraft::engine {

/// Applies an edit that has been checked, or that nothing could refuse.
void apply_checked(Editor& editor, const Author& author, const ir::Graph& graph,
                   Editor::Build build);
/// Removes what no output depends on, in the author's name.
void prune_as(Editor& editor, const Author& author);
/// For the summary: "Input 'x' is now int32[batch]."
void note_declaration(Editor& editor, std::string_view role, const ir::Declaration& declaration);
/// Gives each input, output and `value_info` of the edit's graph what `change` makes of its
/// declaration.
void redeclare_all(InterfaceEdit& edit,
                   absl::FunctionRef<std::string(const ir::Value&, std::string_view)> change);

/// The shape that `--shape` writes, with each `kAnySize` unknown.
ir::Shape partial_shape(std::span<const std::int64_t> sizes);

const ir::Node& add_cast(Edit& edit, const ir::Value& value, ir::DType to);
/// Replaces `old` by `result`, cast back if its type is another. The name goes to `result`, which
/// will stay when readers come to read past the Cast.
void replace_through_cast(Edit& edit, const ir::Value& old, const ir::Value& result);

/// An integer, a float, text, or a list of one of these. What is in quotes is text.
matcher::Datum read_datum(const Yaml& yaml);

}  // namespace regraft::engine
