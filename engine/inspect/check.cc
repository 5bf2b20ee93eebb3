#include "engine/inspect/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "engine/inspect/coverage.h"
#include "engine/inspect/misses.h"
#include "matcher/explain/describe.h"
#include "matcher/explain/diagnose.h"
#include "matcher/run/evaluate.h"

namespace regraft::engine {
namespace {

using Entry = Supports::Entry;
using Phase = matcher::Progress::Phase;

/// Why one node is not supported.
struct Objection {
  Cause cause;  ///< Without nodes and place.
  std::optional<Span> place;
  std::string found;
};

Objection object(std::string limit, const Span& place, const Citation& citation) {
  return {{.limit = std::move(limit),
           .why = citation.why,
           .source = citation.source,
           .confirmed = citation.confirmed},
          place};
}

Span pattern_of(const Entry& entry) { return entry.program.span(entry.program->block.root.place); }

Objection object_to_op(const ir::Node& node) {
  return {{.advice = node.op->function ? "it calls a local function, whose nodes are checked once "
                                         "a rewrite with --enable inline-functions has run"
                                       : ""}};
}

Objection object_to_opset(const Entry& entry, const ir::Node& node) {
  const bool is_too_old = node.op->opset < entry.opsets.first;
  const std::int64_t nearest = is_too_old ? entry.opsets.first : entry.opsets.last;
  Objection objection = object(fmt::format("opset {} {}", is_too_old ? ">=" : "<=", nearest),
                               pattern_of(entry), entry.citation);
  objection.found = fmt::format("the opset is {}", node.op->opset);
  if (node.op->domain.empty()) objection.cause.advice = fmt::format("add --opset {}", nearest);
  return objection;
}

Objection object_by_guard(const Entry& entry, const matcher::Frame& frame,
                          const matcher::Finding& finding, analysis::Facts& facts) {
  const auto guards = entry.program[entry.program->guards];
  matcher::Machine machine(facts, entry.program, frame);
  std::size_t failed = 0;
  while (proves(guards.subspan(failed, 1), machine)) ++failed;
  const Span guard = entry.program.span(guards[failed].place);
  Objection objection = object(one_line(guard), guard, entry.limits[failed]);
  if (std::string part = one_line(finding.path.back()); part != objection.cause.limit)
    objection.cause.part = std::move(part);
  objection.cause.advice = finding.advice;
  objection.found = finding.evidence.value_or(finding.reason);
  return objection;
}

Objection object_by_refusal(const Entry& entry, const ir::Node& node) {
  const Span pattern = pattern_of(entry);
  std::vector<std::string> guards;
  for (const matcher::code::Expr& guard : entry.program[entry.program->guards])
    guards.push_back(one_line(entry.program.span(guard.place)));
  Objection objection =
      object(fmt::format("no {}{}{}", one_line(pattern), guards.empty() ? "" : " where ",
                         fmt::join(guards, " and ")),
             pattern, entry.citation);
  if (!entry.opsets.contains(OpsetRange().first) || !entry.opsets.contains(OpsetRange().last))
    objection.found = fmt::format("the opset is {}", node.op->opset);
  return objection;
}

/// By the entry that refuses it, or else by the one that comes nearest to accepting it.
Objection object_to(const ir::Node& node, const Supports& supports, analysis::Facts& facts) {
  if (const Entry* refusal = supports.refusal_of(node, facts))
    return object_by_refusal(*refusal, node);
  const Entry* nearest = nullptr;
  matcher::Ending ending;
  const std::span<const Entry* const> entries = supports.entries_for(*node.op);
  if (entries.empty() || (node.op->function && !node.op->declared)) return object_to_op(node);
  for (const Entry* entry : entries) {
    if (!entry->opsets.contains(node.op->opset)) continue;
    matcher::Ending own = nearest_match(entry->program, node, facts);
    if (nearest && own.progress <= ending.progress) continue;
    nearest = entry;
    ending = std::move(own);
  }
  if (!nearest) return object_to_opset(*entries.front(), node);

  const matcher::Finding finding = diagnose(nearest->program, ending, facts);
  if (ending.progress.phase == Phase::Guards)
    return object_by_guard(*nearest, ending.frame, finding, facts);
  // The advice for a pattern that does not fit is meant for its author.
  const Span pattern = pattern_of(*nearest);
  Objection objection = object(one_line(pattern), pattern, nearest->citation);
  objection.found = finding.reason;
  return objection;
}

}  // namespace

const Supports& supports_of(const Target& target) {
  if (target.supports) return *target.supports;
  throw Error("", fmt::format("target '{}' has no 'supports', and so does not say what it runs; "
                              "name one that has with --target",
                              target.name));
}

CheckResult check_model(const ir::Model& model, const Supports& supports) {
  analysis::Facts facts(model, analysis::Basis::Declarations);
  const Placement placement = place_nodes(model, supports, facts);
  CheckResult result{.coverage = placement.coverage};
  for (const ir::Node* node : placement.adapters) result.adapter_nodes.push_back(as_root(*node));

  // A limit that several entries state alike is one cause, whatever their ops.
  std::map<std::tuple<std::string, std::string, std::string, std::string, bool>, std::size_t> known;
  for (const ir::Node* node : placement.unsupported) {
    auto [cause, place, found] = object_to(*node, supports, facts);
    const auto [index, is_new] =
        known.try_emplace({cause.limit, place ? cause.part : node->op->full_name(), cause.why,
                           cause.source, cause.confirmed},
                          result.causes.size());
    if (is_new && place) cause.place = source_of(*place);
    if (is_new) result.causes.push_back(cause);
    Cause& group = result.causes[index->second];
    if (group.advice.empty()) group.advice = std::move(cause.advice);
    group.nodes.push_back({as_root(*node), std::move(found)});
  }
  std::ranges::stable_sort(result.causes, std::greater(),
                           [](const Cause& cause) { return cause.nodes.size(); });
  return result;
}

}  // namespace regraft::engine
