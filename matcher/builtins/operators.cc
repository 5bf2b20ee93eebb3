#include "matcher/builtins/operators.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>
#include <utility>

#include "matcher/builtins/budget.h"
#include "matcher/builtins/operands.h"

namespace regraft::matcher {
namespace {

using List = Datum::List;

/// Exact, also for an integer that no double holds.
std::partial_ordering order_numbers(const Datum& a, const Datum& b) {
  const auto exact = [](const Datum& datum, const Datum& other) -> long double {
    const Real* real = datum.get<Real>();
    if (!real) return static_cast<long double>(*datum.integer());
    const bool rounds = other.get<Real>() && other.get<Real>()->stored_as == ir::DType::Float32 &&
                        std::abs(real->value) <= std::numeric_limits<float>::max();
    return rounds ? static_cast<float>(real->value) : real->value;
  };
  return exact(a, b) <=> exact(b, a);
}

bool are_versions(const Datum& a, const Datum& b) {
  return (a.get<Version>() || b.get<Version>()) && a.version() && b.version();
}

Truth at_most(const Datum& a, const Datum& b, analysis::Dims& dims) {
  if (are_versions(a, b)) return a.version() <= b.version();
  if (a.number() && b.number()) return std::is_lteq(order_numbers(a, b));
  return dims.at_most(a.dim(), b.dim());
}

Truth less(const Datum& a, const Datum& b, analysis::Dims& dims) {
  if (are_versions(a, b)) return a.version() < b.version();
  if (a.number() && b.number()) return std::is_lt(order_numbers(a, b));
  return negate(dims.at_most(b.dim(), a.dim()));
}

bool same_small_constant(const Datum& a, const Datum& b, const analysis::Facts& facts) {
  const auto constant = [&](const Datum& datum) {
    return datum.value() ? facts.of(*datum.value()).constant : *datum.get<ir::TensorRef>();
  };
  const ir::TensorRef left = constant(a);
  const ir::TensorRef right = constant(b);
  return left && right && left->size() <= analysis::kMostTrackedElements &&
         ir::identical(*left, *right);
}

Truth equal_rests(const Rest& a, const Rest& b, analysis::Facts& facts) {
  Truth all = true;
  for (const Rest* rest : {&a, &b}) {
    for (const std::string_view name : rest->names) {
      all = both(all, equal(read_operand(*a.node, name, facts).value_or(Unknown()),
                            read_operand(*b.node, name, facts).value_or(Unknown()), facts));
    }
  }
  return all;
}

Truth contains(const Datum& whole, const Datum& part, analysis::Facts& facts) {
  if (whole.get<std::string>() && part.get<std::string>()) {
    return whole.get<std::string>()->find(*part.get<std::string>()) != std::string::npos;
  }
  if (!whole.list()) return std::nullopt;
  Truth found = false;
  for (const Datum& item : *whole.list()) found = at_least_one(found, equal(item, part, facts));
  return found;
}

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

Truth equal(const Datum& a, const Datum& b, analysis::Facts& facts) {
  if (a.is_unknown() || b.is_unknown()) return std::nullopt;
  if (a.is_tensor() && b.is_tensor())
    return (a.value() && a.value() == b.value()) || same_small_constant(a, b, facts);
  if (a.number() && b.number()) return std::is_eq(order_numbers(a, b));
  const auto is_numeric = [](const Datum& datum) {
    return datum.number() || datum.dim().is_known();
  };
  if (is_numeric(a) && is_numeric(b)) return facts.dims().equal(a.dim(), b.dim());
  if (a.list() && b.list()) {
    Truth all = a.list()->size() == b.list()->size();
    for (std::size_t i = 0; all != false && i < a.list()->size(); ++i) {
      all = both(all, equal((*a.list())[i], (*b.list())[i], facts));
    }
    return all;
  }
  if (a.get<std::string>() && b.get<std::string>())
    return *a.get<std::string>() == *b.get<std::string>();
  if (are_versions(a, b)) return a.version() == b.version();
  if (a.get<const ir::Op*>() && b.get<const ir::Op*>())
    return *a.get<const ir::Op*>() == *b.get<const ir::Op*>();
  if (a.get<Rest>() && b.get<Rest>()) return equal_rests(*a.get<Rest>(), *b.get<Rest>(), facts);
  if (a.is_none() || b.is_none()) return a.is_none() && b.is_none();
  // `c.value != 0` must not pass because `c` turned out to be the list `[0]`.
  return std::nullopt;
}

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

Datum item_at(const Datum& list, const Datum& index) {
  if (!list.list() || !index.integer()) return Unknown();
  const std::int64_t size = std::ssize(*list.list());
  const std::int64_t place = *index.integer();
  if (place < -size || place >= size) return Unknown();
  return (*list.list())[place < 0 ? place + size : place];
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
