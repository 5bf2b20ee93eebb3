#include "matcher/compile/scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "graph/support/text.h"
#include "matcher/syntax/parser.h"

namespace regraft::matcher {

const Variable* Scope::find(std::string_view name) const {
  const auto found =
      std::ranges::find(variables_.rbegin(), variables_.rend(), name, &Variable::name);
  return found == variables_.rend() ? nullptr : &*found;
}

Variable& Scope::declare(const Expr& name, Variable::Origin origin, StaticType type) {
  if (constant_named(name.name))
    error(name.span, fmt::format("'{}' is a reserved word; choose another name", name.name));
  return variables_.emplace_back(Variable{name.name, origin, type, compilation_.slot_count++});
}

void Scope::define(Slot slot, std::shared_ptr<const Pattern> definition) {
  std::ranges::find(variables_, slot, &Variable::slot)->definition = std::move(definition);
}

void Scope::report_unbound(const Expr& name) const {
  if (name.is_wildcard())
    return error(name.span,
                 "'_' binds nothing, so it cannot be read; give the value a name in the pattern");
  if (is_open) return;
  std::vector<std::string> known;
  for (const Variable& variable : variables_) known.push_back(variable.name);
  for (const auto& [parameter, value] : definitions_.parameters()) known.push_back(parameter);
  known.insert(known.end(), {"true", "false", "none"});
  for (const ir::DTypeInfo& dtype : ir::all_dtypes()) known.emplace_back(dtype.name);
  std::string advice = did_you_mean(name.name, known);
  known.resize(variables_.size());
  std::erase(known, "_");
  if (advice.empty() && !known.empty())
    advice = fmt::format("; the names here are {}", fmt::join(known, ", "));
  error(name.span,
        fmt::format("'{}' is not bound by the {}{}", name.name, compilation_.binder, advice));
}

}  // namespace regraft::matcher
