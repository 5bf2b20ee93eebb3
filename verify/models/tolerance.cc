#include "verify/models/tolerance.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <ranges>
#include <tuple>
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
  if (tolerance.fidelity == Fidelity::Lossy)
    return std::max(tolerance.stated.value_or(row->lossy), row->exact);
  const double plain = tolerance.fidelity == Fidelity::Exact ? row->exact : row->rounding;
  return std::min(plain * tolerance.growth, row->lossy);
}

/// The elements of a tensor of floats. Activations are large, and nearly always float32.
class Reals {
 public:
  explicit Reals(const ir::Tensor& tensor) : size_(tensor.size()) {
    if (tensor.dtype == DType::Float32) {
      singles_ = tensor.raw().read();
    } else {
      others_.emplace(tensor);
    }
  }

  std::int64_t size() const { return size_; }
  double operator[](std::int64_t index) const {
    if (others_) return std::get<double>((*others_)[index]);
    float single = 0;
    std::memcpy(&single, singles_.data() + (index * sizeof(single)), sizeof(single));
    return single;
  }

 private:
  std::int64_t size_;
  std::string singles_;
  std::optional<ir::Elements> others_;
};

/// The largest magnitude that is not a mask's. A mask's "minus infinity" says nothing of the other
/// values, and must not excuse their errors. It is large, and stands apart: its values are within a
/// few powers of two of each other, and many powers above all the rest.
double scale_of(const Reals& reals) {
  constexpr int kPowers = 1024, kWidestMask = 3, kNarrowestGap = 6;
  // By power of two. All magnitudes below 2 count as the first.
  std::array<double, kPowers> largest{};
  double least = kInfinity;
  for (std::int64_t i = 0; i < reals.size(); ++i) {
    const double magnitude = std::abs(reals[i]);
    if (!(magnitude < kInfinity)) continue;
    double& entry = largest[magnitude < 2 ? 0 : std::ilogb(magnitude)];
    entry = magnitude > entry ? magnitude : entry;
    least = magnitude < least ? magnitude : least;
  }
  const auto highest_below = [&](int power) {
    for (--power; power > 0; --power) {
      if (largest[power] != 0) return power;
    }
    return 0;
  };
  int top = highest_below(kPowers);
  double floor = 0;
  while (top > kWidestMask) {
    const int rest = highest_below(top - kWidestMask + 1);
    if (top - kWidestMask + 1 - rest < kNarrowestGap || least > largest[rest]) break;
    top = rest;
    floor = 1;
  }
  return std::max(largest[top], floor);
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

std::string fault_at(std::int64_t index, const ir::Tensor& expected, const ir::Tensor& found) {
  return fmt::format("is {} instead of {} at {}", format_number(ir::Elements(found)[index]),
                     format_number(ir::Elements(expected)[index]), place_of(index, expected.dims));
}

double decibels(double signal, double noise) {
  return noise == 0 ? kInfinity : 10 * std::log10(signal / noise);
}

Deviation measure_integers(const ir::Tensor& expected, const ir::Tensor& found,
                           const Tolerance& tolerance) {
  const ir::Elements wanted(expected), got(found);
  Deviation worst;
  std::int64_t place = 0;
  double signal = 0, noise = 0;
  for (std::int64_t i = 0; i < wanted.size(); ++i) {
    const double value = ir::to_double(wanted[i]);
    signal += value * value;
    if (wanted[i] == got[i]) continue;
    const double error = std::max(std::abs(value - ir::to_double(got[i])), 1.0);
    noise += error * error;
    if (error > worst.error) std::tie(worst.error, place) = std::pair(error, i);
  }
  // A quantizer turns the least error into a whole step.
  if (tolerance.stated && ir::is_integer(expected.dtype) && ir::info(expected.dtype).bits <= 8) {
    const auto highest = static_cast<double>(ir::integer_range(expected.dtype).highest);
    worst.allowed = std::ceil(*tolerance.stated * highest);
  }
  if (worst.error > worst.allowed) worst.fault = fault_at(place, expected, found);
  worst.snr = decibels(signal, noise);
  return worst;
}

/// What a tolerance comes to for the elements of one tensor.
class Allowance {
 public:
  Allowance(const Tolerance& tolerance, DType dtype, double scale)
      : tolerance_(tolerance),
        scale_(std::max(scale, tolerance.least_scale)),
        fraction_(std::max({relative_tolerance(dtype, tolerance),
                            relative_tolerance(tolerance.widened_from.value_or(dtype), tolerance),
                            tolerance.least_fraction})),
        atol_(tolerance.atol.value_or(0)),
        rtol_(tolerance.rtol.value_or(0)),
        is_given_((tolerance.atol || tolerance.rtol) && !tolerance.only_loosens),
        // On a CPU it is a matter of chance where float16 overflows.
        assumes_finite_(
            tolerance.assumes_finite ||
            (tolerance.growth > 1 && tolerance.widened_from.value_or(dtype) == DType::Float16)) {}

  double at(double magnitude) const {
    if (is_given_) return atol_ + (rtol_ * magnitude);
    const double larger = magnitude > scale_ ? magnitude : scale_;
    const double own = fraction_ * larger, given = (atol_ * tolerance_.growth) + (rtol_ * larger);
    return own > given ? own : given;
  }

  /// For elements that are not the same.
  double error(double wanted, double got) const {
    // A narrower type has another "minus infinity".
    constexpr double kMasked = -1e4;
    if (tolerance_.fidelity == Fidelity::Lossy && wanted <= kMasked && got <= kMasked &&
        -wanted > scale_ && std::isfinite(wanted))
      return 0;
    if (std::isfinite(wanted) && std::isfinite(got)) return std::abs(wanted - got);
    const bool is_excused = assumes_finite_ && !std::isfinite(wanted);
    return is_excused || (std::isnan(wanted) && std::isnan(got)) ? 0 : kInfinity;
  }

 private:
  const Tolerance& tolerance_;
  double scale_, fraction_, atol_, rtol_;
  bool is_given_, assumes_finite_;
};

Deviation measure_floats(const ir::Tensor& expected, const ir::Tensor& found,
                         const Tolerance& tolerance) {
  const Reals wanted(expected);
  Deviation worst{.scale = scale_of(wanted)};
  const Allowance allowance(tolerance, expected.dtype, worst.scale);
  worst.allowed = allowance.at(0);
  if (ir::identical(expected, found)) return worst;

  const Reals got(found);
  std::int64_t wrong = -1;
  double signal = 0, noise = 0;
  for (std::int64_t i = 0; i < wanted.size(); ++i) {
    const double value = wanted[i], magnitude = std::abs(value);
    const bool is_signal = magnitude <= worst.scale;
    if (is_signal) signal += value * value;
    if (value == got[i]) continue;
    const double error = allowance.error(value, got[i]);
    const double allowed = allowance.at(std::isfinite(magnitude) ? magnitude : 0);
    const bool is_wrong = error > allowed;
    if (is_signal || is_wrong) noise += error * error;
    if (is_wrong == (wrong >= 0) ? error <= worst.error : !is_wrong) continue;
    if (!is_wrong && !is_signal) continue;
    std::tie(worst.error, worst.allowed) = std::pair(error, allowed);
    if (is_wrong) wrong = i;
  }
  if (wrong >= 0) worst.fault = fault_at(wrong, expected, found);
  worst.snr = decibels(signal, noise);
  return worst;
}

std::string describe(const analysis::RuntimeValue& value) {
  switch (value.kind) {
    using enum analysis::RuntimeValue::Kind;
    case None: return "absent";
    case Sequence: return fmt::format("a sequence of {}", value.items.size());
    case Map: return "a map";
    default: return "a tensor";
  }
}

}  // namespace

