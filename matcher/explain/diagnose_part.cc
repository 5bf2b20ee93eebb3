#include "matcher/explain/diagnose_part.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "graph/ops/operands.h"
#include "graph/support/text.h"
#include "matcher/explain/describe.h"
#include "matcher/run/node_parts.h"

namespace regraft::matcher {
namespace {

using Form = code::Pattern::Kind;

bool contains(code::Place outer, code::Place inner) {
  return outer.snippet == inner.snippet && outer.begin <= inner.begin && inner.end <= outer.end;
}

bool is_number(const Code& code, const code::Pattern& part) {
  if (!part.is_literal()) return false;
  const auto& value = code.detail<code::Expr>(part);
  return value.kind == code::Expr::Kind::Scalar && code.detail<View>(value).is_number();
}

/// Adds the ops that may make what fits the pattern. False if something else may fit too.
bool add_ops(const Code& code, const code::Pattern& pattern, const Frame& frame,
             std::set<OpName>& ops) {
  const auto add = [&](const code::Pattern& inner) { return add_ops(code, inner, frame, ops); };
  const std::span<const code::Pattern> parts = code[pattern.parts];
  switch (pattern.kind) {
    case Form::Node: {
      const auto& node = code.detail<code::NodePattern>(pattern);
      for (const code::OpName& op : code[node.ops]) ops.insert(code.name_of(op));
      return !node.may_be_missing || add(parts.front());
    }
    case Form::Alternatives: return std::ranges::all_of(parts, add);
    case Form::Expansion: return add(code[code.detail<code::Expansion>(pattern).body].root);
    case Form::Binding: return !parts.empty() && !frame[pattern.slot] && add(parts.front());
    default: return false;
  }
}

std::string list_ops(const std::set<OpName>& ops, const Span& part) {
  constexpr std::size_t kMostOps = 6;
  if (ops.size() > kMostOps) return "an op that fits " + quote(part);
  std::vector<std::string> names;
  for (const OpName& op : ops)
    names.push_back(op.domain.empty() ? op.type : fmt::format("{}.{}", op.domain, op.type));
  return fmt::to_string(fmt::join(names, " or "));
}

class PartExaminer {
 public:
  PartExaminer(const Code& code, const Ending& ending, analysis::Facts& facts)
      : code_(code), ending_(ending), facts_(facts) {}

  Finding examine(const Misfit& misfit) {
    const code::Pattern& part = *misfit.part;
    const Datum& datum = misfit.datum;
    for (const auto& [name, wanted] :
         code_[misfit.owner ? misfit.owner->keywords : Range<code::Keyword>()]) {
      if (contains(wanted.place, part.place))
        return wrong_operand(*misfit.node, std::string(code_[name]), wanted);
    }
    const ir::Value* value = datum.value();
    if (part.kind == Form::Node && value && is_made_as(code_, *value, detail(part)) &&
        can_reach(*value->producer))
      return wrong_node(part, *value->producer);
    if (std::set<OpName> ops; value && add_ops(code_, part, ending_.frame, ops))
      return wrong_producer(*value, ops, part);
    if (const Datum* bound = bound_by(part)) {
      return {"conflict",
              fmt::format("{} is {} here, but {} elsewhere in the pattern", quote(span(part)),
                          show(datum, facts_), show(*bound, facts_))};
    }
    return {"value",
            fmt::format("{} is not {}{}", show(datum, facts_),
                        is_number(code_, part) && value ? "the constant " : "", quote(span(part))),
            value ? advice_for_number(part, *value) : ""};
  }

 private:
  using Pattern = code::Pattern;

  Span span(const Pattern& part) const { return code_.span(part.place); }
  const code::NodePattern& detail(const Pattern& node) const {
    return code_.detail<code::NodePattern>(node);
  }

  const Datum* bound_by(const Pattern& part) const {
    return part.kind == Form::Binding && ending_.frame[part.slot] ? &*ending_.frame[part.slot]
                                                                  : nullptr;
  }

  bool can_reach(const ir::Node& node) const {
    return ending_.nodes.empty() || is_in_reach(node, ending_.nodes.front()->graph, facts_);
  }

