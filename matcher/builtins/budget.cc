#include "matcher/builtins/budget.h"

#include <fmt/format.h>

namespace regraft::matcher {
namespace {

void count_items(View view, std::size_t& count) {
  count += view.is_text() ? view.text().size() / sizeof(View) : view.items().size();
  if (view.is_flat_list()) return;
  for (const View item : view.items()) {
    if (count > (kMatching.most + 1) * kItemsReadInAStep) return;
    count_items(item, count);
  }
}

}  // namespace

void Budget::fail(const Span& place) const {
  throw PastLimit(locate(place, fmt::format("the rule takes more than {} steps to {}",
                                            tightest_->most, tightest_->work)));
}

std::size_t steps_of_nested(View view) {
  std::size_t count = 0;
  count_items(view, count);
  return count;
}

}  // namespace regraft::matcher
