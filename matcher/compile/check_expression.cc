#include "matcher/compile/check_expression.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "graph/support/text.h"
#include "matcher/compile/check_call.h"
#include "matcher/compile/compile_lines.h"
#include "matcher/compile/compile_pattern.h"
#include "matcher/syntax/parser.h"

namespace regraft::matcher {
namespace {

using Kind = Expr::Kind;

constexpr StaticType kList = kAny.list();

/// Each call is a copy of the function, so calls of calls multiply.
constexpr std::size_t kMostCalls = 1000;
/// With its functions and lets written out. Whatever walks an expression recurses into those too.
constexpr int kDeepestWrittenOut = 500;

struct MemberType {
  StaticType owner;
  std::string_view name;
  StaticType type;
};

constexpr auto kMembers = std::to_array<MemberType>({{kTensor, "dtype", kDType},
                                                     {kTensor, "rank", kNumber},
                                                     {kTensor, "shape", kNumber.list()},
                                                     {kTensor, "name", kString},
                                                     {kTensor, "value", kAny},
                                                     {kTensor, "node", kNode},
                                                     {kNode, "name", kString},
                                                     {kNode, "metadata", kMap}});

class Checker {
 public:
  Checker(Scope& scope, Effects effects) : scope_(scope), effects_(effects) {}

  StaticType check(Expr& expr, std::size_t output_count = 1) {
    Compilation& compilation = scope_.compilation();
    const int depth = ++compilation.depth;
    const int deepest_beside = std::exchange(compilation.deepest, depth);
    check_depth(expr);
    const StaticType type = dispatch(expr, output_count);
    if (expr.let) compilation.deepest += expr.let->height;
    check_depth(expr);
    scope_.definitions().count_parts(1 + (expr.kind == Kind::Test ? expr.operands.size() : 0),
                                     expr.span);
    expr.height = compilation.deepest - depth + 1;
    compilation.deepest = std::max(compilation.deepest, deepest_beside);
    --compilation.depth;
    return type;
  }

  void check_depth(const Expr& expr) const {
    if (scope_.compilation().deepest <= kDeepestWrittenOut || !expr.span.snippet) return;
    throw Error({locate(expr.span, fmt::format("with its functions and lets written out, this is "
                                               "nested more than {} deep",
                                               kDeepestWrittenOut))});
  }

  StaticType dispatch(Expr& expr, std::size_t output_count) {
    switch (expr.kind) {
      case Kind::Literal: return StaticType::of(expr.literal);
      case Kind::Name: return name(expr);
      case Kind::List: return list(expr);
      case Kind::Comprehension: return comprehension(expr);
      case Kind::Call:
        if (expr.is_op_call()) return op_call(expr, output_count);
        if (expr.is_optional_call) only_in_patterns(expr, "?");
        return scope_.definitions().functions().contains(expr.name) ? function_call(expr)
                                                                    : builtin_call(expr);
      case Kind::Test: return test(expr);
      case Kind::Member: return member(expr);
      case Kind::Index:
      case Kind::Slice: return subscript(expr);
      case Kind::Unary: return unary(expr);
      case Kind::Binary: return binary(expr);
      case Kind::Comparison: return comparison(expr);
      case Kind::Conditional:
        check(expr.operands[0]);
        return either(check(expr.operands[1]), check(expr.operands[2]));
      case Kind::Unpack: return expect(expr.operands[0], kList);
      case Kind::Optional: return only_in_patterns(expr, "?");
      default: return fail(expr.span, "this can only be an argument of an op");
    }
  }

  StaticType expect(Expr& expr, StaticType wanted) { return require(expr, check(expr), wanted); }

 private:
  StaticType fail(const Span& span, std::string message) {
    scope_.error(span, std::move(message));
    return kAny;
  }

  StaticType only_in_patterns(const Expr& expr, std::string_view sign) {
    return fail(expr.span,
                fmt::format("'{}' belongs in a pattern only{}", sign,
                            sign == "?" ? "; leave it out, and an absent input stays absent" : ""));
  }

  static std::string advice(const Expr& expr, StaticType actual, StaticType wanted) {
    if (actual != kTensor || expr.kind != Kind::Name) return {};
    const std::string_view member =
        wanted == kDType ? "dtype" : (wanted == kString ? "name" : "value");
    return wanted.depth > 0 ? fmt::format("; did you mean '{0}.shape' or '{0}.value'?", expr.name)
                            : fmt::format("; did you mean '{}.{}'?", expr.name, member);
  }

