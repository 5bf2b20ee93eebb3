#include "verify/models/tolerance.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

namespace regraft::verify {
namespace {

using ir::DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Relative {
  DType dtype;
  double exact, rounding, lossy;
};
/// Even an exact rule may have the runtime take another kernel, or round where it did not.
constexpr auto kRelative = std::to_array<Relative>({
    {DType::Float64, 1e-12, 1e-7, 1e-2},
    {DType::Float32, 1e-6, 1e-4, 1e-2},
    {DType::Float16, 2e-3, 5e-3, 5e-2},
    {DType::BFloat16, 2e-2, 4e-2, 1e-1},
});

double relative_tolerance(DType dtype, const Tolerance& tolerance) {
  if (tolerance.is_strict) {
    constexpr double kStrict = 1e-5;
    return tolerance.fidelity == Fidelity::Exact ? 0
                                                 : std::max(kStrict, ir::float_spacing(dtype, 1));
  }
  const auto* row = std::ranges::find(kRelative, dtype, &Relative::dtype);
  if (row == kRelative.end()) return 0;
  if (tolerance.fidelity == Fidelity::Exact) return row->exact;
  return tolerance.fidelity == Fidelity::Lossy ? row->lossy : row->rounding;
}

/// A mask's "minus infinity" says nothing of the other values, and must not excuse their errors.
double largest_value(const ir::Elements& elements, DType dtype) {
  const double limit = std::min(1e30, ir::largest_float(dtype) / 2);
  double largest = 0;
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const double magnitude = std::abs(ir::to_double(elements[i]));
    if (magnitude < limit) largest = std::max(largest, magnitude);
  }
  return largest;
}

std::vector<std::int64_t> place_of(std::int64_t index, std::vector<std::int64_t> dims) {
  for (std::int64_t& size : dims | std::views::reverse)
    size = std::exchange(index, index / size) % size;
  return dims;
}

std::string format_number(ir::Number number) {
  const double* real = std::get_if<double>(&number);
  return real ? fmt::format("{:.8g}", *real)
              : std::visit([](auto value) { return fmt::to_string(value); }, number);
}

double distance(ir::Number a, ir::Number b) {
  if (a == b || (std::isnan(ir::to_double(a)) && std::isnan(ir::to_double(b)))) return 0;
  const double error = std::abs(ir::to_double(a) - ir::to_double(b));
  if (std::isnan(error)) return kInfinity;
  return std::holds_alternative<double>(a) ? error : std::max(error, 1.0);
}

}  // namespace

Deviation measure(const ir::Tensor& expected, const ir::Tensor& found, const Tolerance& tolerance) {
  if (expected.dtype != found.dtype || expected.dims != found.dims) {
    return {kInfinity, 0,
            fmt::format("is {}{} instead of {}{}", ir::info(found.dtype).name, found.dims,
                        ir::info(expected.dtype).name, expected.dims)};
  }
  if (!ir::Elements::readable(expected.dtype))
    return ir::identical(expected, found) ? Deviation()
                                          : Deviation{kInfinity, 0, "has other values"};

  const ir::Elements wanted(expected);
  const ir::Elements got(found);
  double atol = 0;
  double rtol = 0;
  if (ir::is_float(expected.dtype) && (tolerance.atol || tolerance.rtol)) {
    atol = tolerance.atol.value_or(0);
    rtol = tolerance.rtol.value_or(0);
  } else if (ir::is_float(expected.dtype)) {
    rtol = std::max({relative_tolerance(expected.dtype, tolerance),
                     relative_tolerance(tolerance.widened_from.value_or(expected.dtype), tolerance),
                     tolerance.least_fraction});
    atol = rtol * std::max(largest_value(wanted, expected.dtype), tolerance.least_scale);
  }
  const bool adds_up = tolerance.atol || tolerance.rtol;
  Deviation worst{.allowed = atol};
  std::optional<std::int64_t> wrong;
  for (std::int64_t i = 0; i < wanted.size(); ++i) {
    const double error = distance(wanted[i], got[i]);
    const double magnitude = std::abs(ir::to_double(wanted[i]));
    const double own = std::isfinite(magnitude) ? rtol * magnitude : 0;
    const double allowed = adds_up ? atol + own : std::max(atol, own);
    const bool is_wrong = error > allowed;
    if (std::pair(is_wrong, error) <= std::pair(wrong.has_value(), worst.error)) continue;
    worst = {error, allowed};
    if (is_wrong) wrong = i;
  }
  if (wrong) {
    worst.fault = fmt::format("is {} instead of {} at {}", format_number(got[*wrong]),
                              format_number(wanted[*wrong]), place_of(*wrong, expected.dims));
  }
  return worst;
}

}  // namespace regraft::verify
