#include "verify/adapt/adapter.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "verify/adapt/remedies.h"
#include "verify/runtimes/compare_there.h"
#include "verify/runtimes/expected_runs.h"

namespace regraft::adapt {
namespace {

using Outcome = Adapted::Outcome;

/// The budget of time is for verifying the result.
CompareOptions without_time_budget(CompareOptions options) {
  options.time_budget.reset();
  return options;
}

/// A model is measured against its own outputs in the built-in runtime, so no rule's loss counts.
verify::Tolerance tolerance_for(const engine::Target& base, const RewriteOptions& options,
                                const verify::Context& context) {
  verify::Tolerance tolerance =
      verify::tolerance_elsewhere(std::min(base.limit, Fidelity::Finite), context);
  const ir::DType precision =
      ir::dtype_named(options.precision.value_or("")).value_or(ir::DType::Float32);
  if (precision != ir::DType::Float32) tolerance.least_fraction = verify::fraction_for(precision);
  return tolerance;
}

std::vector<Tensors> inputs_for(const ir::Model& model, verify::Context& context) {
  std::vector<Tensors> runs;
  for (const verify::ExpectedRun& run : verify::expected_runs(context, model).runs) {
    Tensors& feeds = runs.emplace_back();
    for (const auto& [name, tensor] : run.feeds) feeds.push_back(tensor);
  }
  if (runs.empty()) runs.emplace_back();  // They are then made up.
  return runs;
}

std::set<std::string> kinds_of(const NodesByKind& nodes) {
  const auto kinds = std::views::keys(nodes);
  return {kinds.begin(), kinds.end()};
}

}  // namespace

Adapter::Adapter(const AdaptJob& job, const ir::Model& original, const engine::Target& base,
                 Draft draft, std::vector<std::string> users_files)
    : job_(job),
      context_(without_time_budget(job.rewrite.compare), original.source_size),
      rewriter_(original, base, job.rewrite.options, context_),
      converter_(context_, tolerance_for(base, job.rewrite.options, context_), job.answers,
                 job.max_calls),
      first_draft_(draft),
      draft_(std::move(draft)),
      users_files_(std::move(users_files)) {}

Outcome Adapter::run() try {
  while (true) {
    const Outcome outcome = search();
    // Its installation may be what is wrong, and then these answers will not hold for long.
    if (outcome == Outcome::RefusesRelu) converter_.forget();
    if (outcome == Outcome::RefusesRelu || converter_.confirm(*result_.specimen)) return outcome;
    tell("The converter has changed since its answers were kept, so all is asked again.");
    evidence_ = {};
    draft_ = first_draft_;
    knows_versions_ = false;
    hopeless_.clear();
    exhausted_.clear();
    unexplained_.reset();
  }
} catch (const OutOfCalls&) {
  obstacles_.clear();
  return Outcome::OutOfCalls;
}

bool Adapter::ban(const std::string& id) {
  if (!add_item(draft_.disabled, id, "The model did not verify after it.")) return false;
  tell(fmt::format("The result of {} is wrong, so that is switched off.", id));
  has_banned_ = true;
  draft_.has_fallback = false;
  Planner planner = planner_for(without_own_lowerings(draft_));
  planner.run();
  adopt(planner.draft());
  return true;
}

Outcome Adapter::search() {
  obstacles_.clear();
  advice_.clear();
  while (true) {
    rewrite();
    const Answer answer = ask_whole(*result_.specimen);
    if (!answer.has_failed()) {
      tidy();
      return Outcome::Taken;
    }
    if (!std::exchange(knows_versions_, true)) {
      tell(fmt::format("The model fails: {}", summary_of(answer)));
      Draft draft = draft_;
      if (const std::optional<Finding> relu =
              inquiry_.learn_versions(result_.specimen->model(), draft)) {
        obstacles_ = {
            {{.what = "a single Relu", .reason = relu->answer.reason, .log = relu->answer.log},
             relu->alone.specimen}};
        return Outcome::RefusesRelu;
      }
      if (!result_.specimen->model().functions().empty()) inline_functions(draft);
      if (draft != draft_) {
        adopt(std::move(draft));
        continue;
      }
    }
    if (learn_from(answer)) continue;
    list_obstacles(answer);
    draft_.has_fallback = true;
    return Outcome::NotFixed;
  }
}

Draft Adapter::with_limits(Draft draft) const {
  // An id under `disable` has to be that of some rule.
  for (const std::string& file : has_banned_ ? users_files_ : std::vector<std::string>())
    add_item(draft.rule_files, file);
  draft.entries = first_draft_.entries;
  std::ranges::move(evidence_.entries(), std::back_inserter(draft.entries));
  return draft;
}

void Adapter::rewrite() {
  draft_ = with_limits(std::move(draft_));
  result_ = rewriter_.run(draft_);
  if (runs_.empty()) runs_ = inputs_for(result_.specimen->model(), context_);
}

/// The specimen is left with the inputs on which it fails.
Answer Adapter::ask_whole(Specimen& specimen) {
  Answer answer;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const std::size_t run = (failing_run_ + i) % runs_.size();
    specimen.feed(runs_[run]);
    answer = converter_.ask(specimen, "the whole model");
    if (answer.has_failed()) {
      if (std::exchange(failing_run_, run) != run) evidence_.forget_passed_kinds();
      rewriter_.feeds = runs_[run];
    }
    // If it writes no outputs, other inputs would show no more.
    if (answer.outcome != Answer::Outcome::Agrees) break;
  }
  return answer;
}

