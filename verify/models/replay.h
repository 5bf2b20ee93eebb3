// Repeats a rewrite, as far as any step.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <functional>

#include "engine/audit/audit.h"
#include "engine/load/target.h"
#include "graph/ir/model.h"

namespace regraft::verify {

/// A run that has ended. `result` is what `target` made of the file at its `source`.
struct Replay {
  struct Snapshot {
    ir::Model model;
    engine::FiringLog log;  ///< Its latest firing is that of the step.
  };

  /// Step 0 gives the model as it was loaded.
  Snapshot after(std::size_t step) const;
  /// The same, on a model from `after(0)`.
  engine::FiringLog repeat(ir::Model& model, std::size_t steps, engine::Listener* listener) const;

  const ir::Model& result;
  const engine::Target& target;
  const RewriteOptions& options;
  const engine::Audit& audit;
  std::function<void()> on_wait{};  ///< Lets the caller interrupt.
};

/// By bisection, a step after which the model fails and before which it does not. It works after
/// the step `works`, and fails after `fails`.
std::size_t first_failing_step(std::size_t works, std::size_t fails,
                               absl::FunctionRef<bool(std::size_t step)> fails_after);

}  // namespace regraft::verify
