#include "matcher/compile/compile_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "graph/ops/op_info.h"
#include "matcher/syntax/parser.h"

namespace regraft::matcher {
namespace {

using Kind = Expr::Kind;
using Origin = Variable::Origin;

Slot declare_or_carry(const Expr& name, StaticType type, Scope& scope) {
  const Variable* earlier = scope.find(name.name);
  return earlier && earlier->is_carried ? earlier->slot
                                        : scope.declare(name, Origin::Computed, type).slot;
}

/// Marks the names from before a loop that its lines assign. One round may leave them of another
/// type than it found them, so theirs is open.
void carry(const std::vector<Statement>& body, Scope& scope, std::vector<Slot>& slots) {
  for (const Statement& line : body) {
    if (line.is_loop()) {
      carry(line.body, scope, slots);
      continue;
    }
    for (const Expr& target : line.targets) {
      const Expr& name = target_name(target);
      const Variable* earlier = name.is_wildcard() ? nullptr : scope.find(name.name);
      if (!earlier || earlier->origin != Origin::Computed) continue;
      slots.push_back(earlier->slot);
      scope.restore({name.name, Origin::Computed, kAny, slots.back(), {}, {}, /*is_carried=*/true});
    }
  }
}

/// Of a checked expression.
bool adds_output(const Expr& expr) {
  if (expr.function) return adds_output(expr.function->result);
  if (expr.builtin) return expr.builtin->action == Builtin::Action::AddsOutput;
  return (expr.kind == Kind::Conditional || expr.kind == Kind::List ||
          expr.kind == Kind::Comprehension) &&
         std::ranges::any_of(expr.operands, adds_output);
}

Assignment compile_loop(Statement statement, Scope& scope, Effects effects) {
  Assignment loop{.value = std::move(statement.value), .kind = LineKind::For};
  const StaticType list = check_expression(loop.value, scope, effects);
  const bool unpacks = statement.targets.size() > 1;
  if (const StaticType wanted = unpacks ? kAny.list().list() : kAny.list();
      !compatible(list, wanted)) {
    scope.error(loop.value.span,
                fmt::format("expected {}, but this is {}", describe(wanted), describe(list)));
  }
  carry(statement.body, scope, loop.carried);
  const std::size_t outer = scope.variables().size();
  const StaticType each = unpacks ? list.element().element() : list.element();
  for (const Expr& name : statement.targets)
    loop.targets.push_back({.slot = scope.declare(name, Origin::Computed, each).slot});
  for (Statement& line : statement.body)
    loop.body.push_back(compile_local_line(std::move(line), scope, effects));
  scope.truncate(outer);
  return loop;
}

/// A `while`, or an `assert`, which has no body.
Assignment compile_condition(Statement statement, Scope& scope, Effects effects) {
  Assignment line{.value = std::move(statement.value), .kind = statement.kind};
  if (line.kind == LineKind::Assert && effects == Effects::None)
    scope.error(line.value.span, "only a rewrite can assert");
  carry(statement.body, scope, line.carried);
  check_guard(line.value, scope);
  const std::size_t outer = scope.variables().size();
  for (Statement& inner : statement.body)
    line.body.push_back(compile_local_line(std::move(inner), scope, effects));
  scope.truncate(outer);
  return line;
}

/// `list`, with an item for each of the targets.
Expr unpacking(Expr list, const std::vector<Expr>& targets, const Scope& scope) {
  Datum star = None();
  for (std::int64_t i = 0; i < std::ssize(targets); ++i) {
    if (targets[i].kind != Kind::Star) continue;
    if (!star.is_none()) scope.error(targets[i].span, "only one name can have a '*'");
    star = i;
  }
  const Span span = targets.front().span.through(targets.back().span);
  return {.kind = Kind::Unpack,
          .span = span,
          .operands = {std::move(list), Expr{.span = span, .literal = std::ssize(targets)},
                       Expr{.span = span, .literal = star}}};
}

Variable& declare_let(const Expr& name, Expr value, StaticType type, Scope& scope) {
  if (!name.is_wildcard() && scope.find(name.name))
    scope.error(name.span, fmt::format("'{}' is already bound; choose another name", name.name));
  Variable& variable = scope.declare(name, Origin::Let, type);
  variable.let = std::make_shared<Expr>(std::move(value));
  return variable;
}

}  // namespace

void compile_let(const Span& names, const Span& value, Scope& scope) {
  Diagnostics& diagnostics = scope.compilation().diagnostics;
  const std::vector<Expr> targets = parse_targets(names, diagnostics).value_or(std::vector<Expr>());
  Expr whole = parse_expression(value, diagnostics).value_or(Expr());
  const bool unpacks = targets.size() > 1 || (!targets.empty() && targets[0].kind == Kind::Star);
  if (unpacks) whole = unpacking(std::move(whole), targets, scope);
  const StaticType type = check_expression(whole, scope, Effects::None);
  for (const Expr& target : targets) {
    if (target.kind == Kind::Optional) scope.error(target.span, "expected a name");
  }
  if (!unpacks) {
    if (!targets.empty()) declare_let(target_name(targets[0]), std::move(whole), type, scope);
    return;
  }
  // Each name is an item of one more `let`, which has no name.
  const Variable list =
      declare_let({.kind = Kind::Name, .name = "_"}, std::move(whole), type, scope);
  for (std::int64_t i = 0; i < std::ssize(targets); ++i) {
    const Span& span = targets[i].span;
    Expr item{
        .kind = Kind::Index,
        .span = span,
        .operands = {Expr{.kind = Kind::Name, .span = span, .slot = list.slot, .let = list.let},
                     Expr{.span = span, .literal = i}},
        .height = list.let->height + 2};
    const StaticType each = type.element();
    declare_let(target_name(targets[i]), std::move(item),
                targets[i].kind == Kind::Star ? each.list() : each, scope);
  }
}

Assignment::Target resolve_target(const Expr& target, const Statement& line, const Scope& scope) {
  const Expr& name = target_name(target);
  const Variable* earlier = name.is_wildcard() ? nullptr : scope.find(name.name);
  if (earlier && earlier->origin == Origin::Line)
    return {.replaces = earlier->slot, .is_list = earlier->type.depth > 0};
  if (earlier && earlier->origin != Origin::Computed) {
    scope.error(name.span, fmt::format("'{}' is not the result of a line of the pattern, so it "
                                       "cannot be defined again; choose another name",
                                       name.name));
  } else if (target.kind == Kind::Star && line.targets.size() == 1 && line.value.is_op_call() &&
             ops::info_of(line.value.name).traits.has_any(ops::kCountsOutputs)) {
    return {.is_list = true};
  } else if (target.kind == Kind::Star && line.value.is_op_call() && !scope.is_open) {
    scope.error(target.span,
                "only a list that the pattern binds, or a Split's 'split', says how many outputs "
                "there are");
    return {.is_list = true};
  }
  return {};
}

Assignment compile_assignment(Statement statement, std::vector<Assignment::Target> targets,
                              Scope& scope, Effects effects,
                              std::vector<Assignment::Target> implied) {
  std::vector<Assignment::Target> written = targets;
  const bool needs_reader = targets.empty() || !implied.empty();
  if (!implied.empty()) targets = std::move(implied);
  const bool has_list = std::ranges::any_of(targets, &Assignment::Target::is_list);
  const bool is_op = statement.value.is_op_call();
  const auto has_star = [&](std::size_t i) {
    return i < statement.targets.size() && statement.targets[i].kind == Kind::Star;
  };
  bool takes_one = targets.size() <= 1 && !has_list;
  const bool gathers = !is_op && !has_list && targets.size() == statement.targets.size() &&
                       std::ranges::count(statement.targets, Kind::Star, &Expr::kind) > 0;
  if (gathers && !takes_one)
    statement.value = unpacking(std::move(statement.value), statement.targets, scope);
  for (std::size_t i = 0; !is_op && i < targets.size(); ++i) {
    if (has_star(i) && !targets[i].is_list && (has_list || takes_one || targets[i].replaces))
      scope.error(statement.targets[i].span, "this name takes one value; leave the '*' out");
  }
  StaticType type =
      check_expression(statement.value, scope, effects, has_list ? 0 : targets.size());
  if (needs_reader && adds_output(statement.value)) {
    targets = std::move(written);
    takes_one = true;
  } else if (targets.empty()) {
    scope.error(statement.value.span, "nothing can read this line; write 'name = ...'");
  }
  if (targets.empty()) targets.emplace_back();
  if (!is_op && !takes_one) {
    if (!compatible(type, kAny.list())) {
      scope.error(
          statement.value.span,
          fmt::format("several values need an op or a list, but this is {}", describe(type)));
    }
    type = type.element();
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].replaces && (type == kNone || !can_be_tensor(type))) {
      scope.error(statement.value.span,
                  fmt::format("expected a tensor, but this is {}", describe(type)));
    }
    if (i >= statement.targets.size() || target_name(statement.targets[i]).is_wildcard()) continue;
    const StaticType each = targets[i].replaces ? kTensor : type;
    targets[i].slot = declare_or_carry(
        target_name(statement.targets[i]),
        targets[i].is_list || (gathers && has_star(i)) ? each.list() : each, scope);
  }
  return {std::move(targets), std::move(statement.value)};
}

Assignment compile_local_line(Statement statement, Scope& scope, Effects effects) {
  if (statement.kind == LineKind::For) return compile_loop(std::move(statement), scope, effects);
  if (statement.kind != LineKind::Plain)
    return compile_condition(std::move(statement), scope, effects);
  std::vector<Assignment::Target> targets;
  for (const Expr& target : statement.targets) {
    const Expr& name = target_name(target);
    targets.push_back(resolve_target(target, statement, scope));
    const auto is_matched = [&](const Variable& variable) {
      return variable.name == name.name && variable.origin == Origin::Line;
    };
    if (!name.is_wildcard() && std::ranges::any_of(scope.variables(), is_matched)) {
      scope.error(name.span, fmt::format("'{}' is a matched value, which a loop cannot define "
                                         "again; use another name, and define it after the loop",
                                         name.name));
    }
  }
  return compile_assignment(std::move(statement), std::move(targets), scope, effects);
}

}  // namespace regraft::matcher
