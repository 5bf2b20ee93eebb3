// The nodes of one step as a model of their own.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/execute/runner.h"
#include "verify/regions/schedule.h"

namespace regraft::verify {

/// What each slot holds; nothing where it is yet to be computed, or could not be.
using SlotValues = std::vector<std::optional<analysis::RuntimeValue>>;

/// It takes constants as inputs too, and declares no shapes. So the layers of a network, and all
/// sizes, give the same bytes, and share one session.
struct Fragment {
  std::string bytes;
  analysis::Session::Inputs inputs;  ///< Its outputs are the step's `writes`.
};

/// `values` has all that the step reads. In a function, `call` has the caller's attributes.
Fragment fragment_of(const Step& step, const Trace& trace, const SlotValues& values,
                     std::span<const ir::Attribute> call, bool without_thresholds);

/// Each with the caller's value in place of its reference, or left out if the caller has none.
std::vector<ir::Attribute> resolved(std::span<const ir::Attribute> attributes,
                                    std::span<const ir::Attribute> call);

}  // namespace regraft::verify
