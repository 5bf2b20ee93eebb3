#include "matcher/compile/compile.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/support/text.h"
#include "matcher/compile/check_expression.h"
#include "matcher/compile/compile_lines.h"
#include "matcher/compile/compile_pattern.h"
#include "matcher/syntax/parser.h"

namespace regraft::matcher {
namespace {

using Origin = Variable::Origin;

void compile_rewrite(const Span& text, const CompiledBlock& pattern, Scope& scope,
                     Program& program) {
  std::optional<std::vector<Statement>> statements =
      parse_statements(text, scope.compilation().diagnostics, Loops::Allowed);
  if (!statements) return;
  const std::vector<Variable> matched = scope.variables();
  for (Statement& statement : *statements) {
    if (statement.kind != LineKind::Plain) {
      program.rewrite.push_back(
          compile_local_line(std::move(statement), scope, Effects::MakesNodes));
      continue;
    }
    std::vector<Assignment::Target> targets;
    for (const Expr& target : statement.targets) {
      targets.push_back(resolve_target(target, statement, scope));
      const Expr& name = target_name(target);
      const auto is_it = [&](const Variable& variable) {
        return variable.name == name.name && variable.origin == Origin::Line;
      };
      if (!targets.back().replaces && !name.is_wildcard() && std::ranges::any_of(matched, is_it)) {
        scope.error(name.span, fmt::format("'{}' is defined twice", name.name));
      }
    }
    // A last line defines the root, unless it says what else it defines.
    const bool is_last = &statement == &statements->back();
    const bool is_local = targets.size() == 1 && !targets[0].replaces;
    std::vector<Assignment::Target> implied;
    if (is_last && (targets.empty() || (is_local && !pattern.is_root_named))) {
      implied = pattern.root_targets;
      if (implied.empty()) implied.emplace_back();
    }
    program.rewrite.push_back(compile_assignment(std::move(statement), std::move(targets), scope,
                                                 Effects::MakesNodes, std::move(implied)));
    for (const Assignment::Target& target : program.rewrite.back().targets) {
      if (target.replaces) program.redefined.push_back(*target.replaces);
    }
  }

  const auto is_redefined = [&](const Assignment::Target& root) {
    return root.replaces && std::ranges::count(program.redefined, *root.replaces) > 0;
  };
  if (std::ranges::any_of(pattern.root_targets, is_redefined)) return;
  // The root stays then, and so does all that it reads.
  program.shares_all = true;
  if (!scope.is_open && !scope.compilation().adds_ends) {
    scope.error(program.rewrite.back().value.span,
                "the rewrite must define the root, the pattern's last line, again: give this line "
                "that name, or none");
  }
}

void compile_shared(const RuleText& rule, const Scope& scope, Program& program) {
  std::vector<std::string> lines;
  for (const Variable& variable : scope.variables()) {
    if (variable.origin == Origin::Line) lines.push_back(variable.name);
  }
  for (const Span& name : rule.shared) {
    const Variable* variable = scope.find(name.text());
    if (variable && variable->origin == Origin::Line) {
      program.shared.push_back(variable->slot);
    } else if (!scope.is_open) {
      const std::string advice = did_you_mean(name.text(), lines);
      scope.error(
          name, fmt::format("'{}' is not the result of a line of the pattern{}", name.text(),
                            advice.empty() ? "; give the node a line, 'name = Op(...)'" : advice));
    }
  }
}

}  // namespace

std::optional<Program> compile(const RuleText& rule, const Definitions& definitions) {
  const std::size_t errors_before = definitions.diagnostics().error_count();
  Compilation compilation{.diagnostics = definitions.diagnostics(),
                          .settings = rule.settings,
                          .defines_support = rule.defines_support};
  Scope scope(compilation, definitions);
  CompiledBlock pattern = compile_block(rule.pattern.match, scope);
  if (!pattern.root.ops && definitions.diagnostics().error_count() == errors_before) {
    scope.error(rule.pattern.match,
                "the root of a pattern must always be a node; this one could match any value");
  }

  Program program{.depth = pattern.root.depth,
                  .is_builtin = rule.is_builtin,
                  .shares_all = rule.shares_all || !rule.rewrite};
  for (const Variable& variable : scope.variables()) {
    if (variable.name != "_" && scope.find(variable.name) == &variable)
      program.names.emplace_back(variable.name, variable.slot);
  }
  program.guards = compile_guards(rule.pattern, scope);
  compile_shared(rule, scope, program);
  if (rule.rewrite) compile_rewrite(*rule.rewrite, pattern, scope, program);
  if (definitions.diagnostics().error_count() > errors_before) return std::nullopt;

  // A pattern alone is read as a rule that replaces its root.
  for (const Assignment::Target& root : pattern.root_targets) {
    if (!rule.rewrite && root.replaces) program.redefined.push_back(*root.replaces);
  }
  // A line beside the root that the rewrite leaves alone is context, and keeps its users.
  for (const std::vector<Slot>& results : pattern.side_lines) {
    if (std::ranges::find_first_of(results, program.redefined) != results.end()) continue;
    program.shared.insert(program.shared.end(), results.begin(), results.end());
  }
  for (const EndPattern& end : compilation.ends) program.shared.push_back(end.slot);
  program.ends = std::move(compilation.ends);
  program.adds_ends = compilation.adds_ends;
  program.block = std::move(pattern.block);
  program.root_ops.assign(pattern.root.ops->begin(), pattern.root.ops->end());
  program.slot_count = compilation.slot_count;
  return program;
}

}  // namespace regraft::matcher
