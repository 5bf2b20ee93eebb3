#include "matcher/compile/constant_value.h"

#include <utility>

#include "matcher/builtins/budget.h"
#include "matcher/builtins/operators.h"

namespace regraft::matcher {

std::optional<Datum> constant_value(const Expr& expr) {
  if (expr.kind == Expr::Kind::Literal) return expr.literal;
  const Operator op = expr.operators.empty() ? Operator::Or : expr.operators[0];
  if (expr.kind != Expr::Kind::List && (op < Operator::Add || op > Operator::Negate))
    return std::nullopt;
  Datum::List operands;
  for (const Expr& operand : expr.operands) {
    std::optional<Datum> value = constant_value(operand);
    if (!value) return std::nullopt;
    operands.push_back(std::move(*value));
  }
  if (expr.kind == Expr::Kind::List) return operands;
  if (op == Operator::Negate && !operands[0].number()) return std::nullopt;
  if (op == Operator::Negate) operands.emplace_back(std::int64_t{-1});
  analysis::Dims dims;
  Arena arena;
  const View result =
      arithmetic(op == Operator::Negate ? Operator::Multiply : op, arena.view_of(operands[0]),
                 arena.view_of(operands[1]), dims, arena);
  constexpr std::size_t kMostItems = 2000;
  if (steps_to_make(result) > kMostItems) return std::nullopt;
  return to_datum(result);
}

}  // namespace regraft::matcher
