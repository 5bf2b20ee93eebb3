// A program's own passes and guards, as the engine takes them.
#pragma once

#include "engine/load/target.h"
#include "regraft/extend.h"

namespace regraft {

/// Throws `Error` for one that files could not name, or that has no function.
engine::Additions additions_of(const Extensions& extensions);

}  // namespace regraft
