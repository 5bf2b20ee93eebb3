// The built-in functions that find, compare and compute constants of any size.
#pragma once

#include "matcher/builtins/builtins.h"

namespace regraft::matcher::weights {

View fold(Builtin::Arguments arguments, Context& context);
View initializers(Builtin::Arguments arguments, Context& context);
/// It holds one tile of each matrix at a time, and stops at the first difference.
View is_transpose(Builtin::Arguments arguments, Context& context);

}  // namespace regraft::matcher::weights
