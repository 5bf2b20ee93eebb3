#include "matcher/compile/definitions.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/ops/op_info.h"
#include "graph/support/text.h"
#include "matcher/compile/check_call.h"
#include "matcher/compile/check_expression.h"
#include "matcher/compile/compile_pattern.h"
#include "matcher/syntax/parser.h"

namespace regraft::matcher {

using Kind = Expr::Kind;

void Definitions::use(std::shared_ptr<const Definitions> other) {
  for (const auto& [name, ops] : other->classes_) classes_[name] = ops;
  for (const auto& [name, pattern] : other->patterns_) patterns_[name] = pattern;
  for (const auto& [name, function] : other->functions_) functions_[name] = function;
  for (const auto& [name, value] : other->parameters_) parameters_[name] = value;
  used_.push_back(std::move(other));
}

std::optional<std::string> Definitions::class_name(const Span& name) const {
  const std::optional<Expr> parsed = parse_expression(name, diagnostics_);
  if (!parsed) return std::nullopt;
  // An op that is younger than the format may be hidden, so that files with its name keep loading.
  constexpr std::int64_t kNewestOpsetOfFormat = 27;
  const auto is_older = [](const ir::Schema& op) { return op.since() <= kNewestOpsetOfFormat; };
  if (parsed->kind != Kind::Name || parsed->name[0] < 'A' || parsed->name[0] > 'Z') {
    diagnostics_.error(name, "the name of a class of ops starts with a capital, as an op's does");
  } else if (std::ranges::any_of(ir::Schema::history("", parsed->name), is_older)) {
    diagnostics_.error(name,
                       fmt::format("'{}' is an op; give the class another name", parsed->name));
  } else {
    return parsed->name;
  }
  return std::nullopt;
}

std::vector<OpName> Definitions::resolve(const std::vector<Span>& members) const {
  std::vector<OpName> ops;
  for (const Span& member : members) {
    const std::size_t type_start = member.text().rfind('.') + 1;
    const std::string_view domain =
        member.text().substr(0, std::max<std::size_t>(type_start, 1) - 1);
    std::ranges::move(
        resolve_ops(domain, {member.snippet, member.begin + type_start, member.end}, *this),
        std::back_inserter(ops));
  }
  return ops;
}

void Definitions::add_class(const Span& name, const std::vector<Span>& members) {
  const std::optional<std::string> key = class_name(name);
  if (!key) return;
  if (members.empty()) diagnostics_.error(name, "a class needs at least one op");
  classes_[*key] = resolve(members);
}

void Definitions::add_class(const Span& name, const Span& trait,
                            const std::vector<Span>& exceptions) {
  const std::optional<std::string> key = class_name(name);
  if (!key) return;
  const std::span<const ops::NamedTrait> traits = ops::named_traits();
  const auto named = std::ranges::find(traits, trait.text(), &ops::NamedTrait::name);
  const bool is_any = trait.text() == "any";
  if (named == traits.end() && !is_any) {
    std::vector<std::string> known{"any"};
    for (const ops::NamedTrait& each : traits) known.emplace_back(each.name);
    classes_[*key] = {};  // So that its uses are not reported too.
    return diagnostics_.error(trait, fmt::format("unknown trait '{}'{}", trait.text(),
                                                 suggest(trait.text(), "traits", known)));
  }
  const std::vector<OpName> left_out = resolve(exceptions);
  std::vector<OpName> members;
  for (const ops::OpInfo* op : ops::all_ops()) {
    if (!is_any && !op->traits.has_any(named->trait)) continue;
    OpName member{"", std::string(op->type)};
    if (std::ranges::count(left_out, member) == 0) members.push_back(std::move(member));
  }
  if (members.empty()) diagnostics_.error(name, "a class needs at least one op");
  classes_[*key] = std::move(members);
}

template <typename Body>
void Definitions::add(Table<Body>& table, std::string_view kind, const Span& head, Body body) {
  std::optional<Expr> call = parse_expression(head, diagnostics_);
  if (!call) return;
  const auto is_parameter = [&](const Expr& each) {
    return each.kind == Kind::Name && !each.is_wildcard() &&
           std::ranges::count(call->operands, each.name, &Expr::name) == 1;
  };
  if (call->kind != Kind::Call || call->is_op_call() || call->is_optional_call ||
      !std::ranges::all_of(call->operands, is_parameter)) {
    return diagnostics_.error(head,
                              "expected a lower-case name and its parameters, such as 'square(v)'");
  }
  const std::string name = call->name;
  if (name == "users" || (table.contains(name) && table[name]->home == this)) {
    return diagnostics_.error(call->name_span,
                              fmt::format("there already is a {} '{}'", kind, name));
  }
  table[name] = std::make_shared<Named<Body>>(std::move(*call), std::move(body), this);
}

void Definitions::add_pattern(const Span& head, PatternText body) {
  add(patterns_, "pattern", head, std::move(body));
}

void Definitions::add_function(const Span& head, const Span& body) {
  // After a mistake the function is still there, so that its calls are not reported too.
  add(functions_, "function", head,
      parse_statements(body, diagnostics_, Loops::Allowed).value_or(std::vector<Statement>(1)));
}

void Definitions::count_parts(std::size_t count, const Span& place) const {
  // Each use of a function or a named pattern is a copy of it, which takes memory.
  constexpr std::size_t kMostParts = 1'000'000;
  part_count_ += count;
  if (part_count_ <= kMostParts || !place.snippet) return;
  throw Error({locate(place, fmt::format("with its tables, functions and named patterns written "
                                         "out, the file has more than {} parts",
                                         kMostParts))});
}

void Definitions::check() const {
  for (const auto& [name, pattern] : patterns_) {
    if (pattern->home != this) continue;
    Compilation compilation{diagnostics_};
    Scope scope(compilation, *this);
    PatternCompiler(scope).compile(pattern->head, kTensor);
  }
  for (const auto& [name, function] : functions_) {
    if (function->home != this) continue;
    Compilation compilation{diagnostics_};
    Scope scope(compilation, *this);
    Expr call = function->head;
    for (const Expr& parameter : call.operands)
      scope.declare(parameter, Variable::Origin::Computed, kAny);
    check_expression(call, scope, Effects::MakesNodes);
  }
}

}  // namespace regraft::matcher
