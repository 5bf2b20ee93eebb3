// The ends of a model, which are its inputs and outputs, as rules find and change them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "graph/ir/model.h"
#include "matcher/builtins/builtins.h"

namespace regraft::matcher {

enum class End : std::uint32_t { Input, Output };

/// As rules write it: `input` or `output`.
std::string_view to_string(End end);
std::optional<End> end_named(std::string_view name);

/// In their order. Inputs that have a default are left out, as a runtime leaves them out.
ir::Values ends_of(End end, const ir::Model& model);
/// `which` is a name, or a position in `ends_of`. Null if there is no such end.
const ir::Value* find_end(End end, View which, const ir::Model& model);
/// Says that, and what there is.
std::string no_such_end(End end, View which, const ir::Model& model);

// The built-ins.

/// `input(which)` and `output(which)`.
template <End Which>
View one_end(std::span<const View> arguments, Context& context);
/// `inputs()` and `outputs()`.
template <End Which>
View all_ends(std::span<const View> arguments, Context& context);
View new_input(std::span<const View> arguments, Context& context);
View new_output(std::span<const View> arguments, Context& context);

}  // namespace regraft::matcher
