#include "matcher/explain/tracer.h"

#include <algorithm>
#include <utility>

#include "matcher/explain/diagnose_guard.h"
#include "matcher/run/literals.h"
#include "matcher/run/neighbours.h"
#include "matcher/run/node_parts.h"

namespace regraft::matcher {
namespace {

using Phase = Progress::Phase;

bool has_culprit(const Ending& ending) {
  return !std::holds_alternative<std::monostate>(ending.culprit);
}

/// Whether it gives one datum to several patterns, or to one that is written elsewhere.
bool delegates(const Code& code, const code::Pattern& part) {
  using Form = code::Pattern::Kind;
  if (part.kind == Form::Node) return code.detail<code::NodePattern>(part).may_be_missing;
  return part.kind == Form::Alternatives || part.kind == Form::Expansion;
}

/// Breaks ties among the data that a part is tried on. A number was meant for the input that is a
/// constant, and nothing for the first item of an empty run, which is unknown.
std::size_t plausibility(const code::Pattern& part, View subject, const analysis::Facts& facts) {
  if (subject.is_unknown()) return 0;
  const bool is_constant = subject.value() && facts.of(*subject.value()).constant;
  return is_constant && part.is_literal() ? 2 : 1;
}

}  // namespace

void Tracer::follow(const Machine& machine, const Matched& matched) {
  machine_ = &machine;
  matched_ = &matched;
}

bool Tracer::isolate(Attempt attempt, Then then, absl::FunctionRef<Ending(Ending)> blame) {
  std::optional<Ending> outside = std::exchange(nearest_, std::nullopt);
  bool has_fit = false;
  const bool found = attempt([&] {
    has_fit = true;
    std::swap(nearest_, outside);
    ++parts_;
    const bool rest_fits = then();
    // If no later part takes the blame, the one around this must.
    if (!rest_fits) note({.progress = progress()});
    --parts_;
    std::swap(nearest_, outside);
    return rest_fits;
  });
  std::optional<Ending> inside = std::exchange(nearest_, std::move(outside));
  if (!has_fit) note(blame(std::move(inside).value_or(Ending{.progress = progress()})));
  return found;
}

bool Tracer::watch(const code::Pattern& part, View subject, Attempt attempt, Then then) {
  return isolate(attempt, then, [&](Ending inside) {
    const Code& code = machine_->code();
    const auto* pattern =
        part.kind == code::Pattern::Kind::Node ? &code.detail<code::NodePattern>(part) : nullptr;
    const ir::Value* value = subject.value();
    const ir::Node* node =
        pattern && value && is_made_as(code, *value, *pattern) ? value->producer : nullptr;
    auto* misfit = std::get_if<Misfit>(&inside.culprit);
    const bool got_nowhere = misfit && inside.progress.nodes == matched_->nodes.size() &&
                             inside.progress.parts == parts_;
    if (has_culprit(inside) && !(got_nowhere && delegates(code, part))) {
      if (misfit && node && !misfit->node) std::tie(misfit->node, misfit->owner) = {node, pattern};
      if (inside.path.front().snippet != part.place.snippet)
        inside.path.insert(inside.path.begin(), part.place);
      return inside;
    }
    Ending own = ending_here(Misfit{&part, to_datum(subject)}, part.place);
    if (node) own.nodes.push_back(node);
    own.progress.nodes = own.nodes.size();
    own.progress.conditions = plausibility(part, subject, machine_->facts);
    own.progress = std::max(own.progress, inside.progress);
    return own;
  });
}

bool Tracer::watch(const code::Search& line, Attempt attempt, Then then) {
  return isolate(attempt, then, [&](Ending inside) {
    const bool found_a_node = has_culprit(inside) && inside.progress.nodes > matched_->nodes.size();
    return found_a_node ? std::move(inside) : ending_here(&line, line.pattern.place);
  });
}

bool Tracer::watch(const code::Gathering& line, Attempt attempt, Then then) {
  // Users that do not fit are passed over, so what stopped them is no reason.
  return isolate(attempt, then, [&](const Ending& /*inside*/) {
    return ending_here(&line, line.search.pattern.place);
  });
}

void Tracer::see_unproved(std::span<const code::Expr> guards) {
  Ending ending = ending_here(guards, guards.front().place);
  ending.progress.conditions =
      conditions_proved(machine_->code(), guards, ending.frame, machine_->facts).value_or(0);
  note(std::move(ending));
}

void Tracer::see_whole() {
  const auto& nodes = matched_->nodes;
  const Code& code = machine_->code();
  analysis::Facts& facts = machine_->facts;
  Ending ending{
      .progress = {Phase::Done}, .frame = machine_->frame(), .nodes = {nodes.begin(), nodes.end()}};
  const auto* widened = std::ranges::find_if(
      nodes, [&](const ir::Node* node) { return may_widen(*node, matched_->numbers, facts); });
  // Unlike the matcher, this checks the guards first: `shared` is no cure if they fail too.
  if (const auto proved = conditions_proved(code, code[code->guards], ending.frame, facts)) {
    ending.progress = {.phase = Phase::Guards, .conditions = *proved};
  } else if (widened != nodes.end()) {
    ending.progress = {Phase::Numbers};
    ending.widened = *widened;
  } else if (outside_use(*machine_, nodes)) {
    ending.progress = {Phase::Users};
  }
  note(std::move(ending));
}

Ending Tracer::ending_here(decltype(Ending::culprit) culprit, code::Place place) const {
  const auto& nodes = matched_->nodes;
  return {std::move(culprit), progress(), {place}, machine_->frame(), {nodes.begin(), nodes.end()}};
}

void Tracer::note(Ending ending) {
  const auto rank = [](const Ending& each) { return std::pair(each.progress, has_culprit(each)); };
  if (!nearest_ || rank(ending) > rank(*nearest_)) nearest_ = std::move(ending);
}

}  // namespace regraft::matcher
