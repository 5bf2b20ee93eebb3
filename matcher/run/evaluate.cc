#include "matcher/run/evaluate.h"

#include <algorithm>
#include <array>

#include "graph/io/metadata.h"
#include "graph/ir/wire.h"
#include "graph/values/convert.h"
#include "matcher/builtins/operators.h"
#include "matcher/run/match.h"

namespace regraft::matcher {
namespace {

using Kind = code::Expr::Kind;

View contents_of(const analysis::Fact& fact, Arena& arena) {
  if (!fact.contents || fact.rank() > 1 || fact.type.dtype == ir::DType::Bool)
    return arena.view_of(from_fact(fact));
  return fact.rank() == 0 ? fact.contents->front() : arena.list_of(*fact.contents);
}

Datum metadata_as_map(const ir::Node& node) try {
  Datum::Map metadata;
  for (auto& [key, value] : ir::metadata_of(node))
    metadata.insert_or_assign(std::move(key), std::move(value));
  return metadata;
} catch (const ir::wire::Malformed&) {
  return Unknown();
}

View member_of(const ir::Node& node, Kind member, Arena& arena) {
  if (member == Kind::OwnName) return View(node.name);
  return member == Kind::Metadata ? arena.view_of(metadata_as_map(node)) : View();
}

}  // namespace

bool proves(std::span<const code::Expr> guards, Machine& machine) {
  if (guards.empty()) return true;
  const Machine::Checkpoint checkpoint(machine);
  const Budget::Limited limited(machine.budget, kEvaluating);
  Interpreter interpreter(machine);
  return std::ranges::all_of(
      guards, [&](const code::Expr& guard) { return interpreter.evaluate(guard).truth() == true; });
}

View Interpreter::compute(const code::Expr& expr) {
  if (expr.kind == Kind::Let) return let(expr);
  const View result = dispatch(expr);
  machine_.spend(1 + steps_to_make(result), expr.place);
  return result;
}

View Interpreter::read(const code::Expr& expr) {
  const View result = evaluate(expr);
  if (const std::size_t steps = steps_to_read(result)) machine_.spend(steps, expr.place);
  return result;
}

View Interpreter::dispatch(const code::Expr& expr) {
  switch (expr.kind) {
    case Kind::Scalar: return code_.detail<View>(expr);
    case Kind::String: return machine_.literal(expr);
    case Kind::Parameter: return machine_.arena.view_of(code_.parameter(expr));
    case Kind::List:
    case Kind::Comprehension: return list(expr);
    case Kind::Builtin: return call_builtin(expr);
    case Kind::Function: return call_function(expr);
    case Kind::Op: return builder_->build(request(expr)).front();
    case Kind::Keep: {
      NodeRequest kept = request(code_.operand(expr, 0));
      kept.is_kept = true;
      return builder_->build(kept).front();
    }
    case Kind::Subgraph: return call_subgraph(expr);
    case Kind::DType:
    case Kind::Rank:
    case Kind::Shape:
    case Kind::Value:
    case Kind::Node:
    case Kind::Metadata:
    case Kind::OwnName: return member(expr);
    case Kind::Index: {
      const View whole = operand(expr, 0), index = operand(expr, 1);
      return whole.map() ? value_at_key(*whole.map(), index, machine_.arena)
                         : item_at(whole, index);
    }
    case Kind::Slice: return slice(expr);
    case Kind::Unpack: return unpack(expr);
    case Kind::Not: return negate(operand(expr, 0).truth());
    case Kind::Negate: return negative(expr);
    case Kind::Arithmetic: return binary(expr);
    case Kind::And:
    case Kind::Or: return logical(expr);
    case Kind::Comparison: return comparison(expr);
    case Kind::Test: return test(expr);
    case Kind::Conditional: {
      const Truth condition = operand(expr, 0).truth();
      return condition ? operand(expr, *condition ? 1 : 2) : View();
    }
    default: return Unknown();
  }
}

View Interpreter::let(const code::Expr& expr) {
  machine_.budget.spend(1);
  if (!machine_[expr.index].is_bound())
    machine_.bind(expr.index, evaluate(code_.detail<code::Expr>(expr)));
  return machine_[expr.index];
}

View Interpreter::member(const code::Expr& expr) {
  const View owner = operand(expr, 0);
  if (!owner.is_tensor()) {
    const ir::Node* node = owner.boxed() ? owner.boxed()->node() : nullptr;
    return node ? member_of(*node, expr.kind, machine_.arena) : View();
  }
  if (expr.kind >= Kind::Node) {
    machine_.see_all();  // A value is renamed when another, in an outer graph, takes its name.
    const ir::Value* value = owner.value();
    if (!value || !value->graph || expr.kind == Kind::Metadata) return Unknown();
    return expr.kind == Kind::Node ? machine_.arena.view_of(value->producer) : View(value->name);
  }
  const FactOf fact(owner, machine_.facts);
  if (fact->type.kind != ir::Type::Kind::Tensor) return Unknown();
  if (expr.kind == Kind::DType) return fact->type.dtype;
  if (expr.kind == Kind::Value) return contents_of(*fact, machine_.arena);
  const std::optional<ir::Shape>& shape = fact->type.shape;
  if (!shape) return Unknown();
  return expr.kind == Kind::Rank ? std::ssize(*shape) : machine_.arena.list_of(*shape);
}

View Interpreter::slice(const code::Expr& expr) {
  const std::array parts{operand(expr, 0), operand(expr, 1), operand(expr, 2), operand(expr, 3)};
  return slice_of(parts[0], parts[1], parts[2], parts[3], machine_.arena);
}

View Interpreter::unpack(const code::Expr& expr) {
  const View list = operand(expr, 0), star = operand(expr, 2);
  return unpacked(list, operand(expr, 1).integer(),
                  star.is_none() ? std::nullopt : std::optional<std::size_t>(star.integer()),
                  machine_.arena);
}

View Interpreter::negative(const code::Expr& expr) {
  const View value = operand(expr, 0);
  if (value.is_tensor()) return build(expr, "Neg", std::array{value});
  if (value.is_real()) return Real{-value.number(), value.real().stored_as};
  return machine_.facts.dims().multiply(value.dim(), -1);
}

View Interpreter::binary(const code::Expr& expr) {
  const View left = read(code_.operand(expr, 0));
  const View right = read(code_.operand(expr, 1));
  if (left.is_tensor() || right.is_tensor())
    return build(expr, tensor_op(expr.op), std::array{left, right});
  return arithmetic(expr.op, left, right, machine_.facts.dims(), machine_.arena);
}

/// As in Python, the result is one of the operands, so that `b or 0` works.
View Interpreter::logical(const code::Expr& expr) {
  const bool decisive = expr.kind == Kind::Or;
  const View left = operand(expr, 0);
  const Truth truth = left.truth();
  if (truth == decisive || (decisive && !left.items().empty())) return left;
  const View right = operand(expr, 1);
  return truth || (right.is_bool() && right.truth() == decisive) ? right : View();
}

View Interpreter::comparison(const code::Expr& expr) {
  const std::span<const Operator> operators = code_.operators(expr);
  Truth all = true;
  View left = read(code_.operand(expr, 0));
  for (std::size_t i = 0; i < operators.size() && all != false; ++i) {
    const View right = read(code_.operand(expr, i + 1));
    all = both(all, compare(operators[i], std::exchange(left, right), right, machine_.facts));
  }
  return all;
}

View Interpreter::call_builtin(const code::Expr& expr) {
  const Builtin& builtin = code_.builtin(expr);
  const std::size_t base = machine_.stack.size();
  bool is_callable = spread_operands(expr, base);
  const View::List arguments = std::span(machine_.stack).subspan(base);
  // The checker has counted the arguments of any other call.
  if (expr.has_star) {
    is_callable = is_callable && arguments.size() >= builtin.fewest_arguments() &&
                  arguments.size() <= builtin.most_arguments();
  }
  std::size_t steps = builtin.steps;
  for (const View argument : arguments) {
    is_callable = is_callable && (builtin.takes_unknown || !argument.is_unknown());
    if (builtin.reads != Builtin::Reads::Length) steps += steps_to_read(argument);
  }
  if (is_callable) machine_.spend(steps, expr.place);
  if (builtin.reads >= Builtin::Reads::Graph) machine_.see_all();
  Context context{machine_.facts, machine_.arena, builder_};
  const View result = is_callable ? builtin.call(arguments, context) : View();
  machine_.stack.resize(base);
  return result;
}

View Interpreter::call_function(const code::Expr& expr) {
  const auto& [parameters, lines, result] = code_.detail<code::Function>(expr);
  for (std::size_t i = 0; i < parameters.size; ++i)
    machine_.assign(code_[parameters][i], operand(expr, i));
  if (!lines.empty()) run(lines);
  return evaluate(result);
}

void Interpreter::share_names(const code::Expr& test) {
  for (const code::Expr& name : code_[test.operands].subspan(1))
    machine_.assign(name.index, evaluate(name));
}

View Interpreter::test(const code::Expr& expr) {
  const View subject = operand(expr, 0);
  if (subject.is_unknown()) return Unknown();
  share_names(expr);
  return fits(code_.detail<code::Pattern>(expr), subject, machine_);
}

View Interpreter::list(const code::Expr& expr) {
  const std::size_t base = machine_.stack.size();
  const bool is_known =
      expr.kind == Kind::List ? spread_operands(expr, base) : comprehend(expr, 1, base);
  const View result =
      is_known ? machine_.arena.list_of(std::span(machine_.stack).subspan(base)) : View();
  machine_.stack.resize(base);
  return result;
}

bool Interpreter::spread(const code::Expr& item, std::size_t base) {
  std::vector<View>& stack = machine_.stack;
  if (item.kind != Kind::Star) {
    stack.push_back(evaluate(item));
    return true;
  }
  const View run = read(code_.operand(item, 0));
  stack.insert(stack.end(), run.items().begin(), run.items().end());
  return (run.is_list() || run.is_none()) && std::cmp_less_equal(stack.size() - base, kLongestList);
}

bool Interpreter::spread_operands(const code::Expr& expr, std::size_t base) {
  return std::ranges::all_of(code_[expr.operands],
                             [&](const code::Expr& item) { return spread(item, base); });
}

bool Interpreter::take_item(std::span<const code::Expr> names, View item) {
  const View::List values = names.size() > 1 ? item.items() : View::List(&item, 1);
  if (values.size() != names.size()) return false;
  for (std::size_t i = 0; i < names.size(); ++i) machine_.assign(names[i].index, values[i]);
  return true;
}

bool Interpreter::comprehend(const code::Expr& comprehension, std::size_t clause,
                             std::size_t base) {
  if (clause == comprehension.operands.size) return spread(code_.operand(comprehension, 0), base);
  const code::Expr& step = code_.operand(comprehension, clause);
  const View subject = operand(step, 0);
  if (step.kind == Kind::If) {
    const Truth is_kept = subject.truth();
    return is_kept.has_value() && (!*is_kept || comprehend(comprehension, clause + 1, base));
  }
  return subject.is_list() && std::ranges::all_of(subject.items(), [&](View item) {
           machine_.spend(0, comprehension.place);  // Names alone never look at the budget.
           return take_item(code_[step.operands].subspan(1), item) &&
                  comprehend(comprehension, clause + 1, base);
         });
}

}  // namespace regraft::matcher
