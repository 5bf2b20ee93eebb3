#include "matcher/compile/compile_lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/ops/op_info.h"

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

}  // namespace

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
  } else if (target.kind == Kind::Star && !scope.is_open) {
    scope.error(target.span,
                "only a list that the pattern binds, or a Split's 'split', says how many outputs "
                "there are");
    return {.is_list = true};
  }
  return {};
}

Assignment compile_assignment(Statement statement, std::vector<Assignment::Target> targets,
                              Scope& scope, Effects effects) {
  const bool has_list = std::ranges::any_of(targets, &Assignment::Target::is_list);
  const bool is_op = statement.value.is_op_call();
  const bool takes_one = targets.size() == 1 && !has_list;
  StaticType type =
      check_expression(statement.value, scope, effects, has_list ? 0 : targets.size());
  if (!is_op && !takes_one) {
    if (!compatible(type, kAny.list())) {
      scope.error(
          statement.value.span,
          fmt::format("several values need an op or a list, but this is {}", describe(type)));
    }
    type = type.element();
  }
  const bool can_be_tensor =
      type == kTensor ||
      (type.base != StaticType::Base::Tensor && type != kNone &&
       type.base != StaticType::Base::DType && type.base != StaticType::Base::Attributes);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].replaces && !can_be_tensor) {
      scope.error(statement.value.span,
                  fmt::format("expected a tensor, but this is {}", describe(type)));
    }
    if (i >= statement.targets.size() || target_name(statement.targets[i]).is_wildcard()) continue;
    const StaticType each = targets[i].replaces ? kTensor : type;
    targets[i].slot = declare_or_carry(target_name(statement.targets[i]),
                                       targets[i].is_list ? each.list() : each, scope);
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
  if (targets.empty()) {
    scope.error(statement.value.span, "nothing can read this line; write 'name = ...'");
    targets.emplace_back();
  }
  return compile_assignment(std::move(statement), std::move(targets), scope, effects);
}

}  // namespace regraft::matcher
