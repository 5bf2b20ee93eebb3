// The guards that can run as soon as their names are bound, before the rest of the pattern fits.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "matcher/compile/program.h"
#include "matcher/lower/code.h"

namespace regraft::matcher {

/// A `code::Position`, while its image is written.
struct Position {
  Ref<code::Position> ref;
  Key identity = 0;
  bool may_be_absent = false;
};

/// Where the names are that a pattern may have bound so far; nothing if only the matcher can tell.
using Whereabouts = absl::flat_hash_map<Slot, std::optional<Position>>;

struct EarlyGuard {
  Key identity;  ///< Of the expression, with positions in place of its names.
  std::vector<code::Question::Binding> bindings;
};

/// Nothing if it reads a name that has no position, or may take long: then the rest of the pattern,
/// or an earlier guard, may be all that keeps it off every weight of the model.
std::optional<EarlyGuard> as_early_guard(const Expr& guard, const Whereabouts& names);

}  // namespace regraft::matcher
