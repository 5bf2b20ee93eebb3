// Equations between sizes, solved as far as they can be.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "graph/sizes/dims.h"

namespace regraft::analysis {

/// What is known to hold of sizes wherever one graph runs without an error. Solving an equation
/// gives a substitution for one of its atoms; `simplify` applies them all, so that sizes which are
/// proved equal are the same `Dim` again.
class Constraints {
 public:
  /// `outer`, which may be null, has those of the enclosing graph. Both must outlive this.
  Constraints(Dims& dims, const Constraints* outer) : dims_(dims), outer_(outer) {}

  Dims& dims() const { return dims_; }

  /// Each does nothing with an unknown `Dim`.
  void require_equal(Dim a, Dim b);
  void require_positive(Dim dim);
  /// `quotient` is `whole // part`, with no remainder.
  void require_exact(Dim quotient, Dim whole, Dim part);
  /// Tries again the equations that had no solution, with what has been learnt since.
  void retry();

  Dim simplify(Dim dim);
  bool is_positive(Dim dim) const;
  /// Grows whenever something is learnt, here or outside; 0 if nothing has been.
  std::size_t version() const;

 private:
  /// Whether `difference == 0` has been solved, or says nothing.
  bool solve(Dim difference);
  bool solve_by_factors(Dim difference);
  Dim without_positive_factors(Dim difference);
  /// What `atom` equals if `difference` is 0, where that is simpler than `atom`.
  std::optional<Dim> solution_for(Dim atom, Dim difference);
  Dim simplify(Dim dim, int depth);
  /// The atom, made again from simplified operands.
  Dim rebuild(Dim atom, int depth);
  std::optional<Dim> substitution_for(Dim atom) const;
  bool is_listed_positive(Dim dim) const;

  Dims& dims_;
  const Constraints* outer_;
  absl::flat_hash_map<Dim, Dim> substitutions_;
  absl::flat_hash_set<Dim> positive_;
  /// Expressions that are 0, in the order of their arrival so that runs repeat.
  std::vector<Dim> unsolved_;
  absl::flat_hash_set<Dim> tried_;
  /// The atoms that have both operands and a substitution.
  std::vector<Dim> compounds_;
  /// By divisor, the dividends that it is known to divide.
  absl::flat_hash_map<Dim, std::vector<Dim>> multiples_;
  absl::flat_hash_map<Dim, Dim> simplified_;
  std::size_t simplified_at_ = 0;
};

}  // namespace regraft::analysis
