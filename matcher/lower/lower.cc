#include "matcher/lower/lower.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <utility>

#include "matcher/lower/paths.h"

namespace regraft::matcher {
namespace {

using Lowered = code::Expr::Kind;

constexpr auto kMemberKinds =
    std::to_array<std::pair<std::string_view, Lowered>>({{"dtype", Lowered::DType},
                                                         {"rank", Lowered::Rank},
                                                         {"shape", Lowered::Shape},
                                                         {"value", Lowered::Value},
                                                         {"node", Lowered::Node},
                                                         {"metadata", Lowered::Metadata},
                                                         {"name", Lowered::OwnName}});

Lowered lowered_kind(const Expr& expr) {
  using Kind = Expr::Kind;
  switch (expr.kind) {
    case Kind::Name:
      if (expr.is_parameter) return Lowered::Parameter;
      return expr.let ? Lowered::Let : Lowered::Name;
    case Kind::Call:
      if (expr.function) return Lowered::Function;
      if (expr.builtin) return Lowered::Builtin;
      return expr.is_op_call() ? Lowered::Op : Lowered::Subgraph;
    case Kind::Member:
      return std::ranges::find(kMemberKinds, expr.name, [](const auto& each) { return each.first; })
          ->second;
    case Kind::Unary: return expr.operators[0] == Operator::Not ? Lowered::Not : Lowered::Negate;
    case Kind::Binary:
      if (expr.operators[0] == Operator::And) return Lowered::And;
      return expr.operators[0] == Operator::Or ? Lowered::Or : Lowered::Arithmetic;
    case Kind::List: return Lowered::List;
    case Kind::Comprehension: return Lowered::Comprehension;
    case Kind::For: return Lowered::For;
    case Kind::If: return Lowered::If;
    case Kind::Keyword: return Lowered::Keyword;
    case Kind::Star: return Lowered::Star;
    case Kind::DoubleStar: return Lowered::DoubleStar;
    case Kind::Index: return Lowered::Index;
    case Kind::Slice: return Lowered::Slice;
    case Kind::Keep: return Lowered::Keep;
    case Kind::Unpack: return Lowered::Unpack;
    case Kind::Comparison: return Lowered::Comparison;
    case Kind::Test: return Lowered::Test;
    case Kind::Conditional: return Lowered::Conditional;
    default: return Lowered::Scalar;
  }
}

/// The keyword that a pattern is, or is inside.
struct Under {
  const NodePattern* node = nullptr;
  std::string_view keyword;
};

class Lowering {
 public:
  explicit Lowering(Code::Links& links) : links_(links) {}

  std::string run(const Program& program) && {
    code::Program lowered{
        .block = lower(program.block),
        .guards = lower_all(program.guards),
        .rewrite = lower_all(program.rewrite),
        .paths = lower_paths(program, out_, [&](const Expr& expr) { return lower(expr); }),
        .names = out_.add_each(program.names,
                               [&](const auto& name) {
                                 return code::Program::Name{out_.add_text(name.first), name.second};
                               }),
        .root_ops = lower_all(program.root_ops),
        .shared = out_.add_all<Slot>(program.shared),
        .redefined = out_.add_all<Slot>(program.redefined),
        .ends = lower_all(program.ends),
        .adds_ends = program.adds_ends ? 1U : 0U,
        .slot_count = static_cast<std::uint32_t>(program.slot_count),
        .depth = static_cast<std::uint16_t>(std::min(program.depth, int{UINT16_MAX})),
        .is_builtin = program.is_builtin,
        .shares_all = program.shares_all};
    const auto text = [&](std::string_view name) { return out_.add_text(name); };
    lowered.builtins = out_.add_each(builtins_, text);
    lowered.parameters = out_.add_each(parameters_, text);
    lowered.snippet_count = snippets_.size();
    links_.snippet = [all = std::move(snippets_)](std::uint32_t number) { return all[number - 1]; };
    return std::move(out_).finish(lowered);
  }

 private:
  code::Place lower(const Span& span) {
    if (!span.snippet) return {};
    const auto [entry, is_new] = numbers_.try_emplace(span.snippet.get(), snippets_.size() + 1);
    if (is_new) snippets_.push_back(span.snippet);
    return {entry->second, static_cast<std::uint32_t>(span.begin),
            static_cast<std::uint32_t>(span.end)};
  }

  code::OpName lower(const OpName& op) {
    return {opcode_of(op), out_.add_text(op.domain), out_.add_text(op.type)};
  }

