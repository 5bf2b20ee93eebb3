#include "graph/sizes/dims.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numeric>
#include <ranges>

namespace regraft::analysis {
namespace {

constexpr std::int64_t kLargestInputSize = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kLargestCount = std::int64_t{1} << 44U;
/// Deeper expressions prove nothing, and would make comparing and printing slow.
constexpr int kDeepestAtom = 6;

/// Exporters give these to dimensions that have nothing in common.
bool means_unknown(std::string_view name) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"none", "unk", "unknown", "dyn", "dynamic"});
  std::string lower;
  for (const unsigned char letter : name) lower += static_cast<char>(std::tolower(letter));
  return std::ranges::count(kWords, lower) > 0 ||
         lower.find_first_not_of("?*-_ 0123456789") == std::string::npos;
}

std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

}  // namespace

Dim Dims::fresh(Origin origin) {
  const bool is_input = origin == Origin::GraphInput;
  return add_atom({.kind = Kind::Size,
                   .bounds = {0, is_input ? kLargestInputSize : kLargestCount},
                   .is_from_inputs = is_input,
                   .is_from_shapes = origin != Origin::Inner});
}

Dim Dims::named(std::string_view name, Origin origin) {
  if (const auto found = named_.find(name); found != named_.end()) return found->second;
  if (means_unknown(name)) return {};
  const Dim dim = fresh(origin);
  atoms_.back().name = name;
  atoms_.back().is_named = true;
  named_.emplace(name, dim);
  return dim;
}

Dim Dims::input_axis(std::string_view name, std::string place) {
  if (!named_.contains(name)) return named(name, Origin::GraphInput);
  const Dim dim = fresh(Origin::GraphInput);
  atoms_.back().name = std::move(place);
  atoms_.back().has_no_namesake = false;
  return dim;
}

Dim Dims::add(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (std::int64_t sum = 0;
      a.is_constant() && b.is_constant() && !__builtin_add_overflow(a.value(), b.value(), &sum)) {
    return sum;
  }
  return intern(analysis::add(expand(a), expand(b)));
}

Dim Dims::subtract(Dim a, Dim b) { return add(a, multiply(b, -1)); }

Dim Dims::multiply(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (std::int64_t product = 0; a.is_constant() && b.is_constant() &&
                                !__builtin_mul_overflow(a.value(), b.value(), &product)) {
    return product;
  }
  const auto [entry, is_new] = products_.try_emplace({a, b});
  if (is_new) entry->second = intern(analysis::multiply(expand(a), expand(b)));
  return entry->second;
}

Dim Dims::product(std::span<const Dim> factors) {
  Dim result = 1;
  for (const Dim factor : factors) result = multiply(result, factor);
  return result;
}

Dim Dims::divide_exactly(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  const auto [entry, is_new] = quotients_.try_emplace({a, b});
  if (is_new) entry->second = intern(divide(expand(a), expand(b)));
  return entry->second;
}

std::pair<Dim, Dim> Dims::cancel(Dim a, Dim b) {
  std::vector<Monomial> terms = terms_of(a);
  std::ranges::move(terms_of(b), std::back_inserter(terms));
  if (terms.empty() || std::ranges::count(terms, kUnbounded.low, &Monomial::coefficient) > 0)
    return {a, b};
  std::int64_t divisor = 0;
  for (const Monomial& term : terms) divisor = std::gcd(divisor, term.coefficient);
  std::vector<Dim> factors = terms.front().atoms;
  factors.emplace_back(divisor);
  for (const Dim factor : factors) {
    const std::pair quotients{divide_exactly(a, factor), divide_exactly(b, factor)};
    if (quotients.first.is_known() && quotients.second.is_known()) std::tie(a, b) = quotients;
  }
  return {a, b};
}

Dim Dims::floor_divide(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known() || b == 0 || a == kUnbounded.low) return {};
  if (a.is_constant() && b.is_constant()) return floor_quotient(a.value(), b.value());
  if (const Dim exact = divide_exactly(a, b); exact.is_known()) return exact;
  if (b.is_symbol() && bounds(b).low >= 0) {
    if (const auto [top, bottom] = cancel(a, b); bottom != b && bounds(bottom).low >= 0)
      return floor_divide(top, bottom);
  }
  if (!b.is_constant() || b.value() < 0) {
    const bool are_nonnegative = bounds(a).low >= 0 && bounds(b).low >= 0;
    return compound(Kind::FloorDivide, {a, b},
                    are_nonnegative ? Bounds{0, bounds(a).high} : kUnbounded);
  }
  return floor_divide_by(a, b.value());
}

