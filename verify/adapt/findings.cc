// What a search leaves for the user: a tidy target, or what is in the way and what may help.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/inspect/forecast.h"
#include "graph/support/text.h"
#include "verify/adapt/adapter.h"
#include "verify/adapt/advice.h"

namespace regraft::adapt {
namespace {

bool is_on(const Limit& limit, std::initializer_list<std::string_view> subjects) {
  return limit.is_for_any_op() && std::ranges::count(subjects, limit.conditions()[0].subject) > 0;
}

Obstacle obstacle_at(std::string what, const Nodes& nodes, const Example& smallest,
                     const Answer& answer) {
  Obstacle obstacle{{.what = std::move(what), .reason = answer.reason, .log = answer.log},
                    smallest.specimen};
  for (const ir::Node* node : nodes) obstacle.record.nodes.push_back(ir::describe(*node));
  return obstacle;
}

engine::FlaggedOptions with_int32_ends(Specimen& specimen, const RewriteOptions& options) {
  engine::FlaggedOptions retyped{options};
  std::vector<const ir::Value*> ends = fed_inputs(specimen.model());
  std::ranges::copy(specimen.model().main_graph().results->inputs, std::back_inserter(ends));
  for (const ir::Value* end : ends) {
    if (specimen.facts().of(*end).type.dtype == ir::DType::Int64 &&
        retyped.options.retypes.emplace(end->name, "int32").second)
      retyped.flags.insert(retyped.flags.end(), {"--retype", end->name + "=int32"});
  }
  return retyped;
}

}  // namespace

std::vector<std::string> changes_between(const Draft& earlier, const Draft& draft) {
  std::vector<std::string> changes;
  const auto add = [&](Draft::Items Draft::* list, std::string_view verb) {
    for (const auto& [text, comment] : draft.*list) {
      if (!has_item(earlier.*list, text) && !comment.empty())
        changes.push_back(fmt::format("{}{}. {}", verb, text, comment));
    }
  };
  add(&Draft::conversions, "");
  add(&Draft::enabled, "");
  add(&Draft::disabled, "without ");
  add(&Draft::lowerings, "");
  if (draft.folds_all && !earlier.folds_all)
    changes.emplace_back("fold-constants, with no budget.");
  if (draft.narrows && !earlier.narrows) changes.emplace_back("narrow-integers.");
  return changes;
}

std::vector<Adapted::Limit> Adapter::limits() const {
  std::vector<Adapted::Limit> limits;
  for (const Limit& limit : evidence_.limits) limits.push_back({limit.summary(), limit.evidence()});
  return limits;
}

std::vector<std::string> Adapter::fixes() const { return changes_between(first_draft_, draft_); }

Nodes Adapter::nodes_under(const Limit& limit) const {
  Specimen& specimen = *result_.specimen;
  Nodes nodes;
  if (limit.is_on_neighbours()) {
    const std::string entry = limit.entry();
    if (entry.empty()) return nodes;
    const engine::Target target =
        rewriter_.load_alone({.name = "limit", .base = "none", .entries = {entry}});
    std::ranges::copy_if(specimen.nodes(), std::back_inserter(nodes), [&](const ir::Node* node) {
      return !target.supports->accepts(*node, specimen.facts());
    });
    return nodes;
  }
  std::ranges::copy_if(
      evidence_.refused(specimen, *result_.supports), std::back_inserter(nodes),
      [&](const ir::Node* node) { return evidence_.limit_on(*node, result_.specimen) == &limit; });
  return nodes;
}

/// Nearly every node is then refused, and nothing more can be learnt.
bool Adapter::needs_fixed_sizes() const {
  return std::ranges::any_of(evidence_.limits, [&](const Limit& limit) {
    return is_on(limit, {kHasOpenSize, kHasOpenInnerSize}) &&
           !engine::pin_inputs(rewriter_.original(), rewriter_.options()).flags.empty();
  });
}

/// Nodes that have failed alone may have passed in the model, and then a limit has to give way. The
/// file that is kept is the best of those that give a model that is taken.
void Adapter::tidy() {
  const Draft taken = draft_;
  Specimen& specimen = *result_.specimen;
  evidence_.note_each_passed(result_.specimen, specimen.nodes());
  const auto covers_a_node = [&](const Limit& limit) {
    if (limit.is_on_neighbours()) return !nodes_under(limit).empty();
    return std::ranges::any_of(specimen.nodes(), [&](const ir::Node* node) {
      return !result_.supports->accepts(*node, specimen.facts()) &&
             evidence_.limit_on(*node, result_.specimen) == &limit;
    });
  };
  const std::list<Limit> limits = evidence_.limits;
  for (Limit& limit : evidence_.limits) {
    if (covers_a_node(limit)) limit.specialize();
  }
  evidence_.limits.remove_if(covers_a_node);

  Draft tidied = with_limits(taken);
  std::erase_if(tidied.lowerings, [&](const Draft::Item& rule) {
    return !result_.fired.contains(rule.text) &&
           std::ranges::count(first_draft_.lowerings, rule) == 0;
  });
  for (const bool has_fallback : {!tidied.entries.empty(), false}) {
    tidied.has_fallback = has_fallback;
    Result result = rewriter_.run(tidied);
    if (ask_whole(*result.specimen).has_failed()) continue;
    draft_ = tidied;
    result_ = std::move(result);
    return;
  }
  evidence_.limits = limits;
}

void Adapter::list_obstacles(const Answer& answer) {
  std::vector<Nodes> groups;
  for (Limit& limit : evidence_.limits) {
    const Nodes nodes = nodes_under(limit);
    if (nodes.empty()) continue;
    inquiry_.strip(limit);
    Obstacle& obstacle = obstacles_.emplace_back(
        obstacle_at(limit.summary(), nodes, limit.smallest(), limit.answer()));
    if (is_on(limit, {kOpset})) {
      for (const Diagnostic& warning : result_.warnings) advice_.push_back({warning.message});
    } else if (!is_on(limit, {kHasOpenSize, kHasOpenInnerSize}) || !needs_fixed_sizes()) {
      obstacle.record.rule = skeleton_for(
          limit.is_on_neighbours() ? limit.example() : Example{result_.specimen, {nodes[0]}});
    }
    groups.push_back(nodes);
  }
  if (unexplained_) {
    const Nodes& nodes = groups.emplace_back(unexplained_->place.nodes);
    obstacles_.push_back(obstacle_at(counted(nodes.size(), "node") + " together", nodes,
                                     unexplained_->alone, unexplained_->answer));
  }
  if (obstacles_.empty())
    obstacles_.push_back(
        obstacle_at("the whole model, though no part of it fails", {}, {result_.specimen}, answer));
  advise(groups);
}

/// Each flag is tried, as far as that needs no call.
void Adapter::advise(const std::vector<Nodes>& groups) {
  const std::size_t count = evidence_.refused(*result_.specimen, *result_.supports).size();
  const auto leaves = [&](const RewriteOptions& options, const Draft& draft) {
    try {
      Rewriter rewriter = rewriter_.with(options);
      Planner planner(rewriter, evidence_, with_limits(draft), users_files_);
      planner.run();
      return planner.refused_count();
    } catch (const Error&) {  // The sizes that were made up may not fit.
      return count;
    }
  };
  const auto offer = [&](std::string_view what, std::vector<std::string> flags, std::size_t left) {
    if (left >= count) return;
    advice_.push_back({left == 0
                           ? fmt::format("{}, nothing that is known to fail is left", what)
                           : fmt::format("{}, {} of these {} nodes are left", what, left, count),
                       std::move(flags)});
  };

  const RewriteOptions& options = rewriter_.options();
  engine::FlaggedOptions pinned = engine::pin_inputs(rewriter_.original(), options);
  if (needs_fixed_sizes()) {
    advice_.push_back({"The converter needs fixed sizes. Use your own in place of these",
                       std::move(pinned.flags)});
    return;
  }
  if (count > 0 && !pinned.flags.empty())
    offer("With fixed sizes, such as these", pinned.flags, leaves(pinned.options, draft_));

  const auto is_on_int64 = [](const Limit& limit) {
    return limit.summary().find("int64") != std::string::npos;
  };
  const engine::FlaggedOptions retyped = with_int32_ends(*result_.specimen, options);
  if (count > 0 && !retyped.flags.empty() && std::ranges::any_of(evidence_.limits, is_on_int64)) {
    Draft narrowed = draft_;
    narrowed.narrows = true;
    offer("With inputs and outputs of int32", retyped.flags, leaves(retyped.options, narrowed));
  }

  const Fidelity limit = rewriter_.load(draft_).limit;
  for (std::size_t fewest = count;
       const Fidelity level : {Fidelity::Rounding, Fidelity::Finite, Fidelity::Lossy}) {
    if (level <= limit || fewest == 0) continue;
    Draft looser = draft_;
    looser.fidelity = to_string(level);
    const std::size_t left = leaves(options, looser);
    if (left < fewest)
      offer("With less exact rules", {"--fidelity", looser.fidelity}, fewest = left);
  }

  std::vector<std::string> cut = flags_to_cut(groups, *result_.specimen, rewriter_.original());
  if (!cut.empty())
    advice_.push_back(
        {"This cuts those nodes off, for you to compute outside the model", std::move(cut)});
}

}  // namespace regraft::adapt
