// Looks for inputs that a model runs on, and that reach all its parts.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>

#include "verify/inputs/feeder.h"

namespace regraft::verify {

enum class Need : std::uint8_t { Required, Wanted, Optional };

/// The model, as the search sees it.
struct Attempts {
  /// Runs it, and keeps the run. False if it fails, or gives nothing but NaN.
  absl::FunctionRef<bool(const Feeding&)> run;
  /// Whether the budget allows for a run that is not required.
  absl::FunctionRef<bool(Need)> may_go_on;
  /// Whether even its quickest run so far took much of the budget.
  absl::FunctionRef<bool()> is_slow;
  /// In bytes. Sizes at which a tensor would be larger are tried only if nothing else runs.
  double largest_tensor;
};

/// Required are a small run and one of realistic size, for each sample and each value of the inputs
/// that Ifs read. Then come other sizes and corner cases, those first that find the most.
/// Returns a feeder on whose inputs the model never runs, or null.
const Feeder* search_inputs(std::span<const Feeder> feeders, const Attempts& attempts);

}  // namespace regraft::verify