  std::string advice_for_number(const Pattern& part, const ir::Value& value) const {
    if (!is_number(code_, part) || !facts_.of(value).constant)
      return advice_for_constant(value, facts_);
    return "to take other numbers, bind a name here and compare its value under 'where'";
  }

  Finding wrong_producer(const ir::Value& value, const std::set<OpName>& ops, const Pattern& part) {
    const ir::Node* node = value.producer;
    if (!node || !ops.contains({node->op->domain, node->op->type})) {
      return {"op", fmt::format("'{}' is {}, not {}by {}", value.name, origin_of(value, facts_),
                                node && !facts_.of(value).constant ? "" : "made ",
                                list_ops(ops, span(part)))};
    }
    if (!can_reach(*node)) {
      return {"graph", fmt::format("{} is outside the loop, and must not run in every iteration",
                                   ir::describe(*node))};
    }
    if (node->outputs[0] != &value) {
      return {"output",
              fmt::format("'{}' is not the first output of {}", value.name, ir::describe(*node)),
              fmt::format("name the outputs on a line of their own: a, b = {}(...)",
                          node->op->full_name())};
    }
    if (node->depends_on_caller()) {
      return {"caller",
              fmt::format("{} is opaque, since it depends on its function's caller",
                          ir::describe(*node)),
              "add --enable inline-functions to the run"};
    }
    return {"opaque", fmt::format("{} is opaque, since ONNX's definition does not apply to it",
                                  ir::describe(*node))};
  }

  Finding wrong_operand(const ir::Node& node, const std::string& keyword, const Pattern& wanted) {
    const Datum operand = ops::read_operand(node, keyword, facts_).value_or(Unknown());
    const Datum* bound = bound_by(wanted);
    Finding finding{keyword,
                    fmt::format("`{}` is {}, {}", keyword, show(operand, facts_),
                                bound ? fmt::format("but {} is {} elsewhere in the pattern",
                                                    quote(span(wanted)), show(*bound, facts_))
                                      : "not " + one_line(span(wanted)))};
    // Defaults, and axes that count from the back, depend on the rank.
    const ir::Value* input = node.input(0);
    if ((operand.is_unknown() || keyword.starts_with("ax")) && input &&
        !is_known(Aspect::Rank, *input, facts_)) {
      Cause cause = why_unknown(Aspect::Rank, *input, facts_);
      finding.details = {
          fmt::format("the rank of '{}' is unknown, because {}", input->name, cause.clause)};
      finding.advice = std::move(cause.advice);
    } else if (input && keyword.starts_with("ax") && facts_.of(*input).rank()) {
      finding.details = {fmt::format("axes count from the front, and '{}' has rank {}", input->name,
                                     *facts_.of(*input).rank())};
    }
    return in_node(node, std::move(finding));
  }

  /// The op is right, and no pattern of an operand is to blame. The checks are in the matcher's
  /// order.
  Finding wrong_node(const Pattern& pattern, const ir::Node& node) {
    for (const auto check :
         {&PartExaminer::wrong_member, &PartExaminer::wrong_outputs, &PartExaminer::wrong_inputs,
          &PartExaminer::unknown_operand, &PartExaminer::unmentioned_attribute}) {
      if (std::optional<Finding> finding = (this->*check)(pattern, node))
        return in_node(node, std::move(*finding));
    }
    return {"counts", fmt::format("{} has {} and {}, which the pattern does not allow",
                                  ir::describe(node), counted(node.inputs.size(), "input"),
                                  counted(node.outputs.size(), "output"))};
  }

  /// Whoever shows a finding names the root, but no other node.
  Finding in_node(const ir::Node& node, Finding finding) const {
    if (ending_.nodes.empty() || ending_.nodes.front() != &node)
      finding.reason = fmt::format("in {}, {}", ir::describe(node), finding.reason);
    return finding;
  }