bool Adapter::learn_from(const Answer& answer) {
  if (needs_fixed_sizes()) return false;
  Specimen& specimen = *result_.specimen;
  const Nodes refused = evidence_.refused(specimen, *result_.supports);
  Nodes covered;
  std::ranges::copy_if(refused, std::back_inserter(covered), [&](const ir::Node* node) {
    return evidence_.limit_on(*node, result_.specimen);
  });
  specimen.stop_carrying_at(covered);
  if (const std::optional<Finding> finding = inquiry_.find_node(result_.specimen, answer.log)) {
    learn(*finding);
    return true;
  }
  return try_harder() || learn_from_neighbours() || try_whole_remedies();
}

void Adapter::learn(const Finding& finding) {
  tell(fmt::format("Found a limit: {}.", inquiry_.understand(finding).summary()));
  if (needs_fixed_sizes()) return;
  if (finding.place.nodes.size() > 1) rule_out_useless_fixes(finding);
  Planner planner = planner_for(draft_);
  planner.run(hopeless_);
  // Another form of the same op may pass, and is better than a long way around it.
  constexpr int kMostForms = 2;
  for (int forms = 0; const Example& doubt : planner.doubts()) {
    const auto is_same_op = [&](const ir::Node* node) {
      return node->op->type == finding.place.nodes[0]->op->type;
    };
    if (finding.place.nodes.size() > 1 || !std::ranges::all_of(doubt.nodes, is_same_op)) continue;
    if (forms++ == kMostForms) break;
    if (inquiry_.try_apart(doubt.specimen, doubt.nodes)) continue;
    Planner narrower = planner_for(draft_);
    narrower.run(hopeless_);
    hopeless_ = kinds_of(narrower.refused());
    return adopt(narrower.draft());
  }
  const auto is_own = [&](const std::string& id) { return has_item(draft_.lowerings, id); };
  const bool is_lowerings_fault = std::ranges::any_of(
      finding.place.nodes,
      [&](const ir::Node* node) { return std::ranges::any_of(result_.makers[node], is_own); });
  const auto is_hopeless = [&](const auto& entry) { return hopeless_.contains(entry.first); };
  if (is_lowerings_fault && !std::ranges::all_of(planner.refused(), is_hopeless)) {
    Planner anew = planner_for(without_own_lowerings(draft_));
    anew.run(hopeless_);
    hopeless_ = kinds_of(anew.refused());
    return adopt(anew.draft());
  }
  hopeless_ = kinds_of(planner.refused());
  adopt(planner.draft());
}

/// Nearly any change parts a pattern, and few of them help. It takes one call to try one on those
/// nodes alone, and many to find them again in the whole model.
void Adapter::rule_out_useless_fixes(const Finding& finding) {
  constexpr int kMostTries = 12;
  for (int tries = 0; tries < kMostTries; ++tries) {
    Planner planner = planner_for(draft_);
    planner.run(hopeless_);
    const Result fixed = planner.lower(*finding.alone.specimen);
    const auto added = std::span(planner.draft().lowerings).subspan(draft_.lowerings.size());
    const auto first = std::ranges::find_if(
        added, [&](const Draft::Item& rule) { return fixed.fired.contains(rule.text); });
    if (first == added.end() || !inquiry_.fails_together(fixed.specimen)) return;
    evidence_.useless.push_back(*first);
  }
}

bool Adapter::try_harder() {
  Specimen& specimen = *result_.specimen;
  const Nodes refused = evidence_.refused(specimen, *result_.supports);
  const std::set<std::string> kinds = kinds_of(by_kind(refused, specimen));
  if (refused.empty() || exhausted_.contains(kinds)) return false;

  std::vector<Example> doubts;
  for (const Draft& start : {draft_, without_own_lowerings(draft_)}) {
    Planner planner = planner_for(start);
    planner.run();
    if (planner.refused_count() < refused.size() && planner.draft().lowerings != draft_.lowerings) {
      exhausted_.insert(kinds);
      adopt(planner.draft());
      return true;
    }
    std::ranges::copy(planner.doubts(), std::back_inserter(doubts));
    if (draft_.lowerings == first_draft_.lowerings) break;
  }
  if (try_remedies(refused.size(), doubts) || settle_doubts(doubts)) return true;
  exhausted_.insert(kinds);
  return false;
}

