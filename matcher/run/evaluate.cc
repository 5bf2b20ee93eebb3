#include "matcher/run/evaluate.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/values/convert.h"
#include "matcher/builtins/builtins.h"
#include "matcher/builtins/operators.h"
#include "matcher/run/match.h"

namespace regraft::matcher {
namespace {

using Kind = Expr::Kind;
using List = Datum::List;

/// An expression is a step, besides the items that it makes and reads. These take much longer.
constexpr std::size_t kStepsOfNode = 100, kStepsOfRegex = 100;

std::size_t steps_to_call(const Expr& call, std::span<const Datum> arguments) {
  if (call.name == "len") return 0;
  std::size_t steps = call.name == "matches" ? kStepsOfRegex : 0;
  for (const Datum& argument : arguments) steps += steps_to_read(argument);
  return steps;
}

}  // namespace

Datum Interpreter::evaluate(const Expr& expr) {
  Datum result = dispatch(expr);
  const bool is_shared = expr.kind == Kind::Name && result.list();
  spend(1 + (is_shared ? 0 : steps_to_make(result)), expr);
  return result;
}

Datum Interpreter::read(const Expr& expr) {
  Datum result = evaluate(expr);
  spend(steps_to_read(result), expr);
  return result;
}

void Interpreter::spend(std::size_t steps, const Expr& expr) {
  evaluating_.spend(steps, expr.span);
  if (matching_) matching_->spend(steps, expr.span);
}

bool Interpreter::proves(std::span<const Expr> guards) {
  return std::ranges::all_of(guards,
                             [&](const Expr& guard) { return evaluate(guard).truth() == true; });
}

Datum Interpreter::dispatch(const Expr& expr) {
  const auto operand = [&](std::size_t index) { return evaluate(expr.operands[index]); };
  List items;
  switch (expr.kind) {
    case Kind::Literal: return expr.literal;
    case Kind::Name: return name(expr);
    case Kind::List:
      if (!std::ranges::all_of(expr.operands,
                               [&](const Expr& item) { return spread(item, items); }))
        return Unknown();
      return items;
    case Kind::Comprehension: return comprehend(expr, 1, items) ? std::move(items) : Datum();
    case Kind::Call: return expr.function ? call_function(expr) : call(expr);
    case Kind::Test: return test(expr);
    case Kind::Member: return member(expr);
    case Kind::Index:
    case Kind::Slice:
      // In order, since an operand may make nodes.
      for (std::size_t i = 0; i < expr.operands.size(); ++i) items.push_back(operand(i));
      return expr.kind == Kind::Index ? item_at(items[0], items[1])
                                      : slice_of(items[0], items[1], items[2], items[3]);
    case Kind::Unary: return unary(expr);
    case Kind::Binary: return binary(expr);
    case Kind::Comparison: return comparison(expr);
    case Kind::Conditional: return conditional(expr);
    default: return Unknown();
  }
}

Datum Interpreter::name(const Expr& expr) {
  if (!expr.let) return frame_[*expr.slot].value_or(None());
  if (const auto known = lets_.find(expr.let.get()); known != lets_.end()) return known->second;
  Datum value = evaluate(*expr.let);
  return lets_[expr.let.get()] = std::move(value);
}

Datum Interpreter::member(const Expr& expr) {
  const Datum tensor = evaluate(expr.operands[0]);
  if (!tensor.is_tensor()) return Unknown();
  if (expr.name == "name")
    return tensor.value() && tensor.value()->graph ? tensor.value()->name : Datum();
  const analysis::Fact loose = tensor.value() ? analysis::Fact() : fact_of(tensor, facts_);
  const analysis::Fact& fact = tensor.value() ? facts_.of(*tensor.value()) : loose;
  if (fact.type.kind != ir::Type::Kind::Tensor) return Unknown();
  if (expr.name == "dtype") return fact.type.dtype;
  if (expr.name == "value") return from_fact(fact);
  if (!fact.type.shape) return Unknown();
  return expr.name == "rank" ? Datum(*fact.rank()) : Datum::list_of(*fact.type.shape);
}

Datum Interpreter::unary(const Expr& expr) {
  const Datum operand = evaluate(expr.operands[0]);
  if (expr.operators[0] == Operator::Not) return negate(operand.truth());
  if (operand.is_tensor()) return build(expr, "Neg", {operand});
  if (const auto* real = operand.get<Real>()) return Real{-real->value, real->stored_as};
  return facts_.dims().multiply(operand.dim(), -1);
}

Datum Interpreter::binary(const Expr& expr) {
  const Operator op = expr.operators[0];
  if (op == Operator::And || op == Operator::Or) return logical(expr);
  const Datum left = read(expr.operands[0]);
  const Datum right = read(expr.operands[1]);
  if (left.is_tensor() || right.is_tensor()) return build(expr, tensor_op(op), {left, right});
  return arithmetic(op, left, right, facts_.dims());
}

/// As in Python, the result is one of the operands, so that `b or 0` works.
Datum Interpreter::logical(const Expr& expr) {
  const bool decisive = expr.operators[0] == Operator::Or;
  Datum left = evaluate(expr.operands[0]);
  if (left.truth() == decisive || (decisive && left.list() && !left.list()->empty())) return left;
  Datum right = evaluate(expr.operands[1]);
  if (left.truth().has_value()) return right;
  return right.get<bool>() && *right.get<bool>() == decisive ? right : Datum();
}

Datum Interpreter::comparison(const Expr& expr) {
  Truth all = true;
  Datum left = read(expr.operands[0]);
  for (std::size_t i = 0; i < expr.operators.size() && all != false; ++i) {
    Datum right = read(expr.operands[i + 1]);
    all = both(all, compare(expr.operators[i], left, right, facts_));
    left = std::move(right);
  }
  return all;
}

Datum Interpreter::conditional(const Expr& expr) {
  const Truth condition = evaluate(expr.operands[0]).truth();
  return condition ? evaluate(expr.operands[*condition ? 1 : 2]) : Datum();
}

Datum Interpreter::call(const Expr& expr) {
  if (!expr.builtin) return builder_->build(request(expr)).front();
  const Builtin& builtin = *expr.builtin;
  List arguments;
  const bool is_callable =
      std::ranges::all_of(expr.operands,
                          [&](const Expr& argument) { return spread(argument, arguments); }) &&
      arguments.size() >= builtin.fewest_arguments() &&
      arguments.size() <= builtin.most_arguments() &&
      (builtin.takes_unknown || std::ranges::none_of(arguments, &Datum::is_unknown));
  if (!is_callable) return Unknown();
  spend(steps_to_call(expr, arguments), expr);
  return builtin.call(arguments, facts_);
}

Datum Interpreter::call_function(const Expr& expr) {
  const auto& [parameters, lines, result] = *expr.function;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    frame_[parameters[i]] = evaluate(expr.operands[i]);
  run(lines);
  return evaluate(result);
}

Datum Interpreter::test(const Expr& expr) {
  const Datum subject = evaluate(expr.operands[0]);
  if (subject.is_unknown()) return Unknown();
  Frame frame = frame_;
  for (const Expr& shared : std::span(expr.operands).subspan(2)) frame[*shared.slot] = name(shared);
  return fits(*expr.pattern, subject, std::move(frame), facts_,
              matching_ ? *matching_ : evaluating_);
}

Datum Interpreter::build(const Expr& expr, std::string type, std::vector<Datum> inputs) {
  if (!builder_ || type.empty()) return Unknown();
  spend(kStepsOfNode, expr);
  return builder_->build({.op = {"", std::move(type)}, .inputs = std::move(inputs)}).front();
}

NodeRequest Interpreter::request(const Expr& call) {
  NodeRequest request{
      .op = {std::string(ir::canonical_domain(call.domain.value_or(""))), call.name}};
  if (call.slot) {
    if (!frame_[*call.slot])
      builder_->refuse(fmt::format("no node of class {} was matched", call.name));
    const ir::Op& matched = **frame_[*call.slot]->get<const ir::Op*>();
    request.op = {matched.domain, matched.type};
  }
  for (const Expr& argument : call.operands) {
    if (argument.kind == Kind::Keyword) {
      request.keywords.emplace_back(argument.name, read(argument.operands[0]));
    } else if (argument.kind == Kind::DoubleStar) {
      const Datum rest = evaluate(argument.operands[0]);
      if (rest.get<Rest>()) request.rests.push_back(*rest.get<Rest>());
      if (!rest.get<Rest>() && !rest.is_none())
        builder_->refuse(fmt::format("{} is not known", argument.span.text()));
    } else if (!spread(argument, request.inputs)) {
      builder_->refuse(fmt::format("{} is not known", argument.span.text()));
    }
  }
  spend(kStepsOfNode + steps_to_call(call, request.inputs), call);
  return request;
}

bool Interpreter::spread(const Expr& item, List& items) {
  if (item.kind != Kind::Star) {
    items.push_back(evaluate(item));
    return true;
  }
  const Datum run = read(item.operands[0]);
  if (run.list()) items.insert(items.end(), run.list()->begin(), run.list()->end());
  return (run.list() || run.is_none()) && std::ssize(items) <= kLongestList;
}

bool Interpreter::comprehend(const Expr& comprehension, std::size_t clause, List& items) {
  if (clause == comprehension.operands.size()) return spread(comprehension.operands[0], items);
  const Expr& step = comprehension.operands[clause];
  const Datum subject = evaluate(step.operands[0]);
  if (step.kind == Kind::If) {
    return subject.truth().has_value() &&
           (!*subject.truth() || comprehend(comprehension, clause + 1, items));
  }
  const std::span<const Expr> names = std::span(step.operands).subspan(1);
  if (!subject.list()) return false;
  for (const Datum& item : *subject.list()) {
    if (names.size() > 1 && (!item.list() || item.list()->size() != names.size())) return false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      frame_[*names[i].slot] = names.size() > 1 ? (*item.list())[i] : item;
    }
    if (!comprehend(comprehension, clause + 1, items)) return false;
  }
  return true;
}

}  // namespace regraft::matcher
