#include "matcher/builtins/numbers.h"

#include <cmath>
#include <cstdint>
#include <optional>

#include "graph/support/number.h"

namespace regraft::matcher::numbers {
namespace {

View to_whole(View number, double (*rounding)(double)) {
  if (!number.is_real()) return number.dim();
  const double whole = rounding(number.number());
  return -0x1p63 <= whole && whole < 0x1p63 ? View(static_cast<std::int64_t>(whole)) : View();
}

}  // namespace

View absolute(Builtin::Arguments arguments, Context& context) {
  const View number = arguments[0];
  if (number.is_real()) return Real{std::abs(number.number()), number.real().stored_as};
  analysis::Dims& dims = context.facts.dims();
  return dims.max(number.dim(), dims.multiply(number.dim(), -1));
}

View ceiling(Builtin::Arguments arguments, Context& /*context*/) {
  return to_whole(arguments[0], [](double real) { return std::ceil(real); });
}

View floor(Builtin::Arguments arguments, Context& /*context*/) {
  return to_whole(arguments[0], [](double real) { return std::floor(real); });
}

View round(Builtin::Arguments arguments, Context& /*context*/) {
  return to_whole(arguments[0], [](double real) { return std::nearbyint(real); });
}

View truncate(Builtin::Arguments arguments, Context& /*context*/) {
  if (!arguments[0].is_text())
    return to_whole(arguments[0], [](double real) { return std::trunc(real); });
  const std::optional<std::int64_t> read = parse_number<std::int64_t>(arguments[0].text());
  return read ? View(*read) : View();
}

View log2(Builtin::Arguments arguments, Context& /*context*/) {
  const View number = arguments[0];
  return number.is_number() && number.number() > 0 ? Real{std::log2(number.number())} : View();
}

View square_root(Builtin::Arguments arguments, Context& /*context*/) {
  const View number = arguments[0];
  return number.is_number() && number.number() >= 0 ? Real{std::sqrt(number.number())} : View();
}

}  // namespace regraft::matcher::numbers
