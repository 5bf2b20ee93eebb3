// Polynomials with integer coefficients over numbered atoms, in one normal form.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace regraft::analysis {

struct Term {
  absl::InlinedVector<std::int32_t, 4> atoms;  ///< Sorted; empty in the constant term.
  std::int64_t coefficient = 0;

  bool operator==(const Term&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Term& term) {  // NOLINT(*-identifier-naming)
    return Hash::combine(std::move(hash), term.atoms, term.coefficient);
  }
};

/// Terms sorted by their degree and then their atoms, none of them zero.
using Polynomial = std::vector<Term>;

// Each gives nothing if a coefficient overflows, or the result is too long to be of use.
std::optional<Polynomial> add(const Polynomial& a, const Polynomial& b);
std::optional<Polynomial> multiply(const Polynomial& a, const Polynomial& b);
/// Also nothing if there is a remainder.
std::optional<Polynomial> divide(const Polynomial& dividend, const Polynomial& divisor);

}  // namespace regraft::analysis
