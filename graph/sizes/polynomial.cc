#include "graph/sizes/polynomial.h"

#include <algorithm>
#include <iterator>
#include <limits>

namespace regraft::analysis {
namespace {

constexpr std::size_t kMostTerms = 32;
constexpr std::size_t kHighestDegree = 16;

/// By degree first, so that the last term of a product is the product of the last terms.
bool precedes(const Term& a, const Term& b) {
  return a.atoms.size() != b.atoms.size() ? a.atoms.size() < b.atoms.size() : a.atoms < b.atoms;
}

std::optional<Polynomial> normalize(Polynomial terms) {
  std::ranges::sort(terms, precedes);
  Polynomial result;
  for (Term& term : terms) {
    if (result.empty() || result.back().atoms != term.atoms) {
      result.push_back(std::move(term));
    } else if (__builtin_add_overflow(result.back().coefficient, term.coefficient,
                                      &result.back().coefficient)) {
      return std::nullopt;
    }
  }
  std::erase_if(result, [](const Term& term) { return term.coefficient == 0; });
  if (result.size() > kMostTerms) return std::nullopt;
  return result;
}

}  // namespace

std::optional<Polynomial> add(const Polynomial& a, const Polynomial& b) {
  Polynomial terms = a;
  terms.insert(terms.end(), b.begin(), b.end());
  return normalize(std::move(terms));
}

std::optional<Polynomial> multiply(const Polynomial& a, const Polynomial& b) {
  Polynomial terms;
  for (const Term& left : a) {
    for (const Term& right : b) {
      Term& product = terms.emplace_back();
      std::ranges::merge(left.atoms, right.atoms, std::back_inserter(product.atoms));
      if (__builtin_mul_overflow(left.coefficient, right.coefficient, &product.coefficient) ||
          product.atoms.size() > kHighestDegree) {
        return std::nullopt;
      }
    }
  }
  return normalize(std::move(terms));
}

std::optional<Polynomial> divide(const Polynomial& dividend, const Polynomial& divisor) {
  if (divisor.empty()) return std::nullopt;
  const Term& leading = divisor.back();
  Polynomial quotient;
  std::optional<Polynomial> remainder = dividend;
  while (remainder && !remainder->empty() && quotient.size() <= kMostTerms) {
    const Term& top = remainder->back();
    if (top.coefficient == std::numeric_limits<std::int64_t>::min() ||
        top.coefficient % leading.coefficient != 0 ||
        !std::ranges::includes(top.atoms, leading.atoms)) {
      return std::nullopt;
    }
    Term factor{.coefficient = top.coefficient / leading.coefficient};
    std::ranges::set_difference(top.atoms, leading.atoms, std::back_inserter(factor.atoms));
    quotient.push_back(factor);
    factor.coefficient = -factor.coefficient;
    const std::optional<Polynomial> taken = multiply({factor}, divisor);
    remainder = taken ? add(*remainder, *taken) : std::nullopt;
  }
  return remainder && remainder->empty() ? normalize(std::move(quotient)) : std::nullopt;
}

}  // namespace regraft::analysis
