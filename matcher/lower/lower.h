// From a program's tree to its code.
#pragma once

#include "matcher/compile/program.h"
#include "matcher/lower/code.h"

namespace regraft::matcher {

Code lower(Program program);

}  // namespace regraft::matcher