/// Gives each quotient one form, so that two strides of 2 and one of 4 make the same size.
Dim Dims::floor_divide_by(Dim a, std::int64_t divisor) {
  // (k*p + r) // k is p + r // k, and the constant term of r is brought below k.
  Polynomial whole;
  Polynomial rest;
  std::int64_t offset = 0;
  std::int64_t common = divisor;
  for (Term& term : expand(a)) {
    if (term.atoms.empty()) {
      offset = term.coefficient;
      continue;
    }
    common = std::gcd(common, term.coefficient % divisor);
    (term.coefficient % divisor == 0 ? whole : rest).push_back(std::move(term));
  }
  const Dim outside = add(divide_exactly(intern(whole), divisor), floor_quotient(offset, divisor));
  offset = (offset % divisor) + (offset % divisor < 0 ? divisor : 0);
  const Dim inside = intern(rest);
  if (common > 1) {
    const Dim reduced = add(divide_exactly(inside, common), offset / common);
    return add(outside, floor_divide(reduced, divisor / common));
  }
  const Dim remainder = add(inside, offset);
  // (p // j + r) // k is (p + r*j) // (j*k).
  if (const Atom* inner = as_atom(inside, Kind::FloorDivide);
      inner && inner->operands[1].is_constant() && inner->operands[1].value() > 0) {
    const Dim merged = floor_divide(add(inner->operands[0], multiply(inner->operands[1], offset)),
                                    multiply(inner->operands[1], divisor));
    if (merged.is_known()) return add(outside, merged);
  }
  if (!remainder.is_known()) return {};
  const auto scaled = [&](std::int64_t bound) {
    return is_infinite(bound) ? bound : floor_quotient(bound, divisor);
  };
  const Bounds range{scaled(bounds(remainder).low), scaled(bounds(remainder).high)};
  return add(outside, compound(Kind::FloorDivide, {remainder, divisor}, range));
}

Dim Dims::modulo(Dim a, Dim b) { return subtract(a, multiply(floor_divide(a, b), b)); }

Dim Dims::min(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (is_provably_at_most(a, b)) return a;
  if (is_provably_at_most(b, a)) return b;
  return compound(Kind::Min, operands_of(Kind::Min, a, b), smaller(bounds(a), bounds(b)));
}

Dim Dims::max(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (is_provably_at_most(a, b)) return b;
  if (is_provably_at_most(b, a)) return a;
  return compound(Kind::Max, operands_of(Kind::Max, a, b), larger(bounds(a), bounds(b)));
}

Dim Dims::or_else(Dim a, Dim b) {
  if (a == 0) return b;
  if (bounds(a).low > 0) return a;
  if (!a.is_known() || !b.is_known()) return {};
  if (is_zero_whenever(b, a)) return a;
  return compound(Kind::Or, {a, b}, hull(bounds(a), bounds(b)));
}

bool Dims::is_zero_whenever(Dim dim, Dim cause) {
  if (dim == cause || divide_exactly(dim, cause).is_known()) return true;
  const std::vector<Monomial> terms = terms_of(cause);
  return terms.size() == 1 && std::ranges::all_of(terms[0].atoms, [&](Dim factor) {
           return bounds(factor).low > 0 || substitute(dim, factor, 0) == 0;
         });
}

Dim Dims::broadcast(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_constant() && b.is_constant()) return {};
  if (a.is_constant() || b.is_constant()) return a.is_constant() ? a : b;
  if (!a.is_known() || !b.is_known()) return {};
  return compound(Kind::Broadcast, operands_of(Kind::Broadcast, a, b),
                  {0, std::max(bounds(a).high, bounds(b).high)});
}

