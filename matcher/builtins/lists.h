// The built-in functions of lists and maps.
#pragma once

#include "matcher/builtins/builtins.h"

namespace regraft::matcher::lists {

// Of a list or a map, and of a map.
View length(Builtin::Arguments arguments, Context& context);
View keys(Builtin::Arguments arguments, Context& context);

// Of one list.
View all(Builtin::Arguments arguments, Context& context);
View any(Builtin::Arguments arguments, Context& context);
View sum(Builtin::Arguments arguments, Context& context);
View product(Builtin::Arguments arguments, Context& context);
View cumsum(Builtin::Arguments arguments, Context& context);
View reversed(Builtin::Arguments arguments, Context& context);
View sorted(Builtin::Arguments arguments, Context& context);
View enumerate(Builtin::Arguments arguments, Context& context);

// Of one list, or of several numbers.
View largest(Builtin::Arguments arguments, Context& context);
View smallest(Builtin::Arguments arguments, Context& context);

View range(Builtin::Arguments arguments, Context& context);
View zip(Builtin::Arguments arguments, Context& context);
View index(Builtin::Arguments arguments, Context& context);

}  // namespace regraft::matcher::lists
