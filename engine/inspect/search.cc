#include "engine/inspect/search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "engine/inspect/misses.h"
#include "engine/load/loader.h"
#include "engine/load/target.h"
#include "graph/ir/copy.h"
#include "graph/ops/operands.h"
#include "matcher/explain/diagnose.h"
#include "matcher/lower/lower.h"
#include "matcher/run/match.h"

namespace regraft::engine {
namespace {

using matcher::Datum;
using Phase = matcher::Progress::Phase;

LoadedPattern load_query(const Query& query) {
  matcher::PatternText text{.match = Span::of_text("PATTERN", query.pattern)};
  for (const std::string& guard : query.where)
    text.where.push_back(Span::of_text("--where", guard));
  std::vector<Span> used{Span::of_text("", "builtin:definitions.yaml")};
  for (const std::filesystem::path& file : query.use)
    used.push_back(Span::of_text("--use", file.string()));
  return load_pattern(std::move(text), used);
}

std::string type_of(const Datum& datum, const analysis::Facts& facts) {
  if (datum.value()) return facts.to_string(facts.of(*datum.value()).type);
  if (!datum.list() || std::ranges::none_of(*datum.list(), &Datum::value)) return {};
  std::vector<std::string> types;
  for (const Datum& item : *datum.list())
    types.push_back(item.is_none() ? "none" : type_of(item, facts));
  return fmt::format("[{}]", fmt::join(types, ", "));
}

std::string as_text(const Datum& datum, analysis::Facts& facts) {
  const auto* rest = datum.get<matcher::Rest>();
  if (!rest) return to_string(datum, facts.dims());
  std::vector<std::string> attributes;
  for (const std::string_view name : rest->names) {
    const Datum value = ops::read_operand(*rest->node, name, facts).value_or(Datum());
    attributes.push_back(fmt::format("{}={}", name, as_text(value, facts)));
  }
  return fmt::format("{{{}}}", fmt::join(attributes, ", "));
}

Match describe_match(Root root, const matcher::Code& program, const matcher::Ending& ending,
                     analysis::Facts& facts) {
  Match match{std::move(root)};
  for (const auto& [name, slot] : program[program->names]) {
    const Datum bound = ending.frame[slot].value_or(matcher::None());
    match.bindings.push_back({std::string(program[name]), as_text(bound, facts),
                              type_of(bound, facts),
                              bound.value() && facts.of(*bound.value()).constant});
  }
  if (ending.progress.phase == Phase::Users)
    match.outside_use = diagnose(program, ending, facts).reason;
  return match;
}

}  // namespace

SearchResult search_model(const ir::Model& given, const Query& query) {
  LoadedPattern pattern = load_query(query);
  const std::optional<ir::Model> copy = ir::copy_declaring(given, pattern.declared_ops);
  const ir::Model& model = copy ? *copy : given;
  // Matched as a rule would be, a way that lacks only `shared` is the nearest to a match.
  pattern.program.shares_all = false;
  matcher::Code program = lower(pattern.program);
  SearchResult result{.root_ops = root_op_names(std::array{program}),
                      .warnings = std::move(pattern.warnings)};
  analysis::Facts facts(model);

  const auto for_each_root = [&](const auto& visit) {
    for (const ir::Value* end : root_ends(program, model)) visit(*end);
    model.for_each_node([&](const ir::Node& node) {
      if (program.has_root(*node.op)) visit(node);
    });
  };
  for_each_root([&](const auto& root) {
    const matcher::Ending ending = nearest_match(program, root, facts);
    if (ending.progress.phase >= Phase::Users)
      result.matches.push_back(describe_match(as_root(root), program, ending, facts));
  });
  if (!result.matches.empty()) return result;

  pattern.program.shares_all = true;
  program = lower(pattern.program);
  std::vector<RankedMiss> misses;
  for_each_root([&](const auto& root) {
    const matcher::Ending ending = nearest_match(program, root, facts);
    misses.push_back({as_root(root), ending.progress, diagnose(program, ending, facts)});
  });
  result.misses = group_misses(std::move(misses));
  return result;
}

}  // namespace regraft::engine
