// The operators of the rule language, in three-valued logic.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "graph/ops/comparison.h"
#include "graph/sizes/dims.h"
#include "matcher/builtins/view.h"
#include "matcher/syntax/syntax.h"

namespace regraft::matcher {

using analysis::at_least_one;
using analysis::both;
using analysis::equal;
using analysis::negate;

/// As for the data that the views stand for.
Truth equal(View a, View b, analysis::Facts& facts);
/// Unlike `equal`, it finds constants of any size equal if their bits are.
Truth compare(Operator op, View a, View b, analysis::Facts& facts);

/// On numbers, symbols, lists and strings. Unknown on overflow, and for operands that do not fit.
View arithmetic(Operator op, View a, View b, analysis::Dims& dims, Arena& arena);

// As in Python, but unknown where that would raise.
View item_at(View list, View index);
View value_at_key(const Datum::Map& map, View key, Arena& arena);
View slice_of(View list, View start, View stop, View step, Arena& arena);
/// An item for each name of `a, b = list`. The name at `star`, if any, takes a list of the others.
View unpacked(View list, std::size_t names, std::optional<std::size_t> star, Arena& arena);

/// The op that an operator stands for between tensors; empty if there is none.
std::string tensor_op(Operator op);

}  // namespace regraft::matcher
