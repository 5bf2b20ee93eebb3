// A rule in the compact form that runs: the records of one image, in which names, ops, members and
// functions are integers. `matcher/compile/program.h` says what each part means.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "matcher/builtins/builtins.h"
#include "matcher/compile/program.h"
#include "matcher/lower/image.h"
#include "matcher/lower/key.h"

namespace regraft::matcher {
namespace code {

constexpr Slot kNoSlot = UINT32_MAX;

/// A `Span`, for `Code::span`. The first snippet is 1, and 0 is in no text.
struct Place {
  std::uint32_t snippet = 0, begin = 0, end = 0;
};

struct OpName {
  std::uint32_t opcode = 0;  ///< As in `ir::Op`.
  Text domain, type;
};

struct Expr {
  /// Each with what its `index` and its `detail` are. Operands are as in the tree.
  enum class Kind : std::uint16_t {
    Name,       ///< Its slot.
    Let,        ///< The slot that keeps its value; an `Expr`.
    Parameter,  ///< Its place among the parameters.
    Scalar,     ///< A `View`.
    String,     ///< A `Text`.
    List,
    Comprehension,
    For,
    If,
    Builtin,   ///< Its place among the built-ins.
    Function,  ///< A `Function`.
    Op,        ///< The slot of a class, or none; an `OpName`.
    Keep,
    Subgraph,  ///< A call of the one in its slot.
    Keyword,   ///< A `Text`.
    Star,
    DoubleStar,
    DType,  ///< The first of the members of a tensor or a node.
    Rank,
    Shape,
    Value,
    Node,
    Metadata,
    OwnName,
    Index,
    Slice,
    Unpack,
    Not,
    Negate,
    Arithmetic,
    And,
    Or,
    Comparison,  ///< An array of `Operator`.
    Test,        ///< A `Pattern`. The operands are the subject, and the names that it shares.
    Conditional,
  };

  Kind kind = Kind::Scalar;
  Operator op = Operator::Or;  ///< Of arithmetic.
  bool has_star = false;       ///< Among its operands.
  std::uint32_t index = 0;
  std::uint32_t detail = 0;
  Range<Expr> operands;
  Place place;

  bool is_member() const { return kind >= Kind::DType && kind <= Kind::OwnName; }
};

struct Pattern {
  /// Each with what its `parts` and its `detail` are.
  enum class Kind : std::uint8_t {
    Wildcard,
    Binding,       ///< Its definition, if it has one.
    Literal,       ///< An `Expr` of scalars, strings and lists.
    About,         ///< The same, after a `~`.
    List,          ///< The items.
    Alternatives,  ///< The options.
    Node,          ///< The inputs; a `NodePattern`.
    Expansion,     ///< The arguments; an `Expansion`.
    Each,          ///< The item; a `Collection`.
    End,           ///< Its definition, if it has one; an `EndPattern`.
  };

  Kind kind = Kind::Wildcard;
  bool may_be_absent = false, is_run = false;
  /// Of a literal: it is compared as the node would read it, so that `axis=-1` is the last axis.
  bool is_normalized = false;
  Slot slot = kNoSlot;  ///< Of a name, or of a node's class of ops.
  Range<Pattern> parts;
  std::uint32_t detail = 0;
  Place place;

  bool is_literal() const { return kind == Kind::Literal || kind == Kind::About; }
};

struct Keyword {
  Text name;
  Pattern value;
};

struct NodePattern {
  Range<OpName> ops;
  Range<Keyword> keywords;
  Range<Pattern> outputs;
  Ref<Pattern> rest;
  std::uint16_t runs = 0;  ///< Among the inputs.
  bool may_be_missing = false;
  bool is_constant = false;  ///< Then an initializer will do.
};

struct EndPattern {
  End end;
  Slot slot;
  Range<Expr> which;  ///< One or none.
};

struct Collection {
  struct List {
    Slot item, list;
  };
  Range<Slot> private_slots;
  Range<List> lists;
};

struct Search {
  Pattern pattern;
  Range<matcher::Search::Anchor> anchors;
};

struct Gathering {
  Search search;
  Range<Expr> guard;  ///< One or none.
  Slot result = 0, items = kNoSlot;
  Collection names;
  std::uint32_t is_root = 0;
};

struct Block {
  Pattern root;
  Range<Search> searches;
  Range<Gathering> gatherings;
  Range<Expr> guards;
};

struct Expansion {
  Ref<Block> body;
  Range<Slot> parameters;
};

struct Line {
  struct Target {
    Slot slot, replaces;
    std::uint32_t is_list;
  };
  Range<Target> targets;
  Expr value;
  Range<Line> body;
  Range<Slot> carried;
  LineKind kind = LineKind::Plain;
};

struct Function {
  Range<Slot> parameters;
  Range<Line> lines;
  Expr result;
};

/// The way from the root to a value: each step takes an input, or an operand by its keyword, of the
/// node that makes the value so far. The root's is null.
struct Position {
  Ref<Position> parent;
  std::uint32_t input = 0;
  Text keyword;
};

/// Something that can be asked at a root with no backtracking. Its answer is a `Key`.
struct Question {
  /// The cheapest first.
  enum class Kind : std::uint32_t {
    Op,         ///< Which op makes the value at the position?
    SomeInput,  ///< Does one of `ops` make an input of that node?
    Literal,    ///< Which literal could the value at the position fit?
    Value,      ///< What does the expression come to?
    Holds,      ///< Is the expression true?
  };
  struct Binding {
    Slot slot;
    Ref<Position> position;
  };

