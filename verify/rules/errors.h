// How far a rule's results lie from the original's, over several draws of the inputs.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/execute/runner.h"
#include "regraft/options.h"

namespace regraft::verify {

/// One run of both graphs.
struct Draw {
  analysis::Session::Feeds feeds;
  std::vector<ir::TensorRef> expected, found;
};

/// The error that a rule is allowed. It is a fraction of the largest magnitude that the output has
/// in any draw, so that a lone element which is small by chance does not count against the rule.
struct Allowance {
  Fidelity fidelity = Fidelity::Exact;
  std::optional<double> stated;  ///< A lossy rule's `tolerance`.
  double rounding_factor = 1;    ///< For inputs that cost any graph some digits.
  /// What that magnitude counts as, at least. It is 1 for a rule that is not exact.
  double least_exact_scale = 0;
};

/// Of one output.
struct Errors {
  std::size_t wrong_draws = 0;
  double wrong_share = 0;  ///< Of all elements.
  double largest = 0;      ///< Of those beyond the allowance, as such a fraction.
  /// `is 3 instead of 2 at [0, 1]`; empty if no draw is wrong.
  std::string fault;
  bool has_other_shape = false;
};

Errors find_errors(std::span<const Draw> draws, std::size_t output, const Allowance& allowance);

}  // namespace regraft::verify
