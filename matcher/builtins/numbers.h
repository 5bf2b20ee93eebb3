// The built-in functions of one number. Each is unknown where Python would raise.
#pragma once

#include "matcher/builtins/builtins.h"

namespace regraft::matcher::numbers {

View absolute(Builtin::Arguments arguments, Context& context);

// These give an integer, and take a symbolic size as it is.
View ceiling(Builtin::Arguments arguments, Context& context);
View floor(Builtin::Arguments arguments, Context& context);
/// A half goes to the even neighbour.
View round(Builtin::Arguments arguments, Context& context);
/// Also reads a string of digits.
View truncate(Builtin::Arguments arguments, Context& context);

View log2(Builtin::Arguments arguments, Context& context);
View square_root(Builtin::Arguments arguments, Context& context);

}  // namespace regraft::matcher::numbers
