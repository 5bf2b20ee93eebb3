// How far one tensor may lie from another.
#pragma once

#include <optional>
#include <string>

#include "graph/ir/tensor.h"
#include "regraft/options.h"

namespace regraft::verify {

struct Tolerance {
  Fidelity fidelity = Fidelity::Rounding;
  /// If either is given, they decide alone.
  std::optional<double> atol, rtol;
  /// Errors count against the largest expected value, or against this if it is more.
  double least_scale = 0;
  /// For the few, small numbers of a rule's example: exact is exact, and rounding is less.
  bool is_strict = false;
  /// The fraction of that value which is allowed at any fidelity.
  double least_fraction = 0;
  /// Results may have been widened from this type, and are then no more exact than it is.
  std::optional<ir::DType> widened_from;
};

struct Deviation {
  double error = 0;    ///< The largest of those beyond the tolerance, or else of all.
  double allowed = 0;  ///< At that element.
  /// `is 3 instead of 2 at [0, 1]`; empty if all is within the tolerance.
  std::string fault;
};

/// Only finite floats have a tolerance. All else must be the same, and NaN is the same as NaN.
Deviation measure(const ir::Tensor& expected, const ir::Tensor& found, const Tolerance& tolerance);

}  // namespace regraft::verify