  code::Expr lower_literal(const Datum& value, code::Place place) {
    if (const auto* text = value.get<std::string>()) {
      return {
          .kind = Lowered::String, .detail = out_.add(out_.add_text(*text)).offset, .place = place};
    }
    if (!value.list()) return {.detail = out_.add(scalars_.view_of(value)).offset, .place = place};
    const auto item = [&](const Datum& each) { return lower_literal(each, place); };
    return {.kind = Lowered::List, .operands = out_.add_each(*value.list(), item), .place = place};
  }

  code::Expr lower(const Expr& expr) {
    if (expr.kind == Expr::Kind::Literal) return lower_literal(expr.literal, lower(expr.span));
    std::vector<code::Expr> operands;
    for (const Expr& operand : expr.operands) {
      // The second operand of a test is its pattern, as it was written.
      if (!expr.pattern || &operand != &expr.operands[1]) operands.push_back(lower(operand));
    }
    code::Expr lowered{
        .kind = lowered_kind(expr),
        .op = expr.operators.empty() ? Operator::Or : expr.operators[0],
        .has_star = std::ranges::count(operands, Lowered::Star, &code::Expr::kind) > 0,
        .index = expr.slot.value_or(code::kNoSlot),
        .operands = out_.add_all<code::Expr>(operands),
        .place = lower(expr.span)};
    switch (lowered.kind) {
      case Lowered::Let: lowered.detail = once(*expr.let); break;
      case Lowered::Function: lowered.detail = once(*expr.function); break;
      case Lowered::Test: lowered.detail = once(*expr.pattern); break;
      case Lowered::Keyword: lowered.detail = out_.add(out_.add_text(expr.name)).offset; break;
      case Lowered::Comparison:
        lowered.detail = out_.add_all<Operator>(expr.operators).offset;
        break;
      case Lowered::Op: {
        const std::string domain(ir::canonical_domain(expr.domain.value_or("")));
        lowered.detail = out_.add(lower(OpName{domain, expr.name})).offset;
        break;
      }
      case Lowered::Builtin: lowered.index = link_builtin(expr); break;
      case Lowered::Parameter: lowered.index = link_parameter(expr); break;
      default: break;
    }
    return lowered;
  }

  code::Line lower(const Assignment& line) {
    const auto target = [](const Assignment::Target& each) {
      return code::Line::Target{each.slot.value_or(code::kNoSlot),
                                each.replaces.value_or(code::kNoSlot), each.is_list ? 1U : 0U};
    };
    return {out_.add_each(line.targets, target), lower(line.value), lower_all(line.body),
            out_.add_all<Slot>(line.carried), line.kind};
  }

  code::Function lower(const Function& function) {
    return {out_.add_all<Slot>(function.parameters), lower_all(function.lines),
            lower(function.result)};
  }

  code::Pattern lower(const Pattern& pattern, Under under = {}) {
    code::Pattern lowered =
        std::visit([&](const auto& form) { return lower_form(form, under); }, pattern.form);
    lowered.may_be_absent = pattern.may_be_absent;
    lowered.is_run = pattern.is_run;
    lowered.place = lower(pattern.span);
    return lowered;
  }

  using Form = code::Pattern::Kind;

  static code::Pattern lower_form(const Wildcard& /*wildcard*/, Under /*under*/) { return {}; }

  code::Pattern lower_form(const Binding& name, Under /*under*/) {
    return {.kind = Form::Binding,
            .slot = name.slot,
            .parts = name.definition ? Range<code::Pattern>{once(*name.definition), 1}
                                     : Range<code::Pattern>()};
  }

  code::Pattern lower_form(const Literal& literal, Under under) {
    return {.kind = literal.is_approximate ? Form::About : Form::Literal,
            .is_normalized = under.node && is_normalized(literal.value, *under.node, under.keyword),
            .detail = out_.add(lower_literal(literal.value, {})).offset};
  }

  code::Pattern lower_parts(Form kind, const std::vector<Pattern>& parts, Under under) {
    return {.kind = kind,
            .parts = out_.add_each(parts, [&](const Pattern& part) { return lower(part, under); })};
  }

  code::Pattern lower_form(const ListPattern& list, Under under) {
    return lower_parts(Form::List, list.items, under);
  }

  code::Pattern lower_form(const Alternatives& either, Under under) {
    return lower_parts(Form::Alternatives, either.options, under);
  }