  StaticType require(const Expr& expr, StaticType actual, StaticType wanted) {
    if (compatible(actual, wanted)) return actual;
    return fail(expr.span, fmt::format("expected {}, but this is {}{}", describe(wanted),
                                       describe(actual), advice(expr, actual, wanted)));
  }

  /// The type of an item of a list or a call, where `*xs` stands for several.
  StaticType item(Expr& expr) {
    return expr.kind == Kind::Star ? expect(expr.operands[0], kList).element() : check(expr);
  }

  StaticType name(Expr& expr) {
    const Variable* variable = expr.is_wildcard() ? nullptr : scope_.find(expr.name);
    if (!variable && scope_.definitions().parameters().contains(expr.name)) return parameter(expr);
    if (!variable || variable->origin == Variable::Origin::Class) {
      scope_.report_unbound(expr);
      return kAny;
    }
    expr.slot = variable->slot;
    expr.let = variable->let;
    return variable->type;
  }

  /// It reads as a `let` whose expression is the value.
  StaticType parameter(Expr& expr) {
    Compilation& compilation = scope_.compilation();
    const Settings& values = compilation.settings.contains(expr.name)
                                 ? compilation.settings
                                 : scope_.definitions().parameters();
    expr.slot = compilation.slot_count++;
    expr.is_parameter = true;
    expr.let = std::make_shared<Expr>(Expr{.span = expr.span, .literal = values.at(expr.name)});
    return StaticType::of(expr.let->literal);
  }

  StaticType list(Expr& expr) {
    StaticType common = kNone;
    for (Expr& each : expr.operands) common = either(common, item(each));
    return (common == kNone ? kAny : common).list();
  }

  StaticType comprehension(Expr& expr) {
    const std::size_t outer = scope_.variables().size();
    for (Expr& clause : std::span(expr.operands).subspan(1)) {
      StaticType type = clause.kind == Kind::For ? expect(clause.operands[0], kList).element()
                                                 : check(clause.operands[0]);
      if (clause.operands.size() > 2)
        type = require(clause.operands[0], type.list(), kList.list()).element().element();
      for (Expr& target : std::span(clause.operands).subspan(1)) {
        target.slot = scope_.declare(target, Variable::Origin::Computed, type).slot;
      }
    }
    const StaticType type = check(expr.operands[0]).list();
    scope_.truncate(outer);
    return type;
  }

  StaticType member(Expr& expr) {
    const StaticType owner = check(expr.operands[0]);
    std::vector<std::string> names;
    for (const MemberType& each : kMembers) {
      if (!compatible(owner, each.owner)) continue;
      if (each.name == expr.name) return each.type;
      if (std::ranges::count(names, each.name) == 0) names.emplace_back(each.name);
    }
    if (names.empty()) {
      return fail(expr.span, fmt::format("only a tensor has '.{}', but '{}' is {}", expr.name,
                                         expr.operands[0].span.text(), describe(owner)));
    }
    const std::string advice = did_you_mean(expr.name, names);
    return fail(
        expr.name_span,
        fmt::format("{} has no '{}'{}", describe(owner == kNode ? kNode : kTensor), expr.name,
                    advice.empty() ? fmt::format("; it has {}", fmt::join(names, ", ")) : advice));
  }

  StaticType subscript(Expr& expr) {
    StaticType type = check(expr.operands[0]);
    if (expr.kind == Kind::Index && compatible(type, kMap)) {
      expect_key(expr.operands[1], check(expr.operands[1]));
      return kAny;
    }
    type = require(expr.operands[0], type, kList);
    for (Expr& index : std::span(expr.operands).subspan(1)) expect(index, kNumber);
    return expr.kind == Kind::Index ? type.element() : type;
  }

  void expect_key(const Expr& key, StaticType type) {
    if (!compatible(type, kNumber)) require(key, type, kString);
  }

  StaticType unary(Expr& expr) {
    if (expr.operators[0] == Operator::About) return only_in_patterns(expr, "~");
    const StaticType type = check(expr.operands[0]);
    if (expr.operators[0] == Operator::Not) return kBool;
    return type == kTensor && effects_ == Effects::MakesNodes
               ? kTensor
               : require(expr.operands[0], type, kNumber);
  }

