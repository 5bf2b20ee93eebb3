// Turns one line's expression into a pattern.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "matcher/compile/program.h"
#include "matcher/compile/scope.h"

namespace regraft::matcher {

/// A pattern, and what the matcher and the driver need to know of it beforehand.
struct CompiledPattern {
  Pattern pattern;
  int depth = 0;
  /// The slots that every match binds to a value, and how far behind the result each may be.
  std::map<Slot, int> anchors;
  /// The slots that some match binds.
  std::set<Slot> mentioned;
  /// The ops that may make the result; nothing if any value would do.
  std::optional<std::set<OpName>> ops;
};

class PatternCompiler {
 public:
  explicit PatternCompiler(Scope& scope) : scope_(scope) {}

  /// A pattern for a datum of type `wanted`. Names that are new are declared with that type.
  CompiledPattern compile(const Expr& expr, StaticType wanted);

  /// `a, b = value`. Declares the targets, and returns what the line's node has to fit.
  CompiledPattern compile_line(const std::vector<Expr>& targets, const Expr& value);

  struct Mark {
    std::size_t variable_count;
    Slot slot_count;
  };
  Mark mark() const;
  /// From here on, each name that was declared since `start` is a list.
  Collection collect_since(Mark start);

 private:
  CompiledPattern dispatch(const Expr& expr, StaticType wanted);
  CompiledPattern name(const Expr& expr, StaticType wanted);
  CompiledPattern literal(const Expr& expr, StaticType wanted);
  CompiledPattern list(const Expr& expr, StaticType wanted);
  CompiledPattern item(const Expr& expr, StaticType wanted);
  CompiledPattern each(const Expr& expr, StaticType wanted);
  CompiledPattern alternatives(const Expr& expr, StaticType wanted);
  CompiledPattern node(const Expr& call);
  CompiledPattern expansion(const Expr& call);
  CompiledPattern end(const Expr& call, End end);
  CompiledPattern fail(const Span& span, std::string message);

  Scope& scope_;
  /// For each result of an earlier line, that line.
  std::map<Slot, CompiledPattern> lines_;
  std::size_t output_count_ = 1;  ///< For the next node.
};

/// The lines of a `match`.
struct CompiledBlock {
  Block block;
  CompiledPattern root;
  /// The results of the root's line; it gets an unnamed one if it names none.
  std::vector<Assignment::Target> root_targets;
  bool is_root_named = false;
  /// The results of each line that is found through users.
  std::vector<std::vector<Slot>> side_lines;
};

/// Declares the pattern's names in `scope`.
CompiledBlock compile_block(const Span& text, Scope& scope);

}  // namespace regraft::matcher
