#include "matcher/builtins/lists.h"

#include <absl/container/inlined_vector.h>
#include <absl/numeric/int128.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "matcher/builtins/operators.h"

namespace regraft::matcher::lists {
namespace {

using Arguments = Builtin::Arguments;
using List = View::List;

View quantify(View list, Truth (*combine)(Truth, Truth), Truth result) {
  if (!list.is_list()) return Unknown();
  for (const View item : list.items()) result = combine(result, item.truth());
  return result;
}

View accumulate(View list, Operator op, View result, Context& context) {
  if (!list.is_list()) return Unknown();
  for (const View item : list.items()) {
    // Each list that `prod` repeated on the way would stay in the arena.
    if (item.is_list()) return Unknown();
    result = arithmetic(op, result, item, context.facts.dims(), context.arena);
  }
  return result;
}

template <bool Largest>
View extreme(Arguments arguments, Context& context) {
  analysis::Facts& facts = context.facts;
  const List items =
      arguments.size() == 1 && arguments[0].is_list() ? arguments[0].items() : arguments;
  if (items.empty()) return Unknown();
  View best = items[0];
  for (const View item : items) {
    if (compare(Largest ? Operator::Greater : Operator::Less, item, best, facts) == true) {
      best = item;
    } else if (compare(Largest ? Operator::LessEqual : Operator::GreaterEqual, item, best, facts) !=
               true) {
      best = Largest ? facts.dims().max(item.dim(), best.dim())
                     : facts.dims().min(item.dim(), best.dim());
    }
  }
  return best;
}

}  // namespace

View length(Arguments arguments, Context& /*context*/) {
  if (const Datum::Map* map = arguments[0].map()) return std::ssize(*map);
  return arguments[0].is_list() ? View(std::ssize(arguments[0].items())) : View();
}

View keys(Arguments arguments, Context& context) {
  const Datum::Map* map = arguments[0].map();
  if (!map) return Unknown();
  const std::span<View> all = context.arena.allocate(map->size());
  std::ranges::transform(*map, all.begin(), [](const auto& entry) { return View(entry.first); });
  return View(all);
}

View all(Arguments arguments, Context& /*context*/) { return quantify(arguments[0], both, true); }

View any(Arguments arguments, Context& /*context*/) {
  return quantify(arguments[0], at_least_one, false);
}

View sum(Arguments arguments, Context& context) {
  return accumulate(arguments[0], Operator::Add, std::int64_t{0}, context);
}

View product(Arguments arguments, Context& context) {
  return accumulate(arguments[0], Operator::Multiply, std::int64_t{1}, context);
}

View cumsum(Arguments arguments, Context& context) {
  if (!arguments[0].is_list()) return Unknown();
  const List list = arguments[0].items();
  const std::span<View> sums = context.arena.allocate(list.size());
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i].is_list() || list[i].is_text()) return Unknown();
    sums[i] = i == 0 ? list[0]
                     : arithmetic(Operator::Add, sums[i - 1], list[i], context.facts.dims(),
                                  context.arena);
  }
  return View(sums);
}

View reversed(Arguments arguments, Context& context) {
  if (!arguments[0].is_list()) return Unknown();
  const List list = arguments[0].items();
  return context.arena.list_of(list | std::views::reverse);
}

View sorted(Arguments arguments, Context& context) {
  if (!arguments[0].is_list()) return Unknown();
  const List list = arguments[0].items();
  const auto is_ordered = [](View item) { return item.is_number() && !std::isnan(item.number()); };
  if (!std::ranges::all_of(list, is_ordered)) return Unknown();
  const std::span<View> result = context.arena.allocate(list.size());
  std::ranges::copy(list, result.begin());
  std::ranges::stable_sort(
      result, [&](View a, View b) { return compare(Operator::Less, a, b, context.facts) == true; });
  return View(result);
}

View enumerate(Arguments arguments, Context& context) {
  if (!arguments[0].is_list()) return Unknown();
  const List list = arguments[0].items();
  const std::span<View> pairs = context.arena.allocate(list.size());
  for (std::int64_t i = 0; i < std::ssize(list); ++i)
    pairs[i] = context.arena.list_of(std::array<View, 2>{i, list[i]});
  return View(pairs);
}

View largest(Arguments arguments, Context& context) { return extreme<true>(arguments, context); }

View smallest(Arguments arguments, Context& context) { return extreme<false>(arguments, context); }

View range(Arguments arguments, Context& context) {
  if (!std::ranges::all_of(arguments, &View::is_integer)) return Unknown();
  const std::int64_t stop = arguments[arguments.size() == 1 ? 0 : 1].integer();
  const std::int64_t step = arguments.size() == 3 ? arguments[2].integer() : 1;
  const std::int64_t start = arguments.size() == 1 ? 0 : arguments[0].integer();
  // Seen at once, since a list that is given up is not counted among a rule's steps.
  if (step == 0 || (absl::int128(stop) - start) / step > kLongestList) return Unknown();
  absl::InlinedVector<View, 8> numbers;
  for (std::int64_t next = start; step > 0 ? next < stop : next > stop;) {
    numbers.emplace_back(next);
    if (__builtin_add_overflow(next, step, &next)) break;
  }
  return context.arena.list_of(numbers);
}

View zip(Arguments arguments, Context& context) {
  const auto fits = [&](View each) {
    return each.is_list() && each.items().size() == arguments[0].items().size();
  };
  if (arguments.empty() || !std::ranges::all_of(arguments, fits)) return Unknown();
  const std::span<View> rows = context.arena.allocate(arguments[0].items().size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span<View> row = context.arena.allocate(arguments.size());
    std::ranges::transform(arguments, row.begin(), [&](View each) { return each.items()[i]; });
    rows[i] = View(row);
  }
  return View(rows);
}

View index(Arguments arguments, Context& context) {
  const List items = arguments[0].items();
  for (std::int64_t i = 0; i < std::ssize(items); ++i) {
    const Truth found = equal(items[i], arguments[1], context.facts);
    if (found != false) return found ? View(i) : View();
  }
  return Unknown();
}

}  // namespace regraft::matcher::lists
