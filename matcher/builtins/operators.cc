#include "matcher/builtins/operators.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "matcher/builtins/budget.h"

namespace regraft::matcher {
namespace {

View real_arithmetic(Operator op, double a, double b) {
  const bool divides =
      op == Operator::Divide || op == Operator::FloorDivide || op == Operator::Modulo;
  if (divides && b == 0) return Unknown();
  switch (op) {
    case Operator::Add: return Real{a + b};
    case Operator::Subtract: return Real{a - b};
    case Operator::Multiply: return Real{a * b};
    case Operator::Divide: return Real{a / b};
    case Operator::FloorDivide: return Real{std::floor(a / b)};
    case Operator::Modulo: return Real{a - (b * std::floor(a / b))};
    default: return std::isnan(std::pow(a, b)) ? View() : Real{std::pow(a, b)};
  }
}

View integer_arithmetic(Operator op, ir::Dim a, ir::Dim b, analysis::Dims& dims) {
  switch (op) {
    case Operator::Add: return dims.add(a, b);
    case Operator::Subtract: return dims.subtract(a, b);
    case Operator::Multiply: return dims.multiply(a, b);
    case Operator::Power:
      if (!b.is_constant() || b.value() < 0 || b.value() > 64) return Unknown();
      return dims.product(std::vector<ir::Dim>(b.value(), a));
    default: break;
  }
  if (dims.equal(b, 0) != false) return Unknown();
  if (op == Operator::Divide) return dims.divide_exactly(a, b);
  return op == Operator::Modulo ? dims.modulo(a, b) : dims.floor_divide(a, b);
}

View repeat(View list, std::int64_t times, Arena& arena) {
  const View::List items = list.items();
  if (items.empty()) return list;
  if (std::cmp_greater(times, kLongestList / steps_to_make(list))) return Unknown();
  const std::span<View> repeated = arena.allocate(std::max<std::int64_t>(times, 0) * items.size());
  for (auto next = repeated.begin(); next != repeated.end();)
    next = std::ranges::copy(items, next).out;
  return View(repeated);
}

View sequence_arithmetic(Operator op, View a, View b, Arena& arena) {
  if (op == Operator::Multiply && a.is_list() && b.is_integer())
    return repeat(a, b.integer(), arena);
  if (op == Operator::Multiply && b.is_list() && a.is_integer())
    return repeat(b, a.integer(), arena);
  if (op != Operator::Add) return Unknown();
  if (a.is_text() && b.is_text() && std::ssize(a.text()) + std::ssize(b.text()) <= kLongestList)
    return arena.view_of(std::string(a.text()).append(b.text()));
  const std::int64_t size = std::ssize(a.items()) + std::ssize(b.items());
  if (!a.is_list() || !b.is_list() || size > kLongestList) return Unknown();
  const std::span<View> joined = arena.allocate(size);
  std::ranges::copy(b.items(), std::ranges::copy(a.items(), joined.begin()).out);
  return View(joined);
}

Truth is_at_most(View a, View b, analysis::Dims& dims) {
  if (a.is_size() && b.is_size()) return dims.at_most(a.dim(), b.dim());
  if (a.is_list() || b.is_list()) return std::nullopt;
  return at_most(to_datum(a), to_datum(b), dims);
}

Truth is_less(View a, View b, analysis::Dims& dims) {
  if (a.is_size() && b.is_size()) return negate(dims.at_most(b.dim(), a.dim()));
  if (a.is_list() || b.is_list()) return std::nullopt;
  return less(to_datum(a), to_datum(b), dims);
}

Truth is_same(View a, View b, analysis::Facts& facts) {
  if (!a.is_tensor() || !b.is_tensor()) return equal(a, b, facts);
  if (a.value() && a.value() == b.value()) return true;
  const FactOf left(a, facts), right(b, facts);
  return left->constant && right->constant && ir::identical(*left->constant, *right->constant);
}

/// Keys are text, so a whole number or an element type stands for the way it is written.
std::optional<std::string> as_key(View key) {
  if (key.is_text()) return std::string(key.text());
  if (!key.is_integer()) return std::nullopt;
  return to_string(to_datum(key), analysis::Dims());
}

Truth has_part(View whole, View part, analysis::Facts& facts) {
  if (const Datum::Map* map = whole.map()) {
    const std::optional<std::string> key = as_key(part);
    return key ? Truth(map->contains(*key)) : std::nullopt;
  }
  if (whole.is_text() && part.is_text())
    return whole.text().find(part.text()) != std::string_view::npos;
  if (!whole.is_list()) return std::nullopt;
  Truth found = false;
  for (const View item : whole.items()) {
    found = at_least_one(found, is_same(item, part, facts));
    if (found == true) break;
  }
  return found;
}

}  // namespace

Truth equal(View a, View b, analysis::Facts& facts) {
  if (a.is_integer() && b.is_integer()) return a.integer() == b.integer();
  if (a.is_unknown() || b.is_unknown()) return std::nullopt;
  if (a.is_none() || b.is_none()) return a.is_none() && b.is_none();
  if (a.is_size() && b.is_size()) return facts.dims().equal(a.dim(), b.dim());
  if (a.is_list() != b.is_list()) return std::nullopt;
  if (a.is_list()) {
    Truth all = a.items().size() == b.items().size();
    for (std::size_t i = 0; all != false && i < a.items().size(); ++i)
      all = both(all, equal(a.items()[i], b.items()[i], facts));
    return all;
  }
  if (a.is_text() && b.is_text()) return a.text() == b.text();
  if (a.value() && a.value() == b.value()) return true;
  return equal(to_datum(a), to_datum(b), facts);
}

Truth compare(Operator op, View a, View b, analysis::Facts& facts) {
  switch (op) {
    case Operator::Equal: return is_same(a, b, facts);
    case Operator::NotEqual: return negate(is_same(a, b, facts));
    case Operator::Less: return is_less(a, b, facts.dims());
    case Operator::LessEqual: return is_at_most(a, b, facts.dims());
    case Operator::Greater: return is_less(b, a, facts.dims());
    case Operator::GreaterEqual: return is_at_most(b, a, facts.dims());
    case Operator::In: return has_part(b, a, facts);
    default: return negate(has_part(b, a, facts));
  }
}

View arithmetic(Operator op, View a, View b, analysis::Dims& dims, Arena& arena) {
  if (a.is_number() && b.is_number()) {
    const bool is_real = a.is_real() || b.is_real() || op == Operator::Divide ||
                         (op == Operator::Power && b.number() < 0);
    if (is_real) return real_arithmetic(op, a.number(), b.number());
  }
  if (a.is_size() && b.is_size()) return integer_arithmetic(op, a.dim(), b.dim(), dims);
  return sequence_arithmetic(op, a, b, arena);
}

std::string tensor_op(Operator op) {
  switch (op) {
    case Operator::Add: return "Add";
    case Operator::Subtract: return "Sub";
    case Operator::Multiply: return "Mul";
    case Operator::Divide: return "Div";
    case Operator::Power: return "Pow";
    case Operator::Negate: return "Neg";
    default: return {};
  }
}

View value_at_key(const Datum::Map& map, View key, Arena& arena) {
  const std::optional<std::string> text = as_key(key);
  const auto entry = text ? map.find(*text) : map.end();
  return entry == map.end() ? View() : arena.view_of(entry->second);
}

View item_at(View list, View index) {
  if (!index.is_integer()) return Unknown();
  const std::int64_t size = std::ssize(list.items());
  const std::int64_t place = index.integer();
  if (place < -size || place >= size) return Unknown();
  return list.items()[place < 0 ? place + size : place];
}

View slice_of(View list, View start, View stop, View step, Arena& arena) {
  const auto is_bound = [](View bound) { return bound.is_none() || bound.is_integer(); };
  if (!list.is_list() || !std::ranges::all_of(std::array{start, stop, step}, is_bound) ||
      (step.is_integer() && step.integer() == 0)) {
    return Unknown();
  }
  const std::int64_t size = std::ssize(list.items());
  const std::int64_t stride =
      step.is_none() ? 1 : std::clamp<std::int64_t>(step.integer(), -size - 1, size + 1);
  const std::int64_t low = stride > 0 ? 0 : -1;
  const std::int64_t high = low + size;
  const auto place = [&](View bound, std::int64_t otherwise) {
    if (bound.is_none()) return otherwise;
    return std::clamp(bound.integer() < 0 ? bound.integer() + size : bound.integer(), low, high);
  };
  std::int64_t next = place(start, stride > 0 ? low : high);
  const std::int64_t distance = place(stop, stride > 0 ? high : low) - next;
  const std::int64_t count = (distance + stride - (stride > 0 ? 1 : -1)) / stride;
  const std::span<View> taken = arena.allocate(std::max<std::int64_t>(count, 0));
  for (View& item : taken) item = list.items()[std::exchange(next, next + stride)];
  return View(taken);
}

View unpacked(View list, std::size_t names, std::optional<std::size_t> star, Arena& arena) {
  const View::List items = list.items();
  if (!star) return items.size() == names ? list : View();
  if (!list.is_list() || items.size() + 1 < names) return Unknown();
  const std::span<View> parts = arena.allocate(names);
  std::ranges::copy(items.first(*star), parts.begin());
  parts[*star] = View(items.subspan(*star, items.size() + 1 - names));
  std::ranges::copy_backward(items.last(names - 1 - *star), parts.end());
  return View(parts);
}

}  // namespace regraft::matcher
