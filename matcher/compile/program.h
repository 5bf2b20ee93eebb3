// A rule's pattern, guards and rewrite as a tree, checked and with every name resolved. What runs
// is the code that `matcher/lower` makes of it.
#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "matcher/builtins/ends.h"
#include "matcher/syntax/datum.h"
#include "matcher/syntax/syntax.h"

namespace regraft::matcher {

struct Block;

struct OpName {
  std::string domain;
  std::string type;
  auto operator<=>(const OpName&) const = default;
};

/// `_`
struct Wildcard {};

/// A name. The first datum that it meets must also fit the line that defines it, if one does.
struct Binding {
  Slot slot;
  std::shared_ptr<const Pattern> definition;
};

/// `2`, `~0.7071`, `"NOTSET"`, `none`
struct Literal {
  Datum value;
  bool is_approximate = false;
};

/// `[a, 0, *_]`
struct ListPattern {
  std::vector<Pattern> items;
};

/// `A | B`
struct Alternatives {
  std::vector<Pattern> options;
};

/// `Op(inputs..., keyword=..., **rest)`
struct NodePattern {
  std::vector<OpName> ops;
  std::optional<Slot> op_slot;  ///< For a class of ops.
  bool may_be_missing = false;  ///< `Op?(x)`
  std::vector<Pattern> inputs;
  std::vector<std::string> keywords;
  std::vector<Pattern> keyword_values;
  std::shared_ptr<const Pattern> rest;
  /// The names of a line such as `a, b = ...`. Without them, the pattern stands for the first
  /// output.
  std::vector<Pattern> outputs;

  bool is_constant() const { return ops.size() == 1 && ops.front() == OpName{"", "Constant"}; }
};

/// A use of a named pattern: a copy of its body, whose parameters must then fit the arguments.
struct Expansion {
  std::shared_ptr<const Block> body;
  std::vector<Slot> parameters;
  std::vector<Pattern> arguments;
};

/// The names of a pattern that is matched many times, each of which then stands for a list.
struct Collection {
  /// Bound again each time.
  std::vector<Slot> private_slots;
  /// For each of the pattern's names, its private slot and the slot of its list.
  std::vector<std::pair<Slot, Slot>> lists;
};

/// `*Transpose(xs)`: a run whose items all fit one pattern.
struct Each {
  std::shared_ptr<const Pattern> item;
  Collection names;
};

/// `input("image")`, `output(0, Softmax(x))`. As a root, it counts as an op of that name.
struct EndPattern {
  End end;
  Slot slot;                          ///< Binds the value, whether it has a name or not.
  std::shared_ptr<const Expr> which;  ///< A name or a position. Null for `_`.
  std::shared_ptr<const Pattern> definition;
};

struct Pattern {
  std::variant<Wildcard, Binding, Literal, ListPattern, Alternatives, NodePattern, Expansion, Each,
               EndPattern>
      form;
  bool may_be_absent = false;  ///< `b?`
  bool is_run = false;         ///< `*xs`
  Span span;
};

/// A line that is reached forward, through the users of a value that is already bound.
struct Search {
  struct Anchor {
    Slot slot;
    int distance;  ///< How many nodes may be between it and the line's result, that one included.
  };
  Pattern pattern;
  std::vector<Anchor> anchors;  ///< Without any, the line is found among the model's ends.
};

/// `ys = users(x, pattern, guard)`
struct Gathering {
  Search search;
  std::optional<Expr> guard;
  Slot result = 0;
  bool is_root = false;
  /// If `x` is a list, its slot. The search then starts from each item in turn.
  std::optional<Slot> items;
  Collection names;
};

/// The lines of one `match`, in the order in which they are tried.
struct Block {
  Pattern root;
  std::vector<Search> searches;
  std::vector<Gathering> gatherings;
  std::vector<Expr> guards;  ///< Of a named pattern.
};

/// A line of a rewrite or of a function.
struct Assignment {
  struct Target {
    std::optional<Slot> slot;      ///< Where later lines find it; none for `_`.
    std::optional<Slot> replaces;  ///< The matched value, or values, that it defines again.
    bool is_list = false;
  };
  std::vector<Target> targets;
  Expr value;
  /// Of a loop: what is run in each iteration.
  std::vector<Assignment> body;
  /// Of a loop: the slots from before it that its body assigns.
  std::vector<Slot> carried;
  LineKind kind = LineKind::Plain;
};

/// A call of a file's function: a copy of its body, with slots of its own.
struct Function {
  std::vector<Slot> parameters;
  std::vector<Assignment> lines;
  Expr result;
};

struct Program {
  Block block;
  std::vector<Expr> guards;
  std::vector<Assignment> rewrite;

  std::size_t slot_count = 0;
  /// The pattern's names, in the order in which they first appear.
  std::vector<std::pair<std::string, Slot>> names;
  /// The ops that the root may be.
  std::vector<OpName> root_ops;
  /// How many nodes may be between the root and the farthest value that the pattern sees.
  int depth = 0;
  bool is_builtin = false;  ///< See `PastLimit`.

  std::vector<EndPattern> ends;
  bool adds_ends = false;  ///< Whether it may call `new_input` or `new_output`.

  /// Matched nodes must have no users outside the match, but for the values that the rewrite
  /// defines again, and the nodes that make `shared` values.
  bool shares_all = false;
  std::vector<Slot> shared;
  std::vector<Slot> redefined;
};

}  // namespace regraft::matcher
