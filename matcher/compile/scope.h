// The names that are in force while a rule is compiled.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "matcher/builtins/static_type.h"
#include "matcher/compile/definitions.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

struct Variable {
  enum class Origin : std::uint8_t {
    Operand,  ///< An input or an operand in the pattern.
    Line,     ///< The result of a line of the pattern.
    Class,    ///< The op that a class matched.
    Let,
    Computed,  ///< By a line of the rewrite, or a comprehension.
  };

  std::string name;
  Origin origin = Origin::Operand;
  StaticType type;
  Slot slot = 0;
  std::shared_ptr<const Expr> let;
  std::shared_ptr<const Pattern> definition;
  bool is_carried = false;  ///< By a loop, whose lines assign it in its own slot.
};

/// What the scopes of one rule, and of the named patterns and functions that it uses, have in
/// common.
struct Compilation {
  Diagnostics& diagnostics;
  Settings settings;
  bool defines_support = false;
  std::string_view binder = "pattern";  ///< What binds names, for messages.
  std::vector<std::pair<OpName, Span>> made_ops;
  Slot slot_count = 0;
  /// The heads of the named patterns and functions that are being written out.
  std::vector<const Expr*> expanding;
  /// As in `Program`.
  std::vector<EndPattern> ends;
  bool adds_ends = false;
  std::size_t pattern_size = 0;
  std::size_t call_count = 0;
  /// Of the expression being checked, and the most that was reached inside it.
  int depth = 0, deepest = 0;

  void error(const Span& span, std::string message) const {
    diagnostics.error(span, std::move(message));
  }
  void warning(const Span& span, std::string message) const {
    diagnostics.warning(span, std::move(message));
  }
};

class Scope {
 public:
  Scope(Compilation& compilation, const Definitions& definitions)
      : compilation_(compilation), definitions_(definitions) {}

  Compilation& compilation() const { return compilation_; }
  const Definitions& definitions() const { return definitions_; }
  void error(const Span& span, std::string message) const {
    compilation_.error(span, std::move(message));
  }

  /// The latest of that name. The pointer lasts until the next declaration.
  const Variable* find(std::string_view name) const;
  /// Gives the name a new slot, and hides any earlier variable of that name.
  Variable& declare(const Expr& name, Variable::Origin origin, StaticType type);

  /// Brings back a variable that a later one has hidden.
  void restore(Variable variable) { variables_.push_back(std::move(variable)); }

  /// Records the line that the variable in `slot` is a result of.
  void define(Slot slot, std::shared_ptr<const Pattern> definition);

  const std::vector<Variable>& variables() const { return variables_; }
  /// Forgets all but the first `count` variables.
  void truncate(std::size_t count) { variables_.resize(count); }

  /// Reports a name that nothing binds, and suggests one that something does.
  void report_unbound(const Expr& name) const;

  /// After a mistake in the pattern, nobody knows which names it would have bound.
  bool is_open = false;

 private:
  Compilation& compilation_;
  const Definitions& definitions_;
  std::vector<Variable> variables_;
};

}  // namespace regraft::matcher
