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
bool delegates(const Pattern& part) {
  const auto* node = std::get_if<NodePattern>(&part.form);
  return node ? node->may_be_missing
              : std::holds_alternative<Alternatives>(part.form) ||
                    std::holds_alternative<Expansion>(part.form);
}

/// Breaks ties among the data that a part is tried on. A number was meant for the input that is a
/// constant, and nothing for the first item of an empty run, which is unknown.
std::size_t plausibility(const Pattern& part, const Datum& datum, const analysis::Facts& facts) {
  if (datum.is_unknown()) return 0;
  const bool is_constant = datum.value() && facts.of(*datum.value()).constant;
  return is_constant && std::holds_alternative<Literal>(part.form) ? 2 : 1;
}

}  // namespace

void Tracer::follow(const Frame& frame, const std::vector<const ir::Node*>& nodes,
                    const std::vector<const ir::Value*>& numbers) {
  frame_ = &frame;
  nodes_ = &nodes;
  numbers_ = &numbers;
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

bool Tracer::watch(const Pattern& part, Datum datum, Attempt attempt, Then then) {
  return isolate(attempt, then, [&](Ending inside) {
    const auto* pattern = std::get_if<NodePattern>(&part.form);
    const ir::Value* value = datum.value();
    const ir::Node* node =
        pattern && value && is_made_as(*value, *pattern) ? value->producer : nullptr;
    auto* misfit = std::get_if<Misfit>(&inside.culprit);
    const bool got_nowhere =
        misfit && inside.progress.nodes == nodes_->size() && inside.progress.parts == parts_;
    if (has_culprit(inside) && !(got_nowhere && delegates(part))) {
      if (misfit && node && !misfit->node) std::tie(misfit->node, misfit->owner) = {node, pattern};
      if (inside.path.front().snippet != part.span.snippet)
        inside.path.insert(inside.path.begin(), part.span);
      return inside;
    }
    Ending own = ending_here(Misfit{part, datum}, part.span);
    if (node) own.nodes.push_back(node);
    own.progress.nodes = own.nodes.size();
    own.progress.conditions = plausibility(part, datum, facts_);
    own.progress = std::max(own.progress, inside.progress);
    return own;
  });
}

bool Tracer::watch(const Search& line, Attempt attempt, Then then) {
  return isolate(attempt, then, [&](Ending inside) {
    const bool found_a_node = has_culprit(inside) && inside.progress.nodes > nodes_->size();
    return found_a_node ? std::move(inside) : ending_here(&line, line.pattern.span);
  });
}

bool Tracer::watch(const Gathering& line, Attempt attempt, Then then) {
  // Users that do not fit are passed over, so what stopped them is no reason.
  return isolate(attempt, then, [&](const Ending& /*inside*/) {
    return ending_here(&line, line.search.pattern.span);
  });
}

void Tracer::see_unproved(std::span<const Expr> guards) {
  Ending ending = ending_here(guards, guards.front().span);
  ending.progress.conditions = conditions_proved(guards, *frame_, facts_).value_or(0);
  note(std::move(ending));
}

void Tracer::see_whole(const Program& program, const ir::Node& root) {
  if (nodes_->empty() || nodes_->front() != &root) return;
  Ending ending{.progress = {Phase::Done}, .frame = *frame_, .nodes = *nodes_};
  const auto widened = std::ranges::find_if(
      *nodes_, [&](const ir::Node* node) { return may_widen(*node, *numbers_, facts_); });
  // Unlike the matcher, this checks the guards first: `shared` is no cure if they fail too.
  if (const auto proved = conditions_proved(program.guards, *frame_, facts_)) {
    ending.progress = {.phase = Phase::Guards, .conditions = *proved};
  } else if (widened != nodes_->end()) {
    ending.progress = {Phase::Numbers};
    ending.widened = *widened;
  } else if (!program.shares_all && outside_use(program, *frame_, *nodes_)) {
    ending.progress = {Phase::Users};
  }
  note(std::move(ending));
}

Ending Tracer::ending_here(decltype(Ending::culprit) culprit, const Span& span) const {
  return {std::move(culprit), progress(), {span}, *frame_, *nodes_};
}

void Tracer::note(Ending ending) {
  const auto rank = [](const Ending& each) { return std::pair(each.progress, has_culprit(each)); };
  if (!nearest_ || rank(ending) > rank(*nearest_)) nearest_ = std::move(ending);
}

}  // namespace regraft::matcher
