#include "matcher/compile/compile_body.h"

#include <fmt/format.h>

#include "matcher/compile/compile_lines.h"

namespace regraft::matcher {

std::optional<CompiledBody> compile_body(BodyText text, const Definitions& definitions) {
  const std::size_t errors_before = definitions.diagnostics().error_count();
  Compilation compilation{.diagnostics = definitions.diagnostics(), .binder = "declaration"};
  Scope scope(compilation, definitions);
  Program program;
  for (const auto& [name, type] : text.parameters)
    program.names.emplace_back(name.name,
                               scope.declare(name, Variable::Origin::Computed, type).slot);
  for (Statement& line : text.lines) {
    const Span place = line.value.span;
    program.rewrite.push_back(compile_local_line(std::move(line), scope, text.effects));
    if (std::exchange(compilation.adds_ends, false))
      scope.error(place, "only a rule can change the interface");
  }
  for (const auto& [name, type] : text.results) {
    const Variable* result = scope.find(name.name);
    if (!result) {
      scope.error(name.span, fmt::format("no line defines the output '{}'", name.name));
    } else if (!compatible(result->type, type)) {
      scope.error(name.span, fmt::format("expected {}, but this is {}", describe(type),
                                         describe(result->type)));
    } else {
      program.redefined.push_back(result->slot);
    }
  }
  if (definitions.diagnostics().error_count() > errors_before) return std::nullopt;
  program.slot_count = compilation.slot_count;
  return CompiledBody{std::move(program), std::move(compilation.made_ops)};
}

}  // namespace regraft::matcher
