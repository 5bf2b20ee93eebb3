// Evaluates the expressions of guards and rewrites.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "matcher/run/builder.h"
#include "matcher/run/machine.h"

namespace regraft::matcher {

/// Whether each guard is provably true of what is bound. The slots and the arena stay as they were.
bool proves(std::span<const code::Expr> guards, Machine& machine);

/// The results of what `compile_body` has made, for a frame with its parameters. Only lines that
/// make nodes need a builder.
std::vector<Datum> run_body(const Code& code, const Frame& frame, analysis::Facts& facts,
                            Builder* builder);

/// What it assigns, such as the value of a `let`, stays bound until the caller's checkpoint ends.
class Interpreter {
 public:
  /// Only a rewrite needs a builder.
  explicit Interpreter(Machine& machine, Builder* builder = nullptr)
      : machine_(machine), code_(machine.code()), builder_(builder) {}

  /// Throws `PastLimit` at the expression if it takes too many steps.
  View evaluate(const code::Expr& expr) {
    if (expr.kind != code::Expr::Kind::Name) return compute(expr);
    machine_.budget.spend(1);
    return machine_.or_none(expr.index);
  }

  /// Runs the lines of a rewrite or of a function.
  void run(Range<code::Line> lines);

  /// Gives the names of a `for` an item. False if they are several, and it does not have as many.
  bool take_item(std::span<const code::Expr> names, View item);
  /// Binds the names that a test's pattern shares with what is around it.
  void share_names(const code::Expr& test);

 private:
  // rewrite.cc
  void assign(const code::Line& line);
  void repeat(const code::Line& loop);
  void repeat_while(const code::Line& loop);
  void check_assertion(const code::Line& line);
  /// Counts iterations. Past the limit it gives the loop up, and returns false.
  bool may_iterate(const code::Line& loop, std::size_t count);
  View call_subgraph(const code::Expr& call);
  View split_into_list(const code::Expr& call);
  /// Ends a rewrite. In a guard, what the line would have assigned is unknown.
  void give_up(const code::Line& line, std::string reason);
  /// The op and the operands of a call of an op.
  NodeRequest request(const code::Expr& call);
  View build(const code::Expr& expr, std::string type, std::span<const View> inputs);

  View compute(const code::Expr& expr);
  View dispatch(const code::Expr& expr);
  View operand(const code::Expr& expr, std::size_t index) {
    return evaluate(code_.operand(expr, index));
  }
  /// Evaluates an operand whose every item may be looked at.
  View read(const code::Expr& expr);

  View let(const code::Expr& expr);
  View member(const code::Expr& expr);
  View slice(const code::Expr& expr);
  View unpack(const code::Expr& expr);
  View negative(const code::Expr& expr);
  View binary(const code::Expr& expr);
  View logical(const code::Expr& expr);
  View comparison(const code::Expr& expr);
  View call_builtin(const code::Expr& expr);
  View call_function(const code::Expr& expr);
  View test(const code::Expr& expr);
  View list(const code::Expr& expr);

  // These push items on the stack, for the list that starts at `base`. False if how many there are
  // is not known.
  bool spread(const code::Expr& item, std::size_t base);
  bool spread_operands(const code::Expr& expr, std::size_t base);
  bool comprehend(const code::Expr& comprehension, std::size_t clause, std::size_t base);

  Machine& machine_;
  const Code& code_;
  Builder* builder_;
  std::size_t rounds_ = 0;  ///< Of loops.
};

}  // namespace regraft::matcher
