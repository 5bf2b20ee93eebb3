#include "graph/sizes/constraints.h"

#include <algorithm>
#include <tuple>

namespace regraft::analysis {
namespace {

using Kind = Dims::Kind;

/// A subgraph's substitution may undo one that its outer graph makes later. Stopping is sound.
constexpr int kLongestChain = 16;

bool occurs_in(Dim dim, Dim atom, Dims& dims) {
  for (const Dims::Monomial& term : dims.terms_of(dim)) {
    for (const Dim each : term.atoms) {
      const auto is_inside = [&](Dim operand) { return occurs_in(operand, atom, dims); };
      if (each == atom || std::ranges::any_of(dims.take_apart(each).operands, is_inside))
        return true;
    }
  }
  return false;
}

/// For the operands of `a // k`: `a - k + 1`, which is positive just when that quotient is.
Dim excess(std::span<const Dim> operands, Dims& dims) {
  return dims.add(dims.subtract(operands[0], operands[1]), 1);
}

}  // namespace

void Constraints::require_equal(Dim a, Dim b) {
  if (a == b) return;
  const Dim difference = simplify(dims_.subtract(a, b));
  if (difference.is_symbol() && !solve(difference) && tried_.insert(difference).second)
    unsolved_.push_back(difference);
}

void Constraints::require_positive(Dim dim) {
  dim = simplify(dim);
  if (!dim.is_symbol() || is_positive(dim)) return;
  positive_.insert(dim);
  const auto [kind, operands] = dims_.take_apart(dim);
  if (std::ranges::any_of(operands, [&](Dim each) { return dims_.bounds(each).low < 0; })) return;
  if (kind == Kind::FloorDivide) {
    require_positive(operands[0]);
    if (operands[1].is_constant()) require_positive(excess(operands, dims_));
  }
  if (kind != Kind::Product && kind != Kind::Min && kind != Kind::Broadcast) return;
  for (const Dim operand : operands) require_positive(operand);
}

void Constraints::require_exact(Dim quotient, Dim whole, Dim part) {
  require_equal(whole, dims_.multiply(part, quotient));
  if (!quotient.is_symbol() || !whole.is_known()) return;
  // Such quotients scale with their dividends: twice the width gives twice the heads.
  constexpr std::size_t kMostMultiples = 16;
  std::vector<Dim>& multiples = multiples_[part];
  if (multiples.size() == kMostMultiples || std::ranges::count(multiples, whole) > 0) return;
  for (const Dim other : multiples) {
    const auto [ours, theirs] = dims_.cancel(whole, other);
    if (!ours.is_constant() || !theirs.is_constant()) continue;
    require_equal(dims_.multiply(quotient, theirs),
                  dims_.multiply(dims_.floor_divide(other, part), ours));
  }
  multiples.push_back(whole);
}

void Constraints::retry() {
  // An atom whose operands have been replaced is another atom now, which equals the same.
  for (const Dim atom : std::vector(compounds_)) {
    const Dim rebuilt = rebuild(atom, 0);
    if (rebuilt != atom) require_equal(rebuilt, *substitution_for(atom));
  }
  tried_.clear();
  for (const Dim difference : std::exchange(unsolved_, {})) require_equal(difference, 0);
}

bool Constraints::solve(Dim difference) {
  difference = without_positive_factors(difference);
  if (!difference.is_symbol()) return true;

  // Rather replace what the inputs do not settle, then what has operands, then what came later.
  std::vector<std::tuple<bool, bool, Dim>> candidates;
  for (const auto& [coefficient, atoms] : dims_.terms_of(difference)) {
    if (atoms.size() != 1) continue;
    candidates.emplace_back(!dims_.is_from_inputs(atoms[0]),
                            dims_.take_apart(atoms[0]).kind != Kind::Size, atoms[0]);
  }
  std::ranges::sort(candidates, std::greater());
  for (const auto& [is_inner, has_operands, atom] : candidates) {
    const std::optional<Dim> solution = solution_for(atom, difference);
    if (!solution) continue;
    const bool was_positive = is_positive(atom);
    if (!substitutions_.emplace(atom, *solution).second) return true;
    if (has_operands) compounds_.push_back(atom);
    if (was_positive) require_positive(*solution);
    if (const Dims::Parts parts = dims_.take_apart(atom); parts.kind == Kind::Broadcast) {
      for (const Dim operand : parts.operands)
        require_equal(dims_.broadcast(operand, *solution), *solution);
    }
    return true;
  }
  return solve_by_factors(difference);
}

/// A broadcast that is not empty is at least each of its operands. So if a product of broadcasts
/// equals that of one operand of each, and is positive, each equals its operand.
bool Constraints::solve_by_factors(Dim difference) {
  const std::vector<Dims::Monomial> terms = dims_.terms_of(difference);
  if (terms.size() != 2 || dims_.add(terms[0].coefficient, terms[1].coefficient) != 0) return false;
  for (const bool is_first_larger : {true, false}) {
    std::vector<Dim> larger = terms[is_first_larger ? 0 : 1].atoms;
    const std::vector<Dim>& smaller = terms[is_first_larger ? 1 : 0].atoms;
    std::vector<std::pair<Dim, Dim>> pairs;
    for (const Dim factor : smaller) {
      const auto whole = std::ranges::find_if(larger, [&](Dim each) {
        return each != factor && dims_.broadcast(each, factor) == each;
      });
      if (whole == larger.end() || !is_positive(factor)) break;
      pairs.emplace_back(*whole, factor);
      larger.erase(whole);
    }
    if (pairs.size() < 2 || pairs.size() != smaller.size() || !larger.empty()) continue;
    for (const auto& [whole, factor] : pairs) require_equal(whole, factor);
    return true;
  }
  return false;
}

Dim Constraints::without_positive_factors(Dim difference) {
  auto [coefficient, atoms] = dims_.terms_of(difference).front();
  std::erase_if(atoms, [&](Dim atom) { return !is_positive(atom); });
  return dims_.cancel(difference, dims_.multiply(dims_.product(atoms), coefficient)).first;
}

std::optional<Dim> Constraints::solution_for(Dim atom, Dim difference) {
  for (const Dim rest : {dims_.subtract(atom, difference), dims_.add(atom, difference)}) {
    if (!rest.is_known() || occurs_in(rest, atom, dims_)) continue;
    // `past = total - seq` would forget that `past` is not negative.
    const bool keeps_sign = dims_.bounds(rest).low >= 0 || dims_.bounds(atom).low < 0;
    if (keeps_sign && (dims_.is_from_inputs(rest) || !dims_.is_from_inputs(atom))) return rest;
  }
  return std::nullopt;
}

Dim Constraints::simplify(Dim dim) {
  if (!dim.is_symbol() || version() == 0) return dim;
  if (std::exchange(simplified_at_, version()) != version()) simplified_.clear();
  return simplify(dim, 0);
}

Dim Constraints::simplify(Dim dim, int depth) {
  if (!dim.is_symbol() || depth > kLongestChain) return dim;
  if (const auto known = simplified_.find(dim); known != simplified_.end()) return known->second;
  const Dim result = dims_.substitute(dim, [&](Dim atom) {
    const std::optional<Dim> substitution = substitution_for(atom);
    const Dim next = substitution ? *substitution : rebuild(atom, depth);
    return next == atom ? atom : simplify(next, depth + 1);
  });
  return simplified_[dim] = result.is_known() ? result : dim;
}

Dim Constraints::rebuild(Dim atom, int depth) {
  Dims::Parts parts = dims_.take_apart(atom);
  if (parts.kind == Kind::Size) return atom;
  for (Dim& operand : parts.operands) operand = simplify(operand, depth + 1);
  if (parts.kind == Kind::Or && is_positive(parts.operands[0])) return parts.operands[0];
  if (parts.kind == Kind::Broadcast && parts.operands.size() > 2) {
    // An operand that is known to broadcast to another adds nothing.
    for (const Dim operand : std::vector(parts.operands)) {
      const auto takes_it = [&](Dim other) {
        return other != operand && substitution_for(dims_.broadcast(operand, other)) == other;
      };
      if (std::ranges::any_of(parts.operands, takes_it)) std::erase(parts.operands, operand);
    }
  }
  const Dim rebuilt = dims_.put_together(parts);
  return rebuilt.is_known() ? rebuilt : atom;
}

bool Constraints::is_positive(Dim dim) const {
  if (dims_.bounds(dim).low > 0 || is_listed_positive(dim)) return true;
  if (!dim.is_symbol()) return false;
  const auto [kind, operands] = dims_.take_apart(dim);
  if (std::ranges::any_of(operands, [&](Dim each) { return dims_.bounds(each).low < 0; }))
    return false;
  const auto holds = [&](Dim operand) { return is_positive(operand); };
  switch (kind) {
    case Kind::Product:
    case Kind::Min:
    case Kind::Broadcast: return std::ranges::all_of(operands, holds);
    case Kind::Sum:
    case Kind::Max:
    case Kind::Or: return std::ranges::any_of(operands, holds);
    case Kind::FloorDivide: return operands[1].is_constant() && holds(excess(operands, dims_));
    default: return false;
  }
}

std::size_t Constraints::version() const {
  return substitutions_.size() + positive_.size() + (outer_ ? outer_->version() : 0);
}

std::optional<Dim> Constraints::substitution_for(Dim atom) const {
  if (const auto outside = outer_ ? outer_->substitution_for(atom) : std::nullopt) return outside;
  const auto found = substitutions_.find(atom);
  return found == substitutions_.end() ? std::nullopt : std::optional(found->second);
}

bool Constraints::is_listed_positive(Dim dim) const {
  return positive_.contains(dim) || (outer_ && outer_->is_listed_positive(dim));
}

}  // namespace regraft::analysis
