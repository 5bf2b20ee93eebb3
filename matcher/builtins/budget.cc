#include "matcher/builtins/budget.h"

#include <fmt/format.h>

namespace regraft::matcher {
namespace {

void count_items(const Datum& datum, std::size_t& count) {
  if (const auto* text = datum.get<std::string>()) count += text->size() / sizeof(Datum);
  if (!datum.list()) return;
  count += datum.list()->size();
  for (const Datum& item : *datum.list()) {
    if (count > (kMostMatchSteps + 1) * kItemsReadInAStep) return;
    count_items(item, count);
  }
}

}  // namespace

void Budget::fail(const Span& place) const {
  throw PastLimit(
      locate(place, fmt::format("the rule takes more than {} steps to {}", most_, work_)));
}

std::size_t steps_to_make(const Datum& datum) {
  std::size_t count = 0;
  count_items(datum, count);
  return count;
}

}  // namespace regraft::matcher
