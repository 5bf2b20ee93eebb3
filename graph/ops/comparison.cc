#include "graph/ops/comparison.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>
#include <variant>

#include "graph/ops/operands.h"
#include "graph/support/exact.h"

namespace regraft::analysis {
namespace {

/// Exact, also for an integer that no double holds.
std::partial_ordering order_numbers(const Datum& a, const Datum& b) {
  const auto exact = [](const Datum& datum, const Datum& other) -> ir::Number {
    const Real* real = datum.get<Real>();
    if (!real) return *datum.integer();
    const bool rounds = other.get<Real>() && other.get<Real>()->stored_as == ir::DType::Float32 &&
                        std::abs(real->value) <= std::numeric_limits<float>::max();
    return rounds ? double{static_cast<float>(real->value)} : real->value;
  };
  return std::visit([](auto x, auto y) { return compare_exactly(x, y); }, exact(a, b), exact(b, a));
}

bool are_versions(const Datum& a, const Datum& b) {
  return (a.get<Version>() || b.get<Version>()) && a.version() && b.version();
}

bool same_small_constant(const Datum& a, const Datum& b, const FactTable& facts) {
  const auto constant = [&](const Datum& datum) {
    return datum.value() ? facts.of(*datum.value()).constant : *datum.get<ir::TensorRef>();
  };
  const ir::TensorRef left = constant(a);
  const ir::TensorRef right = constant(b);
  return left && right && left->size() <= kMostTrackedElements && ir::identical(*left, *right);
}

Truth equal_rests(const Rest& a, const Rest& b, FactTable& facts) {
  Truth all = true;
  for (const Rest* rest : {&a, &b}) {
    for (const std::string_view name : rest->names) {
      all = both(all, equal(ops::read_operand(*a.node, name, facts).value_or(Unknown()),
                            ops::read_operand(*b.node, name, facts).value_or(Unknown()), facts));
    }
  }
  return all;
}

}  // namespace

Truth equal(const Datum& a, const Datum& b, FactTable& facts) {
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
  if (a.node() && b.node()) return a.node() == b.node();
  if (a.get<Rest>() && b.get<Rest>()) return equal_rests(*a.get<Rest>(), *b.get<Rest>(), facts);
  if (a.is_none() || b.is_none()) return a.is_none() && b.is_none();
  // `c.value != 0` must not pass because `c` turned out to be the list `[0]`.
  return std::nullopt;
}

Truth at_most(const Datum& a, const Datum& b, Dims& dims) {
  if (are_versions(a, b)) return a.version() <= b.version();
  if (a.number() && b.number()) return std::is_lteq(order_numbers(a, b));
  return dims.at_most(a.dim(), b.dim());
}

Truth less(const Datum& a, const Datum& b, Dims& dims) {
  if (are_versions(a, b)) return a.version() < b.version();
  if (a.number() && b.number()) return std::is_lt(order_numbers(a, b));
  return negate(dims.at_most(b.dim(), a.dim()));
}

Truth contains(const Datum& whole, const Datum& part, FactTable& facts) {
  if (whole.get<std::string>() && part.get<std::string>()) {
    return whole.get<std::string>()->find(*part.get<std::string>()) != std::string::npos;
  }
  if (!whole.list()) return std::nullopt;
  Truth found = false;
  for (const Datum& item : *whole.list()) found = at_least_one(found, equal(item, part, facts));
  return found;
}

}  // namespace regraft::analysis