bool Deviation::is_worse_than(const Deviation& other) const {
  const auto rank = [](const Deviation& each) {
    return std::tuple(!each.fault.empty(), each.error == 0 ? 0 : each.error / each.allowed,
                      each.error);
  };
  return rank(*this) > rank(other);
}

Deviation measure(const ir::Tensor& expected, const ir::Tensor& found, const Tolerance& tolerance) {
  if (expected.dtype != found.dtype || expected.dims != found.dims) {
    return {kInfinity, 0,
            fmt::format("is {}{} instead of {}{}", ir::info(found.dtype).name, found.dims,
                        ir::info(expected.dtype).name, expected.dims),
            -kInfinity};
  }
  if (ir::is_float(expected.dtype)) return measure_floats(expected, found, tolerance);
  if (ir::identical(expected, found)) return {};
  if (ir::Elements::readable(expected.dtype)) return measure_integers(expected, found, tolerance);
  return {kInfinity, 0, "has other values", -kInfinity};
}

Deviation measure(const analysis::RuntimeValue& expected, const analysis::RuntimeValue& found,
                  const Tolerance& tolerance) {
  if (expected.kind != found.kind || expected.items.size() != found.items.size())
    return {kInfinity, 0, fmt::format("is {} instead of {}", describe(found), describe(expected)),
            -kInfinity};
  if (expected.tensor) return measure(*expected.tensor, *found.tensor, tolerance);
  Deviation worst;
  for (std::size_t i = 0; i < expected.items.size(); ++i) {
    Deviation item = measure(expected.items[i], found.items[i], tolerance);
    if (!item.fault.empty() && expected.kind == analysis::RuntimeValue::Kind::Sequence)
      item.fault += fmt::format(" in item {}", i);
    const double snr = std::min(worst.snr, item.snr);
    if (i == 0 || item.is_worse_than(worst)) worst = std::move(item);
    worst.snr = snr;
  }
  return worst;
}

bool is_informative(const analysis::RuntimeValue& value) {
  if (!value.tensor) return std::ranges::any_of(value.items, is_informative);
  if (!ir::is_float(value.tensor->dtype)) return value.tensor->size() > 0;
  const Reals reals(*value.tensor);
  for (std::int64_t i = 0; i < reals.size(); ++i) {
    if (!std::isnan(reals[i])) return true;
  }
  return false;
}

bool is_blank_by_design(const analysis::Fact& fact) {
  return fact.constant || (fact.type.shape && std::ranges::count(*fact.type.shape, ir::Dim(0)) > 0);
}

}  // namespace regraft::verify