ir::Shape Dims::broadcast(const ir::Shape& a, const ir::Shape& b) {
  const ir::Shape& shorter = a.size() < b.size() ? a : b;
  ir::Shape result = a.size() < b.size() ? b : a;
  const std::size_t offset = result.size() - shorter.size();
  for (std::size_t i = 0; i < shorter.size(); ++i)
    result[offset + i] = broadcast(result[offset + i], shorter[i]);
  return result;
}

Truth Dims::equal(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return std::nullopt;
  if (a == b || (a.is_constant() && b.is_constant())) return a == b;
  if (at_most(a, b) == false || at_most(b, a) == false) return false;
  if (a.is_constant()) std::swap(a, b);
  if (!b.is_constant()) return std::nullopt;
  // `2*n` is never odd.
  std::int64_t step = 0;
  std::int64_t offset = 0;
  for (const Term& term : expressions_[a.id()]) {
    if (term.coefficient == kUnbounded.low) return std::nullopt;
    if (term.atoms.empty()) offset = term.coefficient;
    if (!term.atoms.empty()) step = std::gcd(step, term.coefficient);
  }
  if (step < kLargestCount && ((offset % step) - (b.value() % step)) % step != 0) return false;
  return std::nullopt;
}

Truth Dims::at_most(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return std::nullopt;
  if (a.is_constant() && b.is_constant()) return a.value() <= b.value();
  const auto [entry, is_new] = orderings_.try_emplace({a, b});
  if (is_new && is_provably_at_most(a, b)) {
    entry->second = true;
  } else if (is_new && is_provably_at_most(add(b, 1), a)) {
    entry->second = false;
  }
  return entry->second;
}

bool Dims::is_provably_at_most(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return false;
  if (a == b || bounds(a).high <= bounds(b).low) return true;
  if (a.is_constant() && b.is_constant()) return false;
  if (bounds(subtract(b, a)).low >= 0) return true;
  const auto any_operand = [&](const Atom* atom, auto holds) {
    return atom && std::ranges::any_of(atom->operands, holds);
  };
  const Atom* quotient = as_atom(a, Kind::FloorDivide);
  return any_operand(as_atom(a, Kind::Min),
                     [&](Dim each) { return is_provably_at_most(each, b); }) ||
         any_operand(as_atom(b, Kind::Max),
                     [&](Dim each) { return is_provably_at_most(a, each); }) ||
         (quotient && bounds(quotient->operands[0]).low >= 0 &&
          bounds(quotient->operands[1]).low >= 0 && is_provably_at_most(quotient->operands[0], b));
}

Bounds Dims::bounds(Dim dim) const {
  if (!dim.is_symbol()) return dim.is_known() ? Bounds{dim.value(), dim.value()} : kUnbounded;
  Bounds sum{0, 0};
  for (const Term& term : expressions_[dim.id()]) {
    Bounds product{term.coefficient, term.coefficient};
    for (const std::int32_t atom : term.atoms) product = product * atoms_[atom].bounds;
    sum = sum + product;
  }
  return sum;
}

bool Dims::may_overflow(Dim dim) const {
  if (!dim.is_symbol()) return false;
  constexpr auto kCount = static_cast<double>(kLargestCount);
  double magnitude = 0;
  for (const Term& term : expressions_[dim.id()]) {
    double sizes = 1;
    double others = std::abs(static_cast<double>(term.coefficient));
    for (std::int32_t previous = -1; const std::int32_t atom : term.atoms) {
      const auto [low, high] = atoms_[atom].bounds;
      const double largest = std::max(-static_cast<double>(low), static_cast<double>(high));
      (atom != previous && largest <= kCount ? sizes : others) *= largest;
      previous = atom;
    }
    magnitude += std::min(sizes, kCount) * others;
  }
  return magnitude >= 0x1p63;
}

bool Dims::is_from_inputs(Dim dim) const { return all_atoms(dim, &Atom::is_from_inputs); }

bool Dims::is_from_shapes(Dim dim) const { return all_atoms(dim, &Atom::is_from_shapes); }

bool Dims::is_arithmetic(Dim dim) const { return all_atoms(dim, &Atom::is_arithmetic); }

bool Dims::has_namesake(Dim dim) const {
  return dim.is_symbol() && !all_atoms(dim, &Atom::has_no_namesake);
}