bool Adapter::try_remedies(std::size_t refused_count, std::vector<Example>& doubts) {
  const Nodes refused = evidence_.refused(*result_.specimen, *result_.supports);
  const NodesByKind before = by_kind(refused, *result_.specimen);
  for (const Draft& remedy :
       remedies_for(refused, result_, with_limits(draft_), rewriter_.options())) {
    try {
      Planner planner = planner_for(remedy);
      const auto is_as_before = [&](const auto& entry) {
        const auto found = planner.refused().find(entry.first);
        return found != planner.refused().end() && found->second.size() >= entry.second.size();
      };
      if (std::ranges::all_of(before, is_as_before)) continue;
      planner.run(kinds_of(before));
      if (planner.refused_count() < refused_count) {
        adopt(planner.draft());
        return true;
      }
      if (std::optional<Example> made = planner.new_since(before))
        doubts.push_back(std::move(*made));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it does not fit this model.
    }
  }
  return false;
}

/// A limit starts out as wide as the evidence allows, and may cover what would pass.
bool Adapter::settle_doubts(const std::vector<Example>& doubts) {
  const auto passes = [&](const Example& example) {
    const auto is_known = [&](const ir::Node* node) {
      return evidence_.is_known(kind_of(*node, *example.specimen));
    };
    if (std::ranges::all_of(example.nodes, is_known)) return false;
    const std::optional<Finding> finding = inquiry_.try_apart(example.specimen, example.nodes);
    if (finding && example.nodes.size() == 1) evidence_.note_failed(describe(example));
    return !finding && std::ranges::all_of(example.nodes, is_known);
  };
  std::vector<Example> all;
  bool has_narrowed = false;
  for (Limit& limit : evidence_.limits) {
    const Nodes nodes = nodes_under(limit);
    const auto has_failed = [&](const ir::Node* node) {
      return evidence_.has_failed(kind_of(*node, *result_.specimen));
    };
    if (limit.is_on_neighbours()) {
      has_narrowed |= !nodes.empty() && limit.specialize();
    } else if (!nodes.empty() && std::ranges::none_of(nodes, has_failed)) {
      all.push_back({result_.specimen, {nodes[0]}});
    }
  }
  std::ranges::copy(doubts, std::back_inserter(all));
  if (!has_narrowed && std::ranges::none_of(all, passes)) return false;
  Planner planner = planner_for(draft_);
  planner.run();
  adopt(planner.draft());
  return true;
}

bool Adapter::learn_from_neighbours() {
  Specimen& specimen = *result_.specimen;
  const ir::Graph& graph = specimen.model().main_graph();
  std::set<const ir::Node*> explained;
  for (const Limit& limit : evidence_.limits) {
    for (const ir::Node* node : nodes_under(limit))
      explained.insert(ir::enclosing_node(*node, graph));
  }
  Nodes rest;
  std::ranges::copy_if(specimen.nodes(), std::back_inserter(rest), [&](const ir::Node* node) {
    return node->graph == &graph && !explained.contains(node) && !specimen.only_serves(*node);
  });
  specimen.stop_carrying_at({explained.begin(), explained.end()});
  std::optional<Finding> finding =
      rest.empty() ? std::nullopt : inquiry_.find_neighbours(result_.specimen, rest);
  unexplained_.reset();
  if (!finding) return false;

  if (Draft draft = draft_; drop_value_info(draft) && inquiry_.is_for_value_info(*finding)) {
    adopt(std::move(draft));
    return true;
  }
  if (finding->place.nodes.size() > kMostNeighbours ||
      evidence_.has_failed(describe(finding->place).kind)) {
    unexplained_ = std::move(finding);
    return false;
  }
  learn(*finding);
  return true;
}

bool Adapter::try_whole_remedies() {
  if (!evidence_.refused(*result_.specimen, *result_.supports).empty()) return false;
  for (Draft& remedy : remedies_for_model(result_, draft_, rewriter_.options())) {
    try {
      if (ask_whole(*rewriter_.run(remedy).specimen).has_failed()) continue;
    } catch (const Error&) {  // It does not fit this model.
      continue;
    }
    adopt(std::move(remedy));
    return true;
  }
  return false;
}

Planner Adapter::planner_for(Draft draft) {
  context_.begin("looking for a fix");
  return {rewriter_, evidence_, with_limits(std::move(draft)), users_files_};
}

Draft Adapter::without_own_lowerings(Draft draft) const {
  std::erase_if(draft.enabled, [&](const Draft::Item& id) {
    return has_item(draft.lowerings, id.text) && std::ranges::count(first_draft_.enabled, id) == 0;
  });
  draft.lowerings = first_draft_.lowerings;
  draft.rule_files = first_draft_.rule_files;
  return draft;
}

void Adapter::adopt(Draft draft) {
  for (const std::string& change : changes_between(draft_, draft)) tell("Trying " + change);
  draft_ = std::move(draft);
}

void Adapter::tell(const std::string& sentence) const {
  if (job_.on_news) job_.on_news(fmt::format("call {}: {}", converter_.calls(), sentence));
}

}  // namespace regraft::adapt
