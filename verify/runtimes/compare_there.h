// Does the user's runtime make of a new model what the built-in one makes of the original?
#pragma once

#include <optional>
#include <string>

#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/runtimes/user_runtime.h"

namespace regraft::verify {

struct RuntimeComparison {
  Comparison::Runtime record;
  /// For a failure, or where nothing could be run. It names the runtime.
  std::string reason;
  /// A run in which the runtime fails on the new model, and not on the original.
  std::optional<ExpectedRun> regression;

  bool has_passed() const { return reason.empty(); }
};

/// Another runtime has other kernels, so nothing is exact there.
Tolerance tolerance_elsewhere(Fidelity fidelity, const Context& context);

/// What a lossy rule loses is for the built-in runtime to judge. So after one, a model is measured
/// against its own outputs there.
Attempt attempt_there(UserRuntime& runtime, const ir::Model& model, const ExpectedRun& run,
                      const Tolerance& tolerance);

/// Ends at the first regression. The two models have the same inputs and outputs, by their places.
RuntimeComparison compare_there(UserRuntime& runtime, const ir::Model& original,
                                const ir::Model& other, const Tolerance& tolerance);

/// Joins that to what the built-in runtime has found, which is not a difference.
void add_to(Comparison& comparison, const RuntimeComparison& there, const ir::Model& other,
            Context& context);

/// Both of those, unless the models differ already.
void judge_models(Comparison& comparison, UserRuntime& runtime, const ir::Model& original,
                  const ir::Model& other);

}  // namespace regraft::verify
