#include "verify/models/replay.h"

#include <numeric>

#include "engine/driver/driver.h"
#include "graph/io/load.h"

namespace regraft::verify {

Replay::Snapshot Replay::after(std::size_t step) const {
  Snapshot snapshot{ir::reload_model(result)};
  if (step > 0) snapshot.log = repeat(snapshot.model, step, nullptr);
  return snapshot;
}

engine::FiringLog Replay::repeat(ir::Model& model, std::size_t steps,
                                 engine::Listener* listener) const {
  RewriteOptions shortened = options;
  shortened.stop_after = steps;
  shortened.detailed_audit = false;
  shortened.on_wait = on_wait;
  if (on_wait) shortened.on_progress = [&](auto... /*progress*/) { on_wait(); };
  return engine::run_target(model, target, shortened, listener).firing_log();
}

std::size_t first_failing_step(std::size_t works, std::size_t fails,
                               absl::FunctionRef<bool(std::size_t step)> fails_after) {
  while (fails - works > 1) {
    const std::size_t middle = std::midpoint(works, fails);
    (fails_after(middle) ? fails : works) = middle;
  }
  return fails;
}

}  // namespace regraft::verify