  StaticType binary(Expr& expr) {
    const Operator op = expr.operators[0];
    if (op == Operator::Either)
      return fail(expr.span, "'|' belongs in a pattern only; did you mean 'or'?");
    const StaticType left = check(expr.operands[0]);
    const StaticType right = check(expr.operands[1]);
    if (op == Operator::And || op == Operator::Or) return either(left, right);

    const auto is_operand = [](StaticType type) {
      return type == kTensor || type.base == StaticType::Base::Any ||
             type.base == StaticType::Base::Number;
    };
    const bool makes_node =
        effects_ == Effects::MakesNodes && op != Operator::FloorDivide && op != Operator::Modulo;
    if (makes_node && (left == kTensor || right == kTensor) && is_operand(left) &&
        is_operand(right))
      return kTensor;
    if (op == Operator::Add && (left.depth > 0 || right.depth > 0 || left == kString ||
                                (left == kAny && right == kString))) {
      const StaticType wanted = left.depth > 0 || right.depth > 0 ? kList : kString;
      return either(require(expr.operands[0], left, wanted),
                    require(expr.operands[1], right, wanted));
    }
    if (op == Operator::Multiply && (left.depth > 0) != (right.depth > 0)) {
      require(expr.operands[left.depth > 0 ? 1 : 0], left.depth > 0 ? right : left, kNumber);
      return left.depth > 0 ? left : right;
    }
    const bool is_open = require(expr.operands[0], left, kNumber) == kAny;
    return require(expr.operands[1], right, kNumber) == kAny || is_open ? kAny : kNumber;
  }

  void require_version(const Expr& expr, StaticType type) {
    const auto is_amiss = [](const Expr& each) {
      return each.kind == Kind::Literal && !each.literal.version();
    };
    if (is_amiss(expr) ||
        (expr.kind == Kind::List && std::ranges::any_of(expr.operands, is_amiss))) {
      fail(expr.span, R"(expected a version, in quotes: "1.20.1")");
    } else if (type != kString) {
      require(expr, type, kVersion);
    }
  }

  StaticType comparison(Expr& expr) {
    std::vector<StaticType> types;
    for (Expr& operand : expr.operands) types.push_back(check(operand));
    for (std::size_t i = 0; i < expr.operators.size(); ++i) {
      const Operator op = expr.operators[i];
      const auto& [left, right] = std::tie(expr.operands[i], expr.operands[i + 1]);
      if (types[i] == kVersion || types[i + 1] == kVersion) {
        require_version(left, types[i]);
        const bool is_among = op == Operator::In || op == Operator::NotIn;
        require_version(right,
                        is_among ? require(right, types[i + 1], kList).element() : types[i + 1]);
      } else if ((op == Operator::In || op == Operator::NotIn) && types[i + 1] == kMap) {
        expect_key(left, types[i]);
      } else if (op == Operator::In || op == Operator::NotIn) {
        const StaticType whole =
            types[i + 1] == kString ? kString : require(right, types[i + 1], kList).element();
        require(left, types[i], whole);
      } else if (op != Operator::Equal && op != Operator::NotEqual) {
        require(left, types[i], kNumber);
        require(right, types[i + 1], kNumber);
      } else if (!compatible(types[i], types[i + 1])) {
        fail(left.span.through(right.span),
             fmt::format("cannot compare {} with {}{}{}", describe(types[i]),
                         describe(types[i + 1]), advice(left, types[i], types[i + 1]),
                         advice(right, types[i + 1], types[i])));
      }
    }
    return kBool;
  }

  StaticType test(Expr& expr) {
    const Expr& written = expr.operands[1];
    if (!compatible(check(expr.operands[0]), kTensor) || written.kind == Kind::Name)
      return fail(written.span, "'is' takes 'none' or a tensor's pattern; write '==' to compare");
    const std::vector<Variable> outer = scope_.variables();
    // An end that is only tested is no part of the match.
    std::vector<EndPattern> ends = scope_.compilation().ends;
    CompiledPattern compiled = PatternCompiler(scope_).compile(written, kTensor);
    scope_.compilation().ends = std::move(ends);
    scope_.truncate(outer.size());
    expr.pattern = std::make_shared<Pattern>(std::move(compiled.pattern));
    for (const Variable& variable : outer) {
      if (compiled.mentioned.contains(variable.slot))
        expr.operands.push_back({.kind = Kind::Name, .slot = variable.slot, .let = variable.let});
    }
    return kBool;
  }

