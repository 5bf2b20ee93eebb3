#include "matcher/explain/diagnose.h"

#include <fmt/format.h>

#include <algorithm>

#include "matcher/explain/describe.h"
#include "matcher/explain/diagnose_guard.h"
#include "matcher/explain/diagnose_part.h"
#include "matcher/run/match.h"
#include "matcher/run/neighbours.h"
#include "matcher/run/node_parts.h"

namespace regraft::matcher {
namespace {

using Phase = Progress::Phase;

Finding diagnose_side_line(const Code& code, const code::Search& line, const Ending& ending) {
  for (const Search::Anchor& anchor : code[line.anchors]) {
    const ir::Value* value = ending.frame[anchor.slot].value_or(None()).value();
    if (value)
      return {"line", fmt::format("no other node that follows '{}' fits this line", value->name)};
  }
  return {"line", line.anchors.empty() ? "no input or output fits this line"
                                       : "the values that this line reads are absent"};
}

Finding diagnose_items(const Code& code, const code::Gathering& line, const Ending& ending,
                       analysis::Facts& facts) {
  Machine machine(facts, code, ending.frame);
  const View items = machine[line.items];
  for (const View item : items.items()) {
    if (!item.value()) continue;
    machine.assign(code[line.search.anchors][0].slot, item);
    const auto fits_line = [&](View user) { return fits(line.search.pattern, user, machine); };
    if (fits_line(item) ||
        any_candidate(line.search, machine, *item.value()->graph,
                      [&](const ir::Node& node) { return fits_line(first_output(node)); }))
      continue;
    return {"item", fmt::format("no user of '{}' fits this", item.value()->name)};
  }
  return {"item's guard", "some item has no user for which the line's guard holds"};
}

Finding diagnose_users(const Code& code, const code::Gathering& line, const Ending& ending,
                       analysis::Facts& facts) {
  if (line.items != code::kNoSlot) return diagnose_items(code, line, ending, facts);
  if (!line.is_root) return {"users", "these users are not those that the names already stand for"};
  // The line's names are still bound to the root, which has been matched as one of the users.
  if (conditions_proved(code, code[line.guard], ending.frame, facts))
    return diagnose_guards(code, code[line.guard], ending.frame, facts);
  return {"later user",
          "an earlier user fits too, and the rule is tried at the first of them alone"};
}

Finding diagnose_culprit(const Code& code, const Ending& ending, analysis::Facts& facts) {
  Finding finding{"root", "the pattern fits only without this node, or widens a result"};
  if (const auto* misfit = std::get_if<Misfit>(&ending.culprit)) {
    finding = diagnose_part(code, *misfit, ending, facts);
  } else if (const auto* line = std::get_if<const code::Search*>(&ending.culprit)) {
    finding = diagnose_side_line(code, **line, ending);
  } else if (const auto* users = std::get_if<const code::Gathering*>(&ending.culprit)) {
    finding = diagnose_users(code, **users, ending, facts);
  } else if (const auto* guards = std::get_if<std::span<const code::Expr>>(&ending.culprit)) {
    finding = diagnose_guards(code, *guards, ending.frame, facts);
  }
  const auto* line = std::get_if<const code::Search*>(&ending.culprit);
  if (is_at_another_end(ending) || (line && (*line)->anchors.empty())) {
    if (std::string reason = missing_end(code, facts); !reason.empty())
      finding = {"missing end", std::move(reason)};
  }
  std::vector<Span> path;
  for (const code::Place place : ending.path) path.push_back(code.span(place));
  // A finding's own path says more than the culprit's place.
  finding.path.insert(finding.path.begin(), path.begin(),
                      path.end() - (finding.path.empty() ? 0 : 1));
  return finding;
}

Finding diagnose_number(const ir::Node& node, analysis::Facts& facts) {
  Finding finding{"number",
                  fmt::format("a number matches only a constant that cannot widen the result, and "
                              "that of {} may",
                              ir::describe(node)),
                  "bind a name in place of the number, and check it under 'where'"};
  for (const ir::Value* input : node.inputs) {
    if (input) finding.details.push_back("it reads " + show(input, facts));
  }
  return finding;
}

std::string describe_user(const ir::Node& user, const ir::Value& value) {
  if (!user.op && &user == user.graph->pins) return "named in the model's annotations";
  if (!user.op) return fmt::format("an output of the graph {}", ir::scope_name(*user.graph));
  return fmt::format("used by {}{}", ir::describe(user),
                     user.graph == value.graph ? "" : " in " + ir::scope_name(*user.graph));
}

/// By the pattern's name for it, if it has one.
std::string describe_result(const ir::Value& value, const Code& code, const Frame& frame) {
  for (const auto& [text, slot] : code[code->names]) {
    const std::string_view name = code[text];
    if (!frame[slot] || frame[slot]->value() != &value) continue;
    return name == value.name ? fmt::format("`{}`", name)
                              : fmt::format("`{}` ('{}')", name, value.name);
  }
  return fmt::format("the {}'s result '{}'", value.producer->op->full_name(), value.name);
}

Finding diagnose_use(const Code& code, const Ending& ending, const ir::Use& use) {
  const ir::Value& value = *use.node->inputs[use.input];
  return {"user of " + value.producer->op->full_name(),
          fmt::format("{} is also {}", describe_result(value, code, ending.frame),
                      describe_user(*use.node, value)),
          "if it may stay for its other users, add `shared: true` to the rule"};
}

/// `root` is a node or an end.
Ending trace_from(const auto& root, const Code& code, analysis::Facts& facts) {
  Tracer tracer;
  Machine machine(facts);
  find_match(code, root, machine, [](const Frame& /*frame*/) { return true; }, &tracer);
  return tracer.nearest().value_or(Ending());
}

}  // namespace

Ending nearest_match(const Code& code, const ir::Node& root, analysis::Facts& facts) {
  return trace_from(root, code, facts);
}

Ending nearest_match(const Code& code, const ir::Value& end, analysis::Facts& facts) {
  return trace_from(end, code, facts);
}

bool is_at_another_end(const Ending& ending) {
  const auto* misfit = std::get_if<Misfit>(&ending.culprit);
  return misfit && misfit->part->kind == code::Pattern::Kind::End;
}

Finding diagnose(const Code& code, const Ending& ending, analysis::Facts& facts) {
  const Phase phase = ending.progress.phase;
  if (phase == Phase::Pattern) return diagnose_culprit(code, ending, facts);
  const ir::Use* use = outside_use(Machine(facts, code, ending.frame), ending.nodes);
  Finding finding = phase == Phase::Guards
                        ? diagnose_guards(code, code[code->guards], ending.frame, facts)
                    : phase == Phase::Numbers ? diagnose_number(*ending.widened, facts)
                                              : diagnose_use(code, ending, *use);
  if (use && phase != Phase::Users)
    finding.details.push_back("besides, " + diagnose_use(code, ending, *use).reason);
  if (finding.path.empty()) finding.path = {code.span(code->block.root.place)};
  return finding;
}

Finding diagnose(const code::Pattern& pattern, View subject, Machine& machine) {
  Tracer tracer;
  fits(pattern, subject, machine, &tracer);
  return diagnose_culprit(machine.code(), tracer.nearest().value_or(Ending()), machine.facts);
}

}  // namespace regraft::matcher
