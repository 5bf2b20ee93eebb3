#include "verify/rules/errors.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "verify/models/tolerance.h"

namespace regraft::verify {
namespace {

double allowed_fraction(ir::DType dtype, const Allowance& allowance) {
  struct Fractions {
    double exact, rounding, lossy;
  };
  // Even an exact rule may have the runtime take another kernel, or round where it did not.
  Fractions fractions{0, 0, 1e-2};
  if (dtype == ir::DType::Float64) fractions = {1e-12, 1e-7, 1e-2};
  if (dtype == ir::DType::Float32) fractions = {1e-6, 1e-4, 1e-2};
  if (dtype == ir::DType::Float16) fractions = {2e-3, 2e-2, 5e-2};
  if (dtype == ir::DType::BFloat16) fractions = {2e-2, 4e-2, 1e-1};
  if (allowance.fidelity == Fidelity::Exact) return fractions.exact;
  const double rounding = std::min(fractions.rounding * allowance.rounding_factor, fractions.lossy);
  if (allowance.fidelity != Fidelity::Lossy) return rounding;
  return std::max(rounding, allowance.stated.value_or(fractions.lossy));
}

/// A mask's "minus infinity" says nothing of the other values, and must not excuse their errors.
double largest_magnitude(const ir::Tensor& tensor) {
  if (!ir::Elements::readable(tensor.dtype)) return 0;
  const double limit =
      ir::largest_float(ir::is_float(tensor.dtype) ? tensor.dtype : ir::DType::Float64) / 2;
  const ir::Elements elements(tensor);
  double largest = 0;
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const double magnitude = std::abs(ir::to_double(elements[i]));
    if (magnitude < limit) largest = std::max(largest, magnitude);
  }
  return largest;
}

/// As a fraction of `scale`, or of the expected number if that is larger.
double relative_error(ir::Number expected, ir::Number found, double scale) {
  const double wanted = ir::to_double(expected);
  const double got = ir::to_double(found);
  if (expected == found || (std::isnan(wanted) && std::isnan(got))) return 0;
  // Two large integers may be the same as doubles.
  const double error =
      std::max(std::abs(wanted - got), std::holds_alternative<double>(found) ? 0. : 1.);
  const double relative = error / std::max(scale, std::abs(wanted));
  return std::isnan(relative) ? std::numeric_limits<double>::infinity() : relative;
}

}  // namespace

Errors find_errors(std::span<const Draw> draws, std::size_t output, const Allowance& allowance) {
  const auto is_same = [&](const Draw& draw) {
    return ir::identical(*draw.expected[output], *draw.found[output]);
  };
  Errors errors;
  if (std::ranges::all_of(draws, is_same)) return errors;

  double scale = allowance.fidelity == Fidelity::Exact ? allowance.least_exact_scale : 1;
  double element_count = 0;
  for (const Draw& draw : draws) {
    scale = std::max(scale, largest_magnitude(*draw.expected[output]));
    element_count += static_cast<double>(draw.expected[output]->size());
  }
  for (const Draw& draw : draws) {
    const ir::Tensor& expected = *draw.expected[output];
    const ir::Tensor& found = *draw.found[output];
    if (is_same(draw)) continue;
    const bool has_other_shape = expected.dtype != found.dtype || expected.dims != found.dims;
    if (has_other_shape || !ir::Elements::readable(expected.dtype)) {
      return {draws.size(), 1, std::numeric_limits<double>::infinity(),
              measure(expected, found, {}).fault, has_other_shape};
    }
    const double allowed = allowed_fraction(expected.dtype, allowance);
    const ir::Elements wanted(expected);
    const ir::Elements got(found);
    double wrong_count = 0;
    double largest = 0;
    for (std::int64_t i = 0; i < wanted.size(); ++i) {
      const double error = relative_error(wanted[i], got[i], scale);
      wrong_count += error > allowed ? 1 : 0;
      largest = std::max(largest, error);
    }
    if (wrong_count == 0) continue;
    ++errors.wrong_draws;
    errors.wrong_share += wrong_count / element_count;
    if (largest <= errors.largest) continue;
    errors.largest = largest;
    errors.fault =
        measure(expected, found, {.atol = allowed * scale / 2, .rtol = allowed / 2}).fault;
  }
  return errors;
}

}  // namespace regraft::verify