bool Dims::all_atoms(Dim dim, bool Atom::* property) const {
  if (!dim.is_symbol()) return dim.is_known();
  return std::ranges::all_of(expressions_[dim.id()], [&](const Term& term) {
    return std::ranges::all_of(term.atoms,
                               [&](std::int32_t atom) { return atoms_[atom].*property; });
  });
}

std::string Dims::to_string(Dim dim) const {
  if (!dim.is_symbol()) return dim.is_known() ? std::to_string(dim.value()) : "?";
  std::string text;
  for (const Term& term : expressions_[dim.id()] | std::views::reverse) {
    std::vector<std::string> factors;
    const std::string coefficient = std::to_string(term.coefficient);
    const std::string magnitude = coefficient.substr(term.coefficient < 0 ? 1 : 0);
    if (magnitude != "1" || term.atoms.empty()) factors.push_back(magnitude);
    for (const std::int32_t atom : term.atoms) {
      // A file's name may itself be an expression, such as `past + seq`.
      const bool needs_brackets = !as_atom(dim, Kind::Size) &&
                                  atoms_[atom].name.find_first_of("+-*/ ") != std::string::npos;
      factors.push_back(needs_brackets ? fmt::format("({})", format_atom(atom))
                                       : format_atom(atom));
    }
    if (term.coefficient < 0 || !text.empty()) text += term.coefficient < 0 ? '-' : '+';
    text += fmt::to_string(fmt::join(factors, "*"));
  }
  return text;
}

std::string Dims::name_of(Dim dim) const {
  if (!all_atoms(dim, &Atom::is_named)) return {};
  std::string name = to_string(dim);
  const auto namesake = named_.find(name);
  const bool is_taken =
      namesake != named_.end() && namesake->second != dim && is_from_inputs(namesake->second);
  return is_taken ? std::string() : name;
}

Dims::Parts Dims::take_apart(Dim symbol) {
  Polynomial terms = expand(symbol);
  Term last = std::move(terms.back());
  terms.pop_back();
  if (!terms.empty()) return {Kind::Sum, {intern(Polynomial{last}), intern(terms)}};
  if (last.coefficient != 1)
    return {Kind::Product, {intern(Polynomial{Term{last.atoms, 1}}), last.coefficient}};
  const std::int32_t atom = last.atoms.back();
  last.atoms.pop_back();
  if (last.atoms.empty()) return {atoms_[atom].kind, atoms_[atom].operands};
  return {Kind::Product, {intern(Polynomial{last}), as_dim(atom)}};
}

Dim Dims::put_together(const Parts& parts) {
  using Operation = Dim (Dims::*)(Dim, Dim);
  constexpr auto kOperations =
      std::to_array<Operation>({nullptr, &Dims::floor_divide, &Dims::min, &Dims::max,
                                &Dims::or_else, &Dims::broadcast, &Dims::add, &Dims::multiply});
  Dim result = parts.operands.front();
  for (const Dim operand : parts.operands | std::views::drop(1))
    result = (this->*kOperations[static_cast<std::size_t>(parts.kind)])(result, operand);
  return result;
}

std::vector<Dims::Monomial> Dims::terms_of(Dim dim) {
  std::vector<Monomial> terms;
  for (const Term& term : expand(dim)) {
    terms.push_back({term.coefficient});
    for (const std::int32_t atom : term.atoms) terms.back().atoms.push_back(as_dim(atom));
  }
  return terms;
}

Dim Dims::substitute(Dim dim, absl::FunctionRef<Dim(Dim atom)> replace) {
  if (!dim.is_symbol()) return dim;
  Dim sum = 0;
  for (auto& [coefficient, atoms] : terms_of(dim)) {
    for (Dim& atom : atoms) atom = replace(atom);
    sum = add(sum, multiply(product(atoms), coefficient));
  }
  return sum;
}

Dim Dims::substitute(Dim dim, Dim atom, Dim value) {
  return substitute(dim, [&](Dim each) {
    Parts parts = take_apart(each);
    if (each == atom || parts.kind == Kind::Size) return each == atom ? value : each;
    for (Dim& operand : parts.operands) operand = substitute(operand, atom, value);
    return put_together(parts);
  });
}