  Key identity = 0;  ///< The same in every rule that asks the same, whatever its names are.
  Kind kind = Kind::Op;
  Ref<Position> position;
  Range<Key> ops;
  Range<Binding> bindings;  ///< Of the expression's names. The others are absent.
  Range<Expr> expr;         ///< One or none.
};

struct Test {
  Ref<Question> question;
  Range<Key> answers;  ///< Those with which it passes.
};

struct Program {
  struct Name {
    Text text;
    Slot slot;
  };

  Block block;
  Range<Expr> guards;
  Range<Line> rewrite;
  /// Wherever the pattern and the guards fit, all the tests of one of these pass.
  Range<Range<Test>> paths;

  Range<Name> names;
  Range<OpName> root_ops;
  Range<Slot> shared, redefined;
  Range<EndPattern> ends;
  std::uint32_t adds_ends = 0;
  /// What the image refers to by name, and `Code::Links` has.
  Range<Text> builtins, parameters;
  std::uint32_t snippet_count = 0, slot_count = 0;
  std::uint16_t depth = 0;
  bool is_builtin = false, shares_all = false;
};

}  // namespace code

/// An image, linked to what cannot be in it. It is immutable, and copies share it.
class Code : public Image {
 public:
  struct Links {
    std::vector<std::shared_ptr<const Builtin>> builtins;
    std::vector<Datum> parameters;
    std::function<std::shared_ptr<const Snippet>(std::uint32_t)> snippet;
    /// Both are empty for a rule that was compiled with the program.
    std::string image;
    std::optional<Program> tree;
  };

  Code(std::string_view image, std::shared_ptr<const Links> links)
      : Image(image), program_(&root<code::Program>()), links_(std::move(links)) {}

  const code::Program* operator->() const { return program_; }

  template <typename T>
  const T& detail(const auto& record) const {
    return (*this)[Ref<T>{record.detail}];
  }
  const code::Expr& operand(const code::Expr& expr, std::size_t index) const {
    return (*this)[expr.operands][index];
  }
  std::span<const Operator> operators(const code::Expr& comparison) const {
    return (*this)[Range<Operator>{comparison.detail, comparison.operands.size - 1}];
  }
  const Builtin& builtin(const code::Expr& call) const { return *links_->builtins[call.index]; }
  /// Whether it asks what the target supports, as a lowering does.
  bool reads_target() const;
  const Datum& parameter(const code::Expr& name) const { return links_->parameters[name.index]; }
  OpName name_of(const code::OpName& op) const {
    return {std::string((*this)[op.domain]), std::string((*this)[op.type])};
  }

  /// Whether the op bears the name of one that the root may be.
  bool has_root(const ir::Op& op) const;
  /// Whether it matches or adds an input or an output, and so changes the interface.
  bool is_at_ends() const { return !program_->ends.empty() || program_->adds_ends != 0; }
  Span span(code::Place place) const;
  /// What it was lowered from. Only a rule that was loaded from its text has that.
  const Program& tree() const { return links_->tree.value(); }
  bool has_tree() const { return links_->tree.has_value(); }

 private:
  const code::Program* program_;
  std::shared_ptr<const Links> links_;
};

/// What each slot binds in a match. An empty slot reads as `none`.
using Frame = std::vector<std::optional<Datum>>;

}  // namespace regraft::matcher