  std::optional<Finding> wrong_member(const Pattern& pattern, const ir::Node& node) {
    if (pattern.slot == code::kNoSlot || !ending_.frame[pattern.slot]) return std::nullopt;
    const ir::Op* earlier = *ending_.frame[pattern.slot]->get<const ir::Op*>();
    if (earlier == node.op) return std::nullopt;
    return Finding{"class",
                   fmt::format("the op is {}, but its class is {} elsewhere in the pattern",
                               node.op->full_name(), earlier->full_name()),
                   "for two independent ops, define two classes"};
  }

  std::optional<Finding> wrong_outputs(const Pattern& pattern, const ir::Node& node) {
    const ir::Value* output = unmentioned_output(code_, detail(pattern), node);
    if (!output) return std::nullopt;
    return Finding{
        "outputs",
        fmt::format("'{}' is an output too, and the pattern does not mention it", output->name),
        fmt::format("name the outputs on a line of their own: y, *_ = {}(...)",
                    node.op->full_name())};
  }

  std::optional<Finding> wrong_inputs(const Pattern& pattern, const ir::Node& node) {
    if (detail(pattern).runs > 0) return std::nullopt;
    const std::span<const Pattern> wanted = code_[pattern.parts];
    const Views inputs = positional_inputs(code_, pattern, node, facts_);
    for (std::size_t i = 0; i < std::max(inputs.size(), wanted.size()); ++i) {
      const ir::Value* input = i < inputs.size() ? inputs[i].value() : nullptr;
      const auto& schema = node.op->schema;
      const bool is_declared = schema && i < schema->declared_inputs() &&
                               schema->input(i).arity != ir::Schema::Arity::Variadic;
      const std::string name = is_declared ? fmt::format("the input `{}`", schema->input(i).name)
                                           : fmt::format("input {}", i + 1);
      if (input && i >= wanted.size()) {
        return Finding{
            name, fmt::format("{} is '{}', and the pattern does not mention it", name, input->name),
            "add a name for it to the pattern, with `?` if it may be absent, or `*_`"};
      }
      if (!input && i < wanted.size() && !wanted[i].may_be_absent) {
        return Finding{
            name,
            fmt::format("{} is absent, and the pattern needs {}", name, quote(span(wanted[i]))),
            "write `?` after an input that may be absent"};
      }
    }
    return std::nullopt;
  }

  std::optional<Finding> unknown_operand(const Pattern& pattern, const ir::Node& node) {
    for (const code::Keyword& each : code_[detail(pattern).keywords]) {
      const std::string keyword(code_[each.name]);
      if (ops::read_operand(node, keyword, facts_)) continue;
      const ir::Value* input = node.input(*ops::slot_of(*node.op, keyword).input);
      const std::string advice = advice_for_constant(*input, facts_);
      return Finding{keyword,
                     fmt::format("`{}` is {}, and a keyword matches only known contents", keyword,
                                 show(input, facts_)),
                     advice.empty() ? "to take any tensor, give the input by position" : advice};
    }
    return std::nullopt;
  }

  std::optional<Finding> unmentioned_attribute(const Pattern& pattern, const ir::Node& node) {
    if (detail(pattern).rest) return std::nullopt;
    std::vector<std::string> clauses, keywords;
    for (const std::string_view name : unmentioned_attributes(code_, detail(pattern), node)) {
      if (ops::is_at_default(node, name, facts_)) continue;
      const Datum operand = ops::read_operand(node, name, facts_).value_or(Unknown());
      clauses.push_back(fmt::format("`{}` is {}", name, show(operand, facts_)));
      keywords.push_back(fmt::format("{}=_", name));
    }
    if (clauses.empty()) return std::nullopt;
    return Finding{"attributes",
                   fmt::format("{}, and the pattern does not mention {}", fmt::join(clauses, ", "),
                               clauses.size() == 1 ? "it" : "them"),
                   fmt::format("add `{}` to the pattern, or `**rest` to pass attributes on",
                               fmt::join(keywords, ", "))};
  }

  const Code& code_;
  const Ending& ending_;
  analysis::Facts& facts_;
};

}  // namespace

Finding diagnose_part(const Code& code, const Misfit& misfit, const Ending& ending,
                      analysis::Facts& facts) {
  return PartExaminer(code, ending, facts).examine(misfit);
}

}  // namespace regraft::matcher