std::string Dims::format_atom(std::int32_t atom) const {
  constexpr auto kFunctions =
      std::to_array<std::string_view>({"", "floor_div", "min", "max", "or", "broadcast"});
  const Atom& entry = atoms_[atom];
  if (entry.kind == Kind::Size) return entry.name.empty() ? fmt::format("?{}", atom) : entry.name;
  std::vector<std::string> operands;
  for (const Dim operand : entry.operands) operands.push_back(to_string(operand));
  return fmt::format("{}({})", kFunctions[static_cast<std::size_t>(entry.kind)],
                     fmt::join(operands, ", "));
}

Polynomial Dims::expand(Dim dim) const {
  if (dim.is_symbol()) return expressions_[dim.id()];
  return dim == 0 ? Polynomial() : Polynomial{Term{.coefficient = dim.value()}};
}

Dim Dims::intern(std::optional<Polynomial> polynomial) {
  if (!polynomial) return {};
  if (polynomial->empty()) return 0;
  if (polynomial->back().atoms.empty()) return polynomial->back().coefficient;
  const auto [entry, is_new] =
      interned_.try_emplace(*polynomial, Dim::symbol(std::ssize(expressions_)));
  if (is_new) expressions_.push_back(std::move(*polynomial));
  return entry->second;
}

Dim Dims::add_atom(Atom atom) {
  atoms_.push_back(std::move(atom));
  return as_dim(static_cast<std::int32_t>(atoms_.size() - 1));
}

Dim Dims::as_dim(std::int32_t atom) { return intern(Polynomial{Term{{atom}, 1}}); }

Dim Dims::compound(Kind kind, std::vector<Dim> operands, Bounds bounds) {
  if (bounds.low == bounds.high) return bounds.low;
  // What wraps around does not divide or compare as the polynomial does.
  if (std::ranges::any_of(operands, [&](Dim operand) { return may_overflow(operand); })) return {};
  if (const auto found = compounds_.find(std::pair(kind, operands)); found != compounds_.end()) {
    return found->second;
  }
  Atom atom{.kind = kind,
            .operands = operands,
            .bounds = bounds,
            .is_from_inputs = kind != Kind::Or,
            .is_named = kind != Kind::Or,
            .is_arithmetic = kind == Kind::FloorDivide};
  for (const Dim operand : operands) {
    atom.is_from_inputs = atom.is_from_inputs && is_from_inputs(operand);
    atom.is_from_shapes = atom.is_from_shapes && is_from_shapes(operand);
    atom.is_named = atom.is_named && all_atoms(operand, &Atom::is_named);
    atom.is_arithmetic = atom.is_arithmetic && is_arithmetic(operand);
    atom.has_no_namesake = atom.has_no_namesake && !has_namesake(operand);
    for (const Term& term : expand(operand)) {
      for (const std::int32_t inner : term.atoms)
        atom.depth = std::max(atom.depth, atoms_[inner].depth + 1);
    }
  }
  constexpr std::size_t kMostOperands = 4;
  if (atom.depth > kDeepestAtom || operands.size() > kMostOperands) return {};
  const Dim dim = add_atom(std::move(atom));
  compounds_.emplace(std::pair(kind, std::move(operands)), dim);
  return dim;
}

const Dims::Atom* Dims::as_atom(Dim dim, Kind kind) const {
  if (!dim.is_symbol()) return nullptr;
  const Polynomial& terms = expressions_[dim.id()];
  if (terms.size() != 1 || terms[0].coefficient != 1 || terms[0].atoms.size() != 1) return nullptr;
  const Atom& atom = atoms_[terms[0].atoms[0]];
  return atom.kind == kind ? &atom : nullptr;
}

std::vector<Dim> Dims::operands_of(Kind kind, Dim a, Dim b) const {
  std::vector<Dim> operands;
  for (const Dim dim : {a, b}) {
    if (const Atom* atom = as_atom(dim, kind)) {
      operands.insert(operands.end(), atom->operands.begin(), atom->operands.end());
    } else {
      operands.push_back(dim);
    }
  }
  std::ranges::sort(operands);
  operands.erase(std::ranges::unique(operands).begin(), operands.end());
  return operands;
}

}  // namespace regraft::analysis
