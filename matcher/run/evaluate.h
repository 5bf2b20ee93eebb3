// Evaluates checked expressions.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/facts/facts.h"
#include "matcher/builtins/budget.h"
#include "matcher/compile/program.h"
#include "matcher/run/builder.h"

namespace regraft::matcher {

/// Serves one state of a frame: it remembers what each `let` came to.
class Interpreter {
 public:
  /// Only a rewrite needs a builder.
  Interpreter(Frame& frame, analysis::Facts& facts, Builder* builder = nullptr)
      : frame_(frame), facts_(facts), builder_(builder) {}
  /// For guards, whose steps also count against the match that they are part of.
  Interpreter(Frame& frame, analysis::Facts& facts, Budget& matching)
      : frame_(frame), facts_(facts), matching_(&matching) {}

  /// Throws an `Error` at the expression if it takes too many steps.
  Datum evaluate(const Expr& expr);
  bool proves(std::span<const Expr> guards);

  /// Runs the lines of a rewrite or of a function.
  void run(std::span<const Assignment> lines);

 private:
  // rewrite.cc
  void assign(const Assignment& line);
  void repeat(const Assignment& loop);
  Datum::List split_into_list(const Expr& call);
  /// Ends a rewrite. In a guard, what the line would have assigned is unknown.
  void give_up(const Assignment& line, std::string reason);

  /// The op and the operands of a call of an op.
  NodeRequest request(const Expr& call);
  void spend(std::size_t steps, const Expr& expr);
  /// Evaluates an operand whose every item may be looked at.
  Datum read(const Expr& expr);

  Datum dispatch(const Expr& expr);
  Datum name(const Expr& expr);
  Datum member(const Expr& expr);
  Datum unary(const Expr& expr);
  Datum binary(const Expr& expr);
  Datum logical(const Expr& expr);
  Datum comparison(const Expr& expr);
  Datum conditional(const Expr& expr);
  Datum call(const Expr& expr);
  Datum call_function(const Expr& expr);
  Datum test(const Expr& expr);
  Datum build(const Expr& expr, std::string type, std::vector<Datum> inputs);

  /// Appends the item, or for `*xs` the items. False if how many there are is not known.
  bool spread(const Expr& item, Datum::List& items);
  bool comprehend(const Expr& comprehension, std::size_t clause, Datum::List& items);

  Frame& frame_;
  analysis::Facts& facts_;
  Builder* builder_ = nullptr;
  absl::flat_hash_map<const Expr*, Datum> lets_;
  std::size_t rounds_ = 0;  ///< Of loops.
  Budget evaluating_ = Budget::for_evaluating();
  Budget* matching_ = nullptr;
};

}  // namespace regraft::matcher
