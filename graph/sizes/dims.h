// The algebra of symbolic dimensions.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/ir/type.h"
#include "graph/sizes/bounds.h"
#include "graph/sizes/polynomial.h"

namespace regraft::analysis {

using ir::Dim;

/// Provably true, provably false, or nothing.
using Truth = std::optional<bool>;

inline Truth negate(Truth truth) { return truth ? Truth(!*truth) : std::nullopt; }

/// Gives each expression over a model's unknown sizes one `Dim`, so that equal forms are equal
/// integers. An expression is a polynomial over atoms: sizes, and the results of `//`, `min`,
/// `max`, `or` and broadcasting that did not simplify. Any operation on an unknown `Dim` gives an
/// unknown one.
///
/// A size may be 0 or 1. That of a graph input is assumed to be below 2^31.
class Dims {
 public:
  /// `Shapes` is for an inner size that follows from other sizes, by a rule that is not kept.
  enum class Origin : std::uint8_t { GraphInput, Shapes, Inner };

  /// A size that is not known to equal any other.
  Dim fresh(Origin origin);
  /// The size that a file calls `name`. Unknown if the name is an exporter's word for "unknown".
  Dim named(std::string_view name, Origin origin);
  /// The size of an input's axis, whatever other axes are called. The first axis with a name keeps
  /// it; messages call a later one, its namesake, by `place`.
  Dim input_axis(std::string_view name, std::string place);

  Dim add(Dim a, Dim b);
  Dim subtract(Dim a, Dim b);
  Dim multiply(Dim a, Dim b);
  Dim product(std::span<const Dim> factors);
  /// Unknown unless `b` divides `a` as a polynomial.
  Dim divide_exactly(Dim a, Dim b);
  /// Both, without the factors that all their terms have. They must be known.
  std::pair<Dim, Dim> cancel(Dim a, Dim b);
  /// As Python's `//` and `%`, where `b` is not 0.
  Dim floor_divide(Dim a, Dim b);
  Dim modulo(Dim a, Dim b);
  Dim min(Dim a, Dim b);
  Dim max(Dim a, Dim b);
  /// As Python's `a or b`, which is what a Reshape makes of an entry `a` of its target. Exporters
  /// never mean it, so it counts as not from the inputs, and no rewrite computes it.
  Dim or_else(Dim a, Dim b);
  /// The size that two sizes broadcast to, where they do.
  Dim broadcast(Dim a, Dim b);
  ir::Shape broadcast(const ir::Shape& a, const ir::Shape& b);

  Truth equal(Dim a, Dim b);
  Truth at_most(Dim a, Dim b);
  Bounds bounds(Dim dim) const;
  /// Whether computing it in int64 may wrap around. Different sizes are assumed to multiply to less
  /// than 2^44, as those of a tensor in memory do.
  bool may_overflow(Dim dim) const;
  /// Whether the shapes of the graph's inputs settle it.
  bool is_from_inputs(Dim dim) const;
  /// Whether no data can change it, even if it has no expression in the inputs' sizes.
  bool is_from_shapes(Dim dim) const;
  /// Whether it needs no more than sums, products and quotients of sizes.
  bool is_arithmetic(Dim dim) const;
  /// Whether it depends on an axis that has the name of an earlier one.
  bool has_namesake(Dim dim) const;

  /// `3`, `batch*seq`, `min(64, seq)`; a size without a name is `?` and a number.
  std::string to_string(Dim dim) const;
  /// Its text, if the file has a name for every size in it; otherwise nothing.
  std::string name_of(Dim dim) const;

  enum class Kind : std::uint8_t { Size, FloorDivide, Min, Max, Or, Broadcast, Sum, Product };
  struct Parts {
    Kind kind;
    std::vector<Dim> operands;
  };
  /// The last step in computing a symbol.
  Parts take_apart(Dim symbol);
  /// The inverse of `take_apart`, for anything but a size.
  Dim put_together(const Parts& parts);

  struct Monomial {
    std::int64_t coefficient;
    std::vector<Dim> atoms;
  };
  /// `dim` must be known.
  std::vector<Monomial> terms_of(Dim dim);
  /// The polynomial with each atom replaced. It does not look inside the atoms.
  Dim substitute(Dim dim, absl::FunctionRef<Dim(Dim atom)> replace);
  /// `dim` with `value` for `atom` at any depth.
  Dim substitute(Dim dim, Dim atom, Dim value);

 private:
  struct Atom {
    Kind kind;
    std::vector<Dim> operands;
    std::string name;
    Bounds bounds;
    bool is_from_inputs;
    bool is_from_shapes = true;
    bool is_named = false;
    bool is_arithmetic = true;
    bool has_no_namesake = true;
    int depth = 0;
  };

  Polynomial expand(Dim dim) const;
  Dim intern(std::optional<Polynomial> polynomial);
  Dim add_atom(Atom atom);
  Dim as_dim(std::int32_t atom);
  Dim floor_divide_by(Dim a, std::int64_t divisor);
  bool is_zero_whenever(Dim dim, Dim cause);
  Dim compound(Kind kind, std::vector<Dim> operands, Bounds bounds);
  /// The atom that `dim` is, if it is one of this kind.
  const Atom* as_atom(Dim dim, Kind kind) const;
  /// The operands of `a` and `b`, taken apart where they are of this kind; sorted, each once.
  std::vector<Dim> operands_of(Kind kind, Dim a, Dim b) const;
  bool all_atoms(Dim dim, bool Atom::* property) const;
  bool is_provably_at_most(Dim a, Dim b);
  std::string format_atom(std::int32_t atom) const;

  std::deque<Atom> atoms_;
  std::deque<Polynomial> expressions_;
  absl::flat_hash_map<Polynomial, Dim> interned_;
  absl::flat_hash_map<std::pair<Kind, std::vector<Dim>>, Dim> compounds_;
  absl::flat_hash_map<std::string, Dim> named_;
  // Earlier answers: inference and guards ask about the same few symbols at every node.
  absl::flat_hash_map<std::pair<Dim, Dim>, Dim> products_, quotients_;
  absl::flat_hash_map<std::pair<Dim, Dim>, Truth> orderings_;
};

}  // namespace regraft::analysis
