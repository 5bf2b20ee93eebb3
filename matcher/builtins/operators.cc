#include "matcher/builtins/operators.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "matcher/builtins/budget.h"

namespace regraft::matcher {
namespace {

using List = Datum::List;

Datum real_arithmetic(Operator op, double a, double b) {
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
    default: return std::isnan(std::pow(a, b)) ? Datum() : Real{std::pow(a, b)};
  }
}

Datum integer_arithmetic(Operator op, ir::Dim a, ir::Dim b, analysis::Dims& dims) {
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

Datum repeat(const List& list, std::int64_t times) {
  if (list.empty()) return list;
  std::size_t room = list.size();
  for (const Datum& item : list) room += steps_to_make(item);
  if (std::cmp_greater(times, kLongestList / room)) return Unknown();
  List repeated;
  for (std::int64_t i = 0; i < times; ++i)
    repeated.insert(repeated.end(), list.begin(), list.end());
  return repeated;
}

Datum sequence_arithmetic(Operator op, const Datum& a, const Datum& b) {
  if (op == Operator::Multiply && a.list() && b.integer()) return repeat(*a.list(), *b.integer());
  if (op == Operator::Multiply && b.list() && a.integer()) return repeat(*b.list(), *a.integer());
  const auto join = [](auto first, const auto& second) -> Datum {
    if (std::ssize(first) + std::ssize(second) > kLongestList) return Unknown();
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  if (op != Operator::Add) return Unknown();
  if (a.list() && b.list()) return join(*a.list(), *b.list());
  if (a.get<std::string>() && b.get<std::string>())
    return join(*a.get<std::string>(), *b.get<std::string>());
  return Unknown();
}

}  // namespace

Truth compare(Operator op, const Datum& a, const Datum& b, analysis::Facts& facts) {
  switch (op) {
    case Operator::Equal: return equal(a, b, facts);
    case Operator::NotEqual: return negate(equal(a, b, facts));
    case Operator::Less: return less(a, b, facts.dims());
    case Operator::LessEqual: return at_most(a, b, facts.dims());
    case Operator::Greater: return less(b, a, facts.dims());
    case Operator::GreaterEqual: return at_most(b, a, facts.dims());
    case Operator::In: return contains(b, a, facts);
    default: return negate(contains(b, a, facts));
  }
}

Datum arithmetic(Operator op, const Datum& a, const Datum& b, analysis::Dims& dims) {
  if (a.number() && b.number()) {
    const bool is_real = a.get<Real>() || b.get<Real>() || op == Operator::Divide ||
                         (op == Operator::Power && *b.number() < 0);
    if (is_real) return real_arithmetic(op, *a.number(), *b.number());
  }
  if (a.dim().is_known() && b.dim().is_known())
    return integer_arithmetic(op, a.dim(), b.dim(), dims);
  return sequence_arithmetic(op, a, b);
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

Datum slice_of(const Datum& list, const Datum& start, const Datum& stop, const Datum& step) {
  const auto is_bound = [](const Datum* bound) { return bound->is_none() || bound->integer(); };
  if (!list.list() || !std::ranges::all_of(std::array{&start, &stop, &step}, is_bound) ||
      step.integer() == 0) {
    return Unknown();
  }
  const std::int64_t size = std::ssize(*list.list());
  const std::int64_t stride =
      std::clamp<std::int64_t>(step.integer().value_or(1), -size - 1, size + 1);
  const std::int64_t low = stride > 0 ? 0 : -1;
  const std::int64_t high = low + size;
  const auto place = [&](const Datum& bound, std::int64_t otherwise) {
    if (bound.is_none()) return otherwise;
    return std::clamp(*bound.integer() < 0 ? *bound.integer() + size : *bound.integer(), low, high);
  };
  List taken;
  const std::int64_t end = place(stop, stride > 0 ? high : low);
  for (std::int64_t i = place(start, stride > 0 ? low : high); stride > 0 ? i < end : i > end;
       i += stride) {
    taken.push_back((*list.list())[i]);
  }
  return taken;
}

}  // namespace regraft::matcher
