#include "engine/pass.h"

namespace regraft::engine {

std::span<const Pass> all_passes() {
  static const std::vector<Pass> kPasses{prune_pass()};
  return kPasses;
}

}  // namespace regraft::engine
