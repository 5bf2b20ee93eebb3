// How far one tensor may lie from another.
#pragma once

#include <limits>
#include <optional>
#include <string>

#include "graph/execute/runner.h"
#include "graph/values/fact.h"
#include "regraft/options.h"

namespace regraft::verify {

/// The fraction by which the outputs of a model that was converted to or from this type may be off.
constexpr double fraction_for(ir::DType half) { return half == ir::DType::BFloat16 ? 0.1 : 0.02; }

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
  /// A lossy rule's own fraction, in place of the usual one.
  std::optional<double> stated;
  /// Made-up inputs of this kind make rounding errors so many times larger.
  double growth = 1;
  /// `atol` and `rtol` were not meant for this tensor or these inputs, so they only loosen.
  bool only_loosens = false;
  /// Where NaN or infinity is expected, anything will do.
  bool assumes_finite = false;
};

struct Deviation {
  double error = 0;    ///< The largest of those beyond the tolerance, or else of all.
  double allowed = 0;  ///< At that element.
  /// `is 3 instead of 2 at [0, 1]`; empty if all is within the tolerance.
  std::string fault;
  double snr = std::numeric_limits<double>::infinity();  ///< In dB.
  double scale = 0;  ///< The largest expected value, without those of a mask.

  /// Orders by how near the error comes to the tolerance, or how far beyond it.
  bool is_worse_than(const Deviation& other) const;
};

/// Only finite floats have a tolerance. All else must be the same, and NaN is the same as NaN.
Deviation measure(const ir::Tensor& expected, const ir::Tensor& found, const Tolerance& tolerance);
Deviation measure(const analysis::RuntimeValue& expected, const analysis::RuntimeValue& found,
                  const Tolerance& tolerance);

/// Whether a comparison with it could fail by its elements: it has one that is not NaN.
bool is_informative(const analysis::RuntimeValue& value);
/// Whether no inputs could give such a value more to show: it is a constant, or always empty.
bool is_blank_by_design(const analysis::Fact& fact);

}  // namespace regraft::verify