  code::Pattern lower_form(const NodePattern& node, Under /*under*/) {
    std::vector<code::Keyword> keywords;
    for (std::size_t i = 0; i < node.keywords.size(); ++i) {
      keywords.push_back({out_.add_text(node.keywords[i]),
                          lower(node.keyword_values[i], {&node, node.keywords[i]})});
    }
    const code::NodePattern detail{
        .ops = lower_all(node.ops),
        .keywords = out_.add_all<code::Keyword>(keywords),
        .outputs = lower_all(node.outputs),
        .rest = {node.rest ? once(*node.rest) : 0},
        .runs = static_cast<std::uint16_t>(std::ranges::count_if(node.inputs, &Pattern::is_run)),
        .may_be_missing = node.may_be_missing,
        .is_constant = node.is_constant()};
    return {.kind = Form::Node,
            .slot = node.op_slot.value_or(code::kNoSlot),
            .parts = lower_all(node.inputs),
            .detail = out_.add(detail).offset};
  }

  code::Pattern lower_form(const Expansion& use, Under /*under*/) {
    const code::Expansion detail{{once(*use.body)}, out_.add_all<Slot>(use.parameters)};
    return {.kind = Form::Expansion,
            .parts = lower_all(use.arguments),
            .detail = out_.add(detail).offset};
  }

  code::Pattern lower_form(const Each& run, Under /*under*/) {
    return {.kind = Form::Each,
            .parts = {once(*run.item), 1},
            .detail = out_.add(lower(run.names)).offset};
  }

  code::EndPattern lower(const EndPattern& end) {
    return {end.end, end.slot,
            end.which ? Range<code::Expr>{once(*end.which), 1} : Range<code::Expr>()};
  }

  code::Pattern lower_form(const EndPattern& end, Under /*under*/) {
    return {.kind = Form::End,
            .parts = end.definition ? Range<code::Pattern>{once(*end.definition), 1}
                                    : Range<code::Pattern>(),
            .detail = out_.add(lower(end)).offset};
  }

  code::Collection lower(const Collection& names) {
    const auto list = [](const std::pair<Slot, Slot>& slots) {
      return code::Collection::List{slots.first, slots.second};
    };
    return {out_.add_all<Slot>(names.private_slots), out_.add_each(names.lists, list)};
  }

  code::Search lower(const Search& line) {
    return {lower(line.pattern), out_.add_all<Search::Anchor>(line.anchors)};
  }

  code::Gathering lower(const Gathering& line) {
    return {.search = lower(line.search),
            .guard = line.guard ? Range<code::Expr>{once(*line.guard), 1} : Range<code::Expr>(),
            .result = line.result,
            .items = line.items.value_or(code::kNoSlot),
            .names = lower(line.names),
            .is_root = line.is_root ? 1U : 0U};
  }

  code::Block lower(const Block& block) {
    return {lower(block.root), lower_all(block.searches), lower_all(block.gatherings),
            lower_all(block.guards)};
  }

  template <typename T>
  auto lower_all(const std::vector<T>& parts) -> Range<decltype(lower(parts[0]))> {
    return out_.add_each(parts, [&](const T& part) { return lower(part); });
  }

  /// Where a part is that the tree may share, such as a `let` or the line that defines a name.
  template <typename T>
  std::uint32_t once(const T& part) {
    if (const auto found = offsets_.find(&part); found != offsets_.end()) return found->second;
    const std::uint32_t offset = out_.add(lower(part)).offset;
    return offsets_[&part] = offset;
  }

  /// Not by its name, since a program's own guard may hide a built-in that a used file calls.
  std::uint32_t link_builtin(const Expr& call) {
    const std::size_t index =
        std::ranges::find(links_.builtins, call.builtin) - links_.builtins.begin();
    if (index == builtins_.size()) {
      builtins_.push_back(call.name);
      links_.builtins.push_back(call.builtin);
    }
    return index;
  }

  std::uint32_t link_parameter(const Expr& name) {
    const std::size_t index = std::ranges::find(parameters_, name.name) - parameters_.begin();
    if (index == parameters_.size()) {
      parameters_.push_back(name.name);
      links_.parameters.push_back(name.let->literal);
    }
    return index;
  }

  Code::Links& links_;
  ImageWriter out_;
  Arena scalars_;
  std::vector<std::string_view> builtins_, parameters_;
  std::vector<std::shared_ptr<const Snippet>> snippets_;
  absl::flat_hash_map<const Snippet*, std::uint32_t> numbers_;
  absl::flat_hash_map<const void*, std::uint32_t> offsets_;
};

}  // namespace

Code lower(Program program) {
  const auto links = std::make_shared<Code::Links>();
  links->image = Lowering(*links).run(program);
  links->tree = std::move(program);
  return {links->image, links};
}

}  // namespace regraft::matcher