  /// The body is checked again at each call, with the types of its arguments.
  StaticType function_call(Expr& expr) {
    Compilation& compilation = scope_.compilation();
    const auto& [head, lines, home] = *scope_.definitions().functions().at(expr.name);
    if (std::ranges::count(compilation.expanding, &head) > 0)
      return fail(expr.name_span, fmt::format("function '{}' calls itself", expr.name));
    if (expr.operands.size() != head.operands.size())
      return fail(expr.span, fmt::format("wrong number of arguments: it is {}", head.span.text()));
    if (++compilation.call_count > kMostCalls + 1) return kAny;
    if (compilation.call_count > kMostCalls)
      return fail(expr.span, fmt::format("the rule makes more than {} calls", kMostCalls));

    Function function;
    Scope inner(compilation, *home);
    const auto declare = [&](const Expr& name, StaticType type) {
      return inner.declare(name, Variable::Origin::Computed, type).slot;
    };
    for (std::size_t i = 0; i < head.operands.size(); ++i)
      function.parameters.push_back(declare(head.operands[i], check(expr.operands[i])));
    compilation.expanding.push_back(&head);
    for (const Statement& line : std::span(lines).first(lines.size() - 1))
      function.lines.push_back(compile_local_line(line, inner, effects_));
    if (lines.back().is_loop()) {
      fail(lines.back().value.span, "a function's last line is its result, and cannot be a loop");
    } else if (lines.back().kind == LineKind::Assert) {
      fail(lines.back().value.span, "a function's last line is its result, and cannot assert");
    } else if (!lines.back().targets.empty()) {
      fail(lines.back().targets[0].span, "a function's last line is its result, and has no name");
    }
    function.result = lines.back().value;
    const StaticType result = Checker(inner, effects_).check(function.result);
    compilation.expanding.pop_back();
    expr.function = std::make_shared<Function>(std::move(function));
    return result;
  }

  StaticType builtin_call(Expr& expr) {
    const Definitions& definitions = scope_.definitions();
    const auto found = definitions.builtins().find(expr.name);
    if (found == definitions.builtins().end()) {
      if (const Variable* bound = scope_.find(expr.name);
          bound && !bound->let && bound->type == kAny)
        return subgraph_call(expr, bound->slot);
      if (expr.name == "keep") return keep(expr);
      if (expr.name == "users" || definitions.patterns().contains(expr.name))
        return only_in_patterns(expr, expr.name);
      std::vector<std::string> known = ir::Schema::op_types("");
      if (effects_ == Effects::None) known.clear();
      for (const auto& [name, builtin] : definitions.builtins()) known.push_back(name);
      for (const auto& [name, function] : definitions.functions()) known.push_back(name);
      return fail(expr.name_span, fmt::format("unknown function '{}'{}", expr.name,
                                              did_you_mean(expr.name, known)));
    }
    const Builtin& builtin = *(expr.builtin = found->second);
    check_place(expr, builtin);
    const bool has_run = std::ranges::count(expr.operands, Kind::Star, &Expr::kind) > 0;
    if (!has_run && (expr.operands.size() < builtin.fewest_arguments() ||
                     expr.operands.size() > builtin.most_arguments())) {
      fail(expr.span, fmt::format("wrong number of arguments: it is {}", builtin.signature));
    }
    for (std::size_t i = 0; i < expr.operands.size(); ++i) {
      Expr& argument = expr.operands[i];
      const StaticType type = item(argument);
      if (has_run || i >= builtin.most_arguments()) continue;
      if (builtin.reads == Builtin::Reads::Length && type == kMap) continue;
      require(argument, type, builtin.parameters[std::min(i, builtin.parameters.size() - 1)]);
      if (!builtin.check_literal || argument.kind != Kind::Literal) continue;
      if (std::string problem = builtin.check_literal(i, argument.literal); !problem.empty())
        fail(argument.span, std::move(problem));
    }
    return builtin.result;
  }

