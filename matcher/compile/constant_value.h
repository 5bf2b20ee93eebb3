// The values that a rule's text alone decides.
#pragma once

#include <optional>

#include "matcher/syntax/syntax.h"

namespace regraft::matcher {

/// The value of a literal, of arithmetic on literals, or of a list of those. Nothing if it is vast.
std::optional<Datum> constant_value(const Expr& expr);

}  // namespace regraft::matcher
