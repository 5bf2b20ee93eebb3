#include "graph/support/release.h"

namespace regraft {

std::string_view own_release() { return REGRAFT_VERSION; }

}  // namespace regraft
