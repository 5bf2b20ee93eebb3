// The one syntax of patterns, guards and rewrites.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "matcher/syntax/datum.h"
#include "matcher/syntax/source.h"

namespace regraft::matcher {

struct Builtin;
struct Function;
struct Pattern;

/// Where a match keeps what a name binds.
using Slot = std::uint32_t;

enum class Operator : std::uint8_t {
  Or,
  And,
  Not,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  In,
  NotIn,
  Either,  ///< `A | B`
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  Negate,
  About,  ///< `~0.5`
};

struct Expr {
  /// Each with what `operands` holds.
  enum class Kind : std::uint8_t {
    Literal,
    Name,
    List,           ///< The items.
    Comprehension,  ///< The item, then `For` and `If` clauses.
    For,            ///< What is walked, then the names that take its items.
    If,             ///< The condition.
    Call,           ///< The arguments.
    Keyword,        ///< `name=value`: the value.
    Star,           ///< `*xs`: the list.
    DoubleStar,     ///< `**rest`: the attributes.
    Member,         ///< `x.name`: x.
    Index,          ///< The list and the index.
    Slice,          ///< The list, then start, stop and step, each `none` if left out.
    Unary,          ///< The operand.
    Binary,         ///< The two operands.
    Comparison,     ///< One more than there are `operators`: `a < b <= c`.
    Test,           ///< `v is PATTERN`: v and the pattern, then the names that it shares.
    Conditional,    ///< `a if c else b`: c, a and b.
    Optional,       ///< `b?`: b.
    Keep,           ///< `keep(Op(...))`, once it is checked: the call of the op.
    Unpack,  ///< For `a, *b = list`: the list, how many names, and which has a star or `none`.
  };

  Kind kind = Kind::Literal;
  Span span;
  std::vector<Expr> operands;
  std::vector<Operator> operators;
  Datum literal;
  std::string name;  ///< Of a name, a keyword, a member, or what is called.
  Span name_span;
  std::optional<std::string> domain;  ///< Of a call, if it is written.
  bool is_optional_call = false;      ///< `Cast?(x)`
  int height = 1;

  // What the checker found a name or a call to mean.
  std::optional<Slot> slot;  ///< Of a name, or of the class of ops or subgraph that is called.
  std::shared_ptr<const Expr> let;
  bool is_parameter = false;  ///< Then `let` is its value.
  std::shared_ptr<const Builtin> builtin;
  std::shared_ptr<const Function> function;
  std::shared_ptr<const Pattern> pattern;  ///< Of a test.

  bool is_wildcard() const { return kind == Kind::Name && name == "_"; }
  /// `Capitalized(...)` and `domain.anything(...)` are ops.
  bool is_op_call() const {
    return kind == Kind::Call && (domain || (name[0] >= 'A' && name[0] <= 'Z'));
  }
};

/// `a, b = value` or `value` alone, `for a, b in value: body`, `while value: body`, `assert value`.
enum class LineKind : std::uint32_t { Plain, For, While, Assert };

/// A line of a pattern or of a rewrite.
struct Statement {
  std::vector<Expr> targets;  ///< Names, each perhaps in a `Star` or an `Optional`.
  Expr value;
  std::vector<Statement> body;
  LineKind kind = LineKind::Plain;

  bool is_loop() const { return !body.empty(); }
};

/// The name in a statement's target.
inline const Expr& target_name(const Expr& target) {
  return target.kind == Expr::Kind::Name ? target : target.operands[0];
}

}  // namespace regraft::matcher
