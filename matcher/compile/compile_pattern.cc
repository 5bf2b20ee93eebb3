#include "matcher/compile/compile_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/support/text.h"
#include "matcher/builtins/operators.h"
#include "matcher/compile/check_call.h"
#include "matcher/compile/check_expression.h"
#include "matcher/compile/constant_value.h"

namespace regraft::matcher {
namespace {

using Kind = Expr::Kind;

/// The matcher recurses on a pattern's size, with every named pattern written out.
constexpr std::size_t kLargestPattern = 2000;

/// `a * b` as `Mul(a, b)`, unless it is arithmetic on numbers.
std::optional<Expr> as_op_call(const Expr& expr) {
  if (expr.kind != Kind::Unary && expr.kind != Kind::Binary) return std::nullopt;
  const std::string type = tensor_op(expr.operators[0]);
  if (type.empty() || constant_value(expr)) return std::nullopt;
  return Expr{.kind = Kind::Call,
              .span = expr.span,
              .operands = expr.operands,
              .name = type,
              .name_span = Span::of_text("", type)};
}

/// Adds what `part` binds to `whole`, which is `distance` nodes behind the result.
Pattern absorb(CompiledPattern& whole, CompiledPattern part, int distance, bool is_certain = true) {
  whole.depth = std::max(whole.depth, part.depth + distance);
  whole.mentioned.merge(part.mentioned);
  if (!is_certain || part.pattern.may_be_absent || part.pattern.is_run) part.anchors.clear();
  for (const auto& [slot, behind] : part.anchors)
    whole.anchors.try_emplace(slot, behind + distance);
  return std::move(part.pattern);
}

std::optional<std::set<OpName>> united(std::optional<std::set<OpName>> a,
                                       const std::optional<std::set<OpName>>& b) {
  if (!a || !b) return std::nullopt;
  a->insert(b->begin(), b->end());
  return a;
}

/// Gives the node, or each of the alternative nodes, these outputs. False if it is something else.
bool name_outputs(Pattern& pattern, const std::vector<Pattern>& outputs) {
  if (auto* either = std::get_if<Alternatives>(&pattern.form)) {
    return std::ranges::all_of(either->options,
                               [&](Pattern& option) { return name_outputs(option, outputs); });
  }
  auto* node = std::get_if<NodePattern>(&pattern.form);
  if (node) node->outputs = outputs;
  return node && !node->may_be_missing;
}

}  // namespace

CompiledPattern PatternCompiler::compile(const Expr& expr, StaticType wanted) {
  scope_.definitions().count_parts(1 + expr.operands.size(), expr.span);
  CompiledPattern compiled = dispatch(expr, wanted);
  compiled.pattern.span = expr.span;
  return compiled;
}

CompiledPattern PatternCompiler::dispatch(const Expr& expr, StaticType wanted) {
  if (++scope_.compilation().pattern_size > kLargestPattern) {
    if (scope_.compilation().pattern_size > kLargestPattern + 1) return {};
    return fail(
        expr.span,
        fmt::format("with its named patterns written out, the pattern has more than {} parts",
                    kLargestPattern));
  }
  if (const std::optional<Expr> call = wanted == kTensor ? as_op_call(expr) : std::nullopt)
    return node(*call);
  switch (expr.kind) {
    case Kind::Name: return name(expr, wanted);
    case Kind::List:
      return wanted != kTensor && constant_value(expr) ? literal(expr, wanted) : list(expr, wanted);
    case Kind::Optional: {
      CompiledPattern present = compile(expr.operands[0], wanted);
      present.pattern.may_be_absent = true;
      return present;
    }
    case Kind::Call:
      if (wanted != kTensor) {
        return fail(expr.span,
                    "an operand given by keyword is a compile-time value; to match the node that "
                    "makes an input, give it by position");
      }
      return expr.is_op_call() ? node(expr) : expansion(expr);
    case Kind::Binary:
      if (expr.operators[0] == Operator::Either) return alternatives(expr, wanted);
      [[fallthrough]];
    default: return literal(expr, wanted);
  }
}

CompiledPattern PatternCompiler::compile_line(const std::vector<Expr>& targets, const Expr& value) {
  output_count_ =
      std::ranges::count_if(targets, [](const Expr& target) { return target.kind != Kind::Star; });
  CompiledPattern line = compile(value, kTensor);
  output_count_ = 1;
  if (line.depth == 0 && !line.ops && value.kind != Kind::Call) {
    scope_.error(value.span, "a line of a pattern must describe a node, such as Relu(x)");
  }

  std::vector<Pattern> outputs;
  std::vector<Slot> slots;
  for (const Expr& target : targets) {
    const Expr& name = target_name(target);
    Pattern& output = outputs.emplace_back(
        Pattern{.may_be_absent = target.kind == Kind::Optional || name.is_wildcard(),
                .is_run = target.kind == Kind::Star,
                .span = target.span});
    if (name.is_wildcard() && targets.size() > 1) continue;
    if (!name.is_wildcard() && scope_.find(name.name)) {
      scope_.error(name.span, fmt::format("'{}' is already in use; a line must define a new name, "
                                          "before the lines that read it",
                                          name.name));
    }
    slots.push_back(
        scope_.declare(name, Variable::Origin::Line, output.is_run ? kTensor.list() : kTensor)
            .slot);
    output.form = Binding{slots.back(), nullptr};
    line.mentioned.insert(slots.back());
  }
  const bool names_outputs = targets.size() > 1 || outputs[0].is_run;
  if (names_outputs && !name_outputs(line.pattern, outputs) && line.ops) {
    scope_.error(value.span, "only a node that is always there has several outputs to name");
  }
  for (const Slot slot : slots) lines_[slot] = line;
  const auto definition = std::make_shared<const Pattern>(line.pattern);
  for (const Slot slot : slots) scope_.define(slot, definition);
  if (!names_outputs) line.pattern = {.form = Binding{slots[0], definition}, .span = value.span};
  return line;
}

CompiledPattern PatternCompiler::name(const Expr& expr, StaticType wanted) {
  if (expr.is_wildcard()) return {};
  const Variable* variable = scope_.find(expr.name);
  if (!variable && scope_.definitions().parameters().contains(expr.name)) {
    scope_.compilation().warning(
        expr.span, fmt::format("this binds a new name, which hides the parameter '{}'; to compare "
                               "with that, bind another name and add a guard",
                               expr.name));
  }
  if (!variable) variable = &scope_.declare(expr, Variable::Origin::Operand, wanted);
  // A function's parameter has no type until the function is called.
  const bool is_untyped = variable->origin == Variable::Origin::Computed && variable->type == kAny;
  const bool mixes_tensors = !is_untyped && (variable->type.base == StaticType::Base::Tensor) !=
                                                (wanted.base == StaticType::Base::Tensor);
  if (variable->origin == Variable::Origin::Class || mixes_tensors ||
      !compatible(variable->type, wanted)) {
    const auto words = [](StaticType type) {
      return type == kAny ? "a compile-time value" : describe(type);
    };
    return fail(expr.span, fmt::format("'{}' is {} elsewhere in the pattern, and cannot be {} here",
                                       expr.name, words(variable->type), words(wanted)));
  }
  const auto line = lines_.find(variable->slot);
  CompiledPattern compiled = line == lines_.end() ? CompiledPattern() : line->second;
  compiled.pattern = {Binding{variable->slot, variable->definition}};
  compiled.mentioned.insert(variable->slot);
  if (wanted == kTensor) compiled.anchors[variable->slot] = 0;
  return compiled;
}

CompiledPattern PatternCompiler::literal(const Expr& expr, StaticType wanted) {
  const bool is_approximate = expr.kind == Kind::Unary && expr.operators[0] == Operator::About;
  const std::optional<Datum> value = constant_value(is_approximate ? expr.operands[0] : expr);
  if (!value || value->is_unknown()) {
    return fail(expr.span,
                "a pattern computes nothing; bind a name here, and compare it under 'where'");
  }
  if (is_approximate && !value->number()) return fail(expr.span, "'~' needs a number");
  const StaticType type = StaticType::of(*value);
  if (wanted == kTensor ? type == kDType : !compatible(type, wanted)) {
    return fail(expr.span,
                fmt::format("expected {}, but this is {}", describe(wanted), describe(type)));
  }
  const auto* real = value->get<Real>();
  if (real && wanted == kTensor && !is_approximate && std::abs(real->value) < 1e38 &&
      static_cast<float>(real->value) != real->value) {
    scope_.compilation().warning(
        expr.span, fmt::format("no float32 equals this exactly; did you mean '~{}'?",
                               expr.kind == Kind::Binary ? fmt::format("({})", expr.span.text())
                                                         : expr.span.text()));
  }
  return {{.form = Literal{*value, is_approximate}, .may_be_absent = value->is_none()}};
}

CompiledPattern PatternCompiler::list(const Expr& expr, StaticType wanted) {
  if (wanted != kTensor && !compatible(wanted, kAny.list())) {
    return fail(expr.span, fmt::format("expected {}, but this is a list", describe(wanted)));
  }
  CompiledPattern compiled;
  ListPattern items;
  for (const Expr& each : expr.operands)
    items.items.push_back(absorb(compiled, item(each, wanted.element()), 0));
  compiled.pattern = {std::move(items)};
  return compiled;
}

CompiledPattern PatternCompiler::item(const Expr& expr, StaticType wanted) {
  if (expr.kind != Kind::Star) return compile(expr, wanted);
  if (expr.operands[0].kind != Kind::Name) return each(expr.operands[0], wanted);
  CompiledPattern run = name(expr.operands[0], wanted.list());
  run.pattern.is_run = true;
  run.pattern.span = expr.operands[0].span;
  return run;
}

CompiledPattern PatternCompiler::each(const Expr& expr, StaticType wanted) {
  const Mark start = mark();
  CompiledPattern compiled;
  auto item = std::make_shared<Pattern>(absorb(compiled, compile(expr, wanted), 0, false));
  Each run{std::move(item), collect_since(start)};
  for (const auto& [slot, list] : run.names.lists) compiled.mentioned.insert(list);
  compiled.pattern = {.form = std::move(run), .is_run = true, .span = expr.span};
  return compiled;
}

PatternCompiler::Mark PatternCompiler::mark() const {
  return {scope_.variables().size(), scope_.compilation().slot_count};
}

Collection PatternCompiler::collect_since(Mark start) {
  Collection names;
  for (Slot slot = start.slot_count; slot < scope_.compilation().slot_count; ++slot)
    names.private_slots.push_back(slot);
  const auto declared = std::span(scope_.variables()).subspan(start.variable_count);
  for (const Variable& variable : std::vector(declared.begin(), declared.end())) {
    // A class still stands for one op.
    if (variable.origin == Variable::Origin::Class) {
      std::erase(names.private_slots, variable.slot);
    } else {
      const Expr name{.name = variable.name};
      names.lists.emplace_back(variable.slot,
                               scope_.declare(name, variable.origin, variable.type.list()).slot);
    }
  }
  return names;
}

CompiledPattern PatternCompiler::alternatives(const Expr& expr, StaticType wanted) {
  const std::size_t output_count = output_count_;
  CompiledPattern left = compile(expr.operands[0], wanted);
  output_count_ = output_count;
  CompiledPattern right = compile(expr.operands[1], wanted);
  CompiledPattern compiled{.ops = united(left.ops, right.ops)};
  for (const auto& [slot, behind] : left.anchors) {
    if (right.anchors.contains(slot))
      compiled.anchors[slot] = std::max(behind, right.anchors[slot]);
  }
  const bool may_be_absent = left.pattern.may_be_absent || right.pattern.may_be_absent;
  Alternatives either;
  for (CompiledPattern* option : {&left, &right})
    either.options.push_back(absorb(compiled, std::move(*option), 0, /*is_certain=*/false));
  compiled.pattern = {.form = std::move(either), .may_be_absent = may_be_absent};
  return compiled;
}

CompiledPattern PatternCompiler::node(const Expr& call) {
  NodePattern node{
      .ops = resolve_ops(call.domain.value_or(""), call.name_span, scope_.definitions()),
      .may_be_missing = call.is_optional_call};
  const std::size_t output_count = std::exchange(output_count_, 1);
  check_op_call(call, node.ops, output_count, Side::Pattern, scope_);
  if (!call.domain && scope_.definitions().classes().contains(call.name)) {
    const Variable* earlier = scope_.find(call.name);
    if (earlier && earlier->origin != Variable::Origin::Class)
      scope_.error(call.name_span, fmt::format("'{}' is also the name of a value", call.name));
    node.op_slot =
        earlier ? earlier->slot : scope_.declare(call, Variable::Origin::Class, kAny).slot;
  }

  CompiledPattern compiled{.depth = 1, .ops = std::set(node.ops.begin(), node.ops.end())};
  for (const Expr& argument : call.operands) {
    if (argument.kind == Kind::Keyword) {
      node.keywords.push_back(argument.name);
      const StaticType type = keyword_type(node.ops, argument.name, scope_.definitions());
      node.keyword_values.push_back(absorb(compiled, compile(argument.operands[0], type), 0));
    } else if (argument.kind == Kind::DoubleStar) {
      if (node.rest || argument.operands[0].kind != Kind::Name)
        scope_.error(argument.span, "a node takes one '**', with a name or '_'");
      node.rest = std::make_shared<Pattern>(
          absorb(compiled, compile(argument.operands[0], kAttributes), 0));
    } else {
      CompiledPattern input = item(argument, kTensor);
      const bool stands_in = node.may_be_missing && node.inputs.empty();
      if (stands_in) compiled.ops = united(compiled.ops, input.ops);
      node.inputs.push_back(
          absorb(compiled, std::move(input), 1, stands_in || !node.may_be_missing));
    }
  }
  if (node.may_be_missing && (node.inputs.empty() || node.inputs[0].is_run)) {
    scope_.error(call.span,
                 "a node that may be missing needs a first input, which then takes its place");
  }
  compiled.pattern = {std::move(node)};
  return compiled;
}

CompiledPattern PatternCompiler::expansion(const Expr& call) {
  Compilation& compilation = scope_.compilation();
  const auto& patterns = scope_.definitions().patterns();
  const auto found = patterns.find(call.name);
  if (found == patterns.end()) {
    if (const std::optional<End> which = end_named(call.name)) return end(call, *which);
    if (call.name == "users")
      return fail(call.span, "users(...) needs a line of its own: ys = users(x, PATTERN)");
    std::vector<std::string> known = ir::Schema::op_types("");
    for (const auto& [name, pattern] : patterns) known.push_back(name);
    const bool is_function = scope_.definitions().builtins().contains(call.name) ||
                             scope_.definitions().functions().contains(call.name);
    return fail(
        call.name_span,
        is_function
            ? fmt::format("'{}' is a function for guards; call it under 'where'", call.name)
            : fmt::format("unknown pattern '{}'{}", call.name, did_you_mean(call.name, known)));
  }
  const auto& [head, text, home] = *found->second;
  if (std::ranges::count(compilation.expanding, &head) > 0) {
    return fail(call.name_span, fmt::format("pattern '{}' uses itself", call.name));
  }
  if (call.operands.size() != head.operands.size()) {
    return fail(call.span, fmt::format("wrong number of arguments: it is {}", head.span.text()));
  }

  Scope inner(compilation, *home);
  compilation.expanding.push_back(&head);
  CompiledBlock body = compile_block(text.match, inner);
  body.block.guards = compile_guards(text, inner);
  compilation.expanding.pop_back();

  CompiledPattern compiled{.depth = body.root.depth, .ops = body.root.ops};
  Expansion expansion{.body = std::make_shared<Block>(std::move(body.block))};
  for (std::size_t i = 0; i < head.operands.size(); ++i) {
    const Variable* parameter = inner.find(head.operands[i].name);
    if (!parameter || parameter->let) {
      if (!inner.is_open)
        scope_.error(
            head.operands[i].span,
            fmt::format("the pattern does not bind its parameter '{}'", head.operands[i].name));
      scope_.is_open = true;
      continue;
    }
    const auto anchor = body.root.anchors.find(parameter->slot);
    const bool is_certain = anchor != body.root.anchors.end();
    expansion.parameters.push_back(parameter->slot);
    expansion.arguments.push_back(
        absorb(compiled, compile(call.operands[i], parameter->type), body.root.depth, is_certain));
  }
  compiled.pattern = {std::move(expansion)};
  if (call.is_optional_call)
    scope_.error(call.span, fmt::format("only an op may be missing; write '{}(x) | x'", call.name));
  return compiled;
}

CompiledPattern PatternCompiler::end(const Expr& call, End end) {
  const auto fail_at = [&](const Span& span) {
    return fail(span,
                fmt::format("expected {}(WHICH){}, with a name in quotes, a position, a "
                            "parameter or _",
                            call.name, end == End::Output ? " or output(WHICH, PATTERN)" : ""));
  };
  if (call.is_optional_call || call.operands.empty() ||
      call.operands.size() > (end == End::Output ? 2 : 1))
    return fail_at(call.span);
  Compilation& compilation = scope_.compilation();
  EndPattern pattern{end, compilation.slot_count++};
  if (Expr which = call.operands[0]; !which.is_wildcard()) {
    if (which.kind == Kind::Name && !scope_.definitions().parameters().contains(which.name))
      return fail_at(which.span);
    Scope only_parameters(compilation, scope_.definitions());
    const StaticType type = check_expression(which, only_parameters, Effects::None);
    if (type != kString && type != kNumber && type != kAny) return fail_at(which.span);
    pattern.which = std::make_shared<Expr>(std::move(which));
  }
  CompiledPattern compiled{.ops = std::set<OpName>{{"", call.name}}};
  if (call.operands.size() == 2) {
    pattern.definition =
        std::make_shared<Pattern>(absorb(compiled, compile(call.operands[1], kTensor), 0));
  }
  compilation.ends.push_back(pattern);
  compiled.pattern = {std::move(pattern)};
  return compiled;
}

CompiledPattern PatternCompiler::fail(const Span& span, std::string message) {
  scope_.error(span, std::move(message));
  scope_.is_open = true;
  return {.ops = std::set<OpName>()};
}

}  // namespace regraft::matcher
