// Plans how the lines of a `match` are found: the root's line and what it reads by walking back,
// and the others by walking forward from what is bound by then.

#include <fmt/format.h>

#include <algorithm>

#include "matcher/compile/check_expression.h"
#include "matcher/compile/compile_pattern.h"
#include "matcher/syntax/parser.h"

namespace regraft::matcher {
namespace {

using Kind = Expr::Kind;

struct Line {
  Span span;
  CompiledPattern compiled;
  std::vector<Assignment::Target> targets;
  std::optional<Gathering> gathering;

  std::vector<Slot> results() const {
    std::vector<Slot> slots;
    for (const Assignment::Target& target : targets) {
      if (target.replaces) slots.push_back(*target.replaces);
    }
    return slots;
  }
};

bool is_users(const Expr& expr) {
  return expr.kind == Kind::Call && !expr.domain && expr.name == "users";
}

Line compile_node_line(const Statement& statement, PatternCompiler& compiler, const Scope& scope) {
  Line line{.span = statement.value.span,
            .compiled = compiler.compile_line(statement.targets, statement.value)};
  for (const Expr& target : statement.targets) {
    const Expr& name = target_name(target);
    const bool has_slot = !name.is_wildcard() || statement.targets.size() == 1;
    line.targets.push_back(
        {.replaces = has_slot ? std::optional(scope.find(name.name)->slot) : std::nullopt,
         .is_list = target.kind == Kind::Star});
  }
  return line;
}

Line compile_users_line(const Statement& statement, PatternCompiler& compiler, Scope& scope) {
  const Expr& call = statement.value;
  Line line{.span = call.span, .compiled = {.ops = std::set<OpName>()}};
  if (statement.targets.size() != 1 || call.operands.size() < 2 || call.operands.size() > 3 ||
      call.operands[0].kind != Kind::Name || call.operands[0].is_wildcard()) {
    scope.error(call.span, "expected 'ys = users(x, PATTERN)' or 'ys = users(x, PATTERN, GUARD)'");
    scope.is_open = true;
    return line;
  }
  const Variable* earlier = scope.find(call.operands[0].name);
  const std::optional<Variable> list =
      earlier && earlier->type == kTensor.list() ? std::optional(*earlier) : std::nullopt;
  // Inside the line, a list's name stands for one item.
  if (list) scope.declare(call.operands[0], Variable::Origin::Operand, kTensor);
  compiler.compile(call.operands[0], kTensor);
  const Variable* variable_used = scope.find(call.operands[0].name);
  const Slot used = variable_used ? variable_used->slot : 0;
  const PatternCompiler::Mark start = compiler.mark();
  line.compiled = compiler.compile(call.operands[1], kTensor);
  Gathering& gathering = line.gathering.emplace(Gathering{.search = {line.compiled.pattern, {}}});
  if (line.compiled.anchors.contains(used) && line.compiled.anchors[used] > 0) {
    gathering.search.anchors = {{used, line.compiled.anchors[used]}};
  } else {
    scope.error(call.operands[1].span,
                fmt::format("this must be a node that reads '{}'", call.operands[0].name));
  }
  if (call.operands.size() == 3) check_guard(gathering.guard.emplace(call.operands[2]), scope);
  gathering.names = compiler.collect_since(start);
  if (list) {
    gathering.items = list->slot;
    scope.restore(*list);
  }

  const Expr& name = target_name(statement.targets[0]);
  if (!name.is_wildcard() && scope.find(name.name))
    scope.error(name.span, fmt::format("'{}' is already in use", name.name));
  gathering.result = scope.declare(name, Variable::Origin::Line, kTensor.list()).slot;
  line.targets = {{.replaces = gathering.result, .is_list = true}};
  return line;
}

bool is_an_end(const CompiledPattern& line) {
  const auto names_end = [](const OpName& op) { return op.domain.empty() && end_named(op.type); };
  return line.ops && !line.ops->empty() && std::ranges::all_of(*line.ops, names_end);
}

/// Plans the first line, from the last up, that can be found from the slots in `bound`. False if
/// there is none.
bool plan_search(std::vector<Line>& lines, std::set<Slot>& bound, CompiledBlock& block) {
  std::erase_if(lines, [&](const Line& line) {
    return std::ranges::any_of(line.results(), [&](Slot slot) { return bound.contains(slot); });
  });
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    Search search{line->compiled.pattern, {}};
    for (const auto& [slot, distance] : line->compiled.anchors) {
      if (bound.contains(slot) && distance > 0) search.anchors.push_back({slot, distance});
    }
    if (search.anchors.empty() && !is_an_end(line->compiled)) continue;
    block.block.searches.push_back(std::move(search));
    block.side_lines.push_back(line->results());
    bound.merge(line->compiled.mentioned);
    lines.erase(std::next(line).base());
    return true;
  }
  return false;
}

}  // namespace

CompiledBlock compile_block(const Span& text, Scope& scope) {
  Diagnostics& diagnostics = scope.compilation().diagnostics;
  const std::size_t errors_before = diagnostics.error_count();
  std::optional<std::vector<Statement>> statements = parse_statements(text, diagnostics);
  if (!statements) {
    scope.is_open = true;
    return {.root = {.ops = std::set<OpName>()}};
  }
  CompiledBlock block{.is_root_named = !statements->back().targets.empty()};
  PatternCompiler compiler(scope);
  std::vector<Line> lines;
  for (Statement& statement : *statements) {
    if (statement.targets.empty())
      statement.targets.push_back({.kind = Kind::Name, .span = statement.value.span, .name = "_"});
    lines.push_back(is_users(statement.value) ? compile_users_line(statement, compiler, scope)
                                              : compile_node_line(statement, compiler, scope));
  }

  // The users of a list are found from the node that makes it.
  const bool follows_list =
      lines.size() > 1 && lines.back().gathering && lines.back().gathering->items;
  Line& root = lines[lines.size() - (follows_list ? 2 : 1)];
  block.root = root.compiled;
  block.root_targets = lines.back().targets;
  block.block.root = block.root.pattern;
  if (root.gathering) root.gathering->is_root = true;
  std::vector<Line> searched;
  std::ranges::copy_if(lines, std::back_inserter(searched),
                       [&](const Line& line) { return !line.gathering && &line != &root; });
  std::set<Slot> bound = block.root.mentioned;
  while (plan_search(searched, bound, block)) {
  }

  for (Line& line : lines) {
    if (!line.gathering || line.gathering->search.anchors.empty()) continue;
    if (!bound.contains(line.gathering->items.value_or(line.gathering->search.anchors[0].slot)))
      searched.push_back(line);
    if (!line.gathering->is_root) block.side_lines.push_back(line.results());
    std::erase_if(searched, [&](const Line& other) {
      return !other.gathering && std::ranges::any_of(other.results(), [&](Slot slot) {
        return line.compiled.mentioned.contains(slot);
      });
    });
    block.block.gatherings.push_back(std::move(*line.gathering));
  }
  for (const Line& line : searched) {
    if (diagnostics.error_count() > errors_before) break;
    scope.error(line.span,
                "this line cannot be reached: the last line does not depend on it, and it reads no "
                "value that the other lines bind");
  }
  return block;
}

}  // namespace regraft::matcher
