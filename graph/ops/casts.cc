#include "graph/ops/casts.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace regraft::analysis {
namespace {

using ir::DType;

bool is_integral(DType dtype) { return ir::is_integer(dtype) || dtype == DType::Bool; }

bool float_holds_float(DType to, DType from) {
  // With as many digits, holding both ends of the range means holding all that lies between.
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto probes = {ir::largest_float(from),
                       ir::float_spacing(from, 0),
                       0.0,
                       -0.0,
                       -1.0,
                       kInfinity,
                       std::numeric_limits<double>::quiet_NaN()};
  return ir::info(to).mantissa_bits >= ir::info(from).mantissa_bits &&
         std::ranges::all_of(probes, [&](double value) {
           return !holds_exactly(from, value) || holds_exactly(to, value);
         });
}

bool float_holds_integers(DType to, ir::IntegerRange range) {
  const std::uint64_t first_gap = std::uint64_t{2} << ir::info(to).mantissa_bits;
  return range.highest < first_gap && holds_exactly(to, 0) &&
         holds_exactly(to, static_cast<double>(range.lowest)) &&
         holds_exactly(to, static_cast<double>(range.highest));
}

}  // namespace

bool holds_exactly(DType dtype, double value) {
  const std::optional<std::uint64_t> bits = ir::encode_float(dtype, value);
  if (!bits) return false;
  const double stored = ir::decode_float(dtype, *bits);
  return std::isnan(value) || (stored == value && std::signbit(stored) == std::signbit(value));
}

bool is_lossless(DType from, DType to) {
  if (from == to) return ir::info(from).family != ir::Family::Unknown;
  if (ir::is_float(from)) return ir::is_float(to) && float_holds_float(to, from);
  if (!is_integral(from)) return false;
  const ir::IntegerRange range = ir::integer_range(from);
  if (ir::is_float(to)) return float_holds_integers(to, range);
  return ir::is_integer(to) && ir::integer_range(to).lowest <= range.lowest &&
         ir::integer_range(to).highest >= range.highest;
}

}  // namespace regraft::analysis