  /// Not every built-in may be called everywhere.
  void check_place(const Expr& call, const Builtin& builtin) {
    Compilation& compilation = scope_.compilation();
    if (builtin.reads == Builtin::Reads::Target && compilation.defines_support)
      fail(call.name_span, "an entry of 'supports' says what is supported, and cannot ask it");
    if (builtin.action == Builtin::Action::None) return;
    const bool folds = builtin.action == Builtin::Action::Folds;
    if (!folds) compilation.adds_ends = true;
    if (effects_ == Effects::None)
      fail(call.name_span,
           folds ? "only a rewrite can fold" : "only a rewrite can change the interface");
  }

  StaticType keep(Expr& expr) {
    if (expr.operands.size() != 1 || !expr.operands[0].is_op_call())
      return fail(expr.span, "'keep' takes one call of an op, such as keep(Transpose(w))");
    expr.kind = Kind::Keep;
    return check(expr.operands[0]);
  }

  /// `body(i, *state)`, where the pattern has bound `body` to a subgraph.
  StaticType subgraph_call(Expr& expr, Slot slot) {
    if (effects_ == Effects::None) fail(expr.name_span, "only a rewrite can call a subgraph");
    expr.slot = slot;
    for (Expr& argument : expr.operands) item(argument);
    return kTensor.list();
  }

  StaticType op_call(Expr& expr, std::size_t output_count) {
    if (effects_ == Effects::None) {
      std::vector<std::string> known;
      for (const auto& [name, builtin] : scope_.definitions().builtins()) known.push_back(name);
      return fail(expr.name_span, "only a rewrite can make nodes" + did_you_mean(expr.name, known));
    }
    if (expr.is_optional_call) only_in_patterns(expr, "?");
    const std::vector<OpName> ops =
        resolve_ops(expr.domain.value_or(""), expr.name_span, scope_.definitions());
    if (!expr.domain && scope_.definitions().classes().contains(expr.name)) {
      const Variable* matched = scope_.find(expr.name);
      if (matched && matched->origin == Variable::Origin::Class) expr.slot = matched->slot;
      if (!expr.slot && !scope_.is_open) {
        fail(expr.name_span,
             fmt::format(
                 "class {} stands for the op that it matched, but the pattern does not use it",
                 expr.name));
      }
    }
    check_op_call(expr, ops, output_count, Side::Rewrite, scope_);
    for (Expr& argument : expr.operands) {
      if (argument.kind == Kind::DoubleStar) {
        expect(argument.operands[0], kAttributes);
      } else if (argument.kind == Kind::Keyword) {
        const StaticType type = check(argument.operands[0]);
        if (type != kTensor)
          require(argument.operands[0], type,
                  keyword_type(ops, argument.name, scope_.definitions()));
      } else if (const StaticType type = item(argument);
                 type.base == StaticType::Base::Tensor && type.depth > 0) {
        fail(argument.span,
             fmt::format("this is a list of tensors; did you mean '*{}'?", argument.span.text()));
      } else if (!can_be_tensor(type)) {
        require(argument, type, kTensor);
      }
    }
    return kTensor;
  }

  Scope& scope_;
  Effects effects_;
};

}  // namespace

StaticType check_expression(Expr& expr, Scope& scope, Effects effects, std::size_t output_count) {
  return Checker(scope, effects).check(expr, output_count);
}

void check_guard(Expr& guard, Scope& scope) {
  const StaticType type = check_expression(guard, scope, Effects::None);
  if (type != kBool && type != kAny) {
    scope.error(
        guard.span,
        fmt::format("a guard must be true or false, but this is {}; compare it with something",
                    describe(type)));
  }
}

std::vector<Expr> compile_guards(const PatternText& text, Scope& scope) {
  Diagnostics& diagnostics = scope.compilation().diagnostics;
  for (const auto& [names, value] : text.lets) compile_let(names, value, scope);
  std::vector<Expr> guards;
  for (const Span& line : text.where) {
    std::optional<std::vector<Statement>> statements = parse_statements(line, diagnostics);
    if (!statements) continue;
    for (Statement& statement : *statements) {
      if (!statement.targets.empty()) {
        scope.error(
            statement.targets[0].span,
            "a guard binds nothing; write '==' to compare, or name the expression under 'let'");
        continue;
      }
      check_guard(statement.value, scope);
      guards.push_back(std::move(statement.value));
    }
  }
  return guards;
}

}  // namespace regraft::matcher
