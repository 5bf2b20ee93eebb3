#include "verify/adapt/planner.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>

#include "engine/yaml/builtin_files.h"
#include "matcher/run/match.h"

namespace regraft::adapt {
namespace {

using engine::Rule;

std::string folder_of(std::string_view path) { return std::string(path.substr(0, path.find('/'))); }
std::string builtin_folder(std::string_view path) {
  return fmt::format("builtin:{}/*.yaml", folder_of(path));
}

bool is_users(const Rule& rule) { return rule.author.kind == engine::Author::Kind::Rule; }

/// The user's own rules come first, and those for one runtime after those for any.
int distance_of(const Rule& rule) {
  constexpr int kGeneral = 2, kSpecial = 3;
  return is_users(rule) ? 0 : folder_of(rule.author.source) == "lowering" ? kGeneral : kSpecial;
}

/// With every rule that might serve in the stage of the lowerings.
Draft with_library(Draft draft, const std::vector<std::string>& users_files) {
  draft.lowerings = {{".*"}};
  for (const std::string& file : users_files) add_item(draft.rule_files, file);
  for (const engine::BuiltinFile& file : engine::builtin_files()) {
    const std::string folder = folder_of(file.path);
    if (folder != file.path && folder != "targets" && folder != "domains" && folder != "ends")
      add_item(draft.rule_files, builtin_folder(file.path));
  }
  draft.base_annotates = false;
  return draft;
}

Draft::Item item_for(const Rule& rule, const std::string& op) {
  return {rule.author.id, "For " + op + "."};
}

bool is_disabled(const Rule& rule, const Draft& draft) {
  return std::ranges::any_of(draft.disabled, [&](const Draft::Item& ids) {
    return RE2::FullMatch(rule.author.id, ids.text);
  });
}

/// The nodes, and those that read them, so many steps on.
std::vector<Nodes> rings_around(Nodes nodes, std::size_t steps) {
  constexpr std::size_t kMostInARing = 32;
  std::vector<Nodes> rings{std::move(nodes)};
  while (rings.size() <= steps) {
    Nodes readers;
    for (const ir::Node* node : rings.back()) {
      for (const ir::Value* output : node->outputs) {
        for (const ir::Use& use : output ? output->uses : ir::Uses()) {
          if (use.node->op && readers.size() < kMostInARing) readers.push_back(use.node);
        }
      }
    }
    rings.push_back(std::move(readers));
  }
  return rings;
}

}  // namespace

NodesByKind by_kind(const Nodes& nodes, Specimen& specimen) {
  NodesByKind kinds;
  for (const ir::Node* node : nodes) kinds[kind_of(*node, specimen)].push_back(node);
  return kinds;
}

/// A trial on the way to removing an op.
struct Planner::Step {
  Trial trial;
  /// The refused nodes of that op, and those of new kinds.
  NodesByKind left;
  std::size_t left_count = 0, new_kinds = 0;
  int distance = 0;
  Fidelity fidelity = Fidelity::Exact;
  std::size_t untried_ops = 0;
  bool is_extended = false;

  auto cost() const {
    return std::tuple(left_count, distance, untried_ops, fidelity,
                      trial.result.specimen->nodes().size());
  }
};

Planner::Planner(Rewriter& rewriter, const Evidence& evidence, Draft draft,
                 const std::vector<std::string>& users_files)
    : rewriter_(rewriter),
      evidence_(evidence),
      draft_(std::move(draft)),
      users_files_(users_files),
      start_(rewriter.before_lowering(draft_)),
      target_(rewriter.load(with_library(draft_, users_files))) {
  std::vector<engine::Stage>& stages = target_.stages;
  const auto lower =
      std::ranges::find(stages.rbegin(), stages.rend(), kLowerStage, &engine::Stage::name).base() -
      1;
  std::set<const Rule*> running;
  for (auto stage = stages.begin(); stage != lower; ++stage) {
    for (const auto& rule : stage->rules) running.insert(rule.get());
  }
  stages.erase(stages.begin(), lower);

  for (const auto& rule : target_.rules) {
    const bool is_foreign = !is_users(*rule) && !rule->imports.empty();
    if (!running.contains(rule.get()) && rule->author.fidelity <= target_.limit && !is_foreign &&
        !rule->is_at_ends() && !is_disabled(*rule, draft_))
      library_.push_back(rule);
  }
  std::ranges::stable_sort(library_, {}, [](const auto& rule) { return distance_of(*rule); });

  Rules chosen;
  for (const Draft::Item& lowering : draft_.lowerings) {
    const auto rule = target_.find_rule(lowering.text);
    if (rule && !is_disabled(*rule, draft_)) chosen.push_back(rule);
  }
  current_ = attempt(std::move(chosen));
}

engine::Target Planner::target_with(Rules rules) const {
  engine::Target target{.name = target_.name,
                        .stages = target_.stages,
                        .limit = target_.limit,
                        .supports = target_.supports,
                        .declared_ops = start_.declared_ops()};
  target.stages[0].rules = std::move(rules);
  std::ranges::stable_sort(target.stages[0].rules, std::greater(),
                           [](const auto& rule) { return rule->priority; });
  return target;
}

Result Planner::lower(Specimen& part) const {
  Result result = rewriter_.run_stages(part.model(), target_with(current_.rules));
  Tensors feeds;
  for (const auto& [name, tensor] : part.run().feeds) feeds.push_back(tensor);
  result.specimen->feed(std::move(feeds));
  return result;
}

Planner::Trial Planner::attempt(Rules rules) const {
  Result result = rewriter_.run_stages(start_, target_with(rules));
  Trial trial{std::move(rules), std::move(result)};
  Specimen& specimen = *trial.result.specimen;
  const Nodes refused = evidence_.refused(specimen, *target_.supports);
  trial.refused = by_kind(refused, specimen);
  trial.refused_count = refused.size();
  return trial;
}

Planner::Rules Planner::rules_near(const Trial& trial, const NodesByKind& nodes) const {
  constexpr std::size_t kMostSteps = 4;
  Nodes centres;
  for (const auto& [kind, alike] : nodes) {
    centres.push_back(alike.front());
    if (alike.size() > 1) centres.push_back(alike.back());
  }
  const std::vector<Nodes> rings = rings_around(std::move(centres), kMostSteps);
  Specimen& specimen = *trial.result.specimen;
  const auto is_near = [&](const matcher::Code& program) {
    for (std::size_t steps = 0; steps < std::min<std::size_t>(program->depth, rings.size());
         ++steps) {
      for (const ir::Node* node : rings[steps]) {
        if (program.has_root(*node->op) && matcher::has_match(program, *node, specimen.facts()))
          return true;
      }
    }
    return false;
  };
  Rules rules;
  std::ranges::copy_if(library_, std::back_inserter(rules), [&](const auto& rule) {
    return rule->opsets.contains(specimen.model().opset("")) &&
           std::ranges::count(trial.rules, rule) == 0 &&
           std::ranges::any_of(rule->programs, is_near);
  });
  return rules;
}

/// Nothing if the rule changes none of the nodes that are left, or does not come to an end.
std::optional<Planner::Step> Planner::extend(const Step& step,
                                             const std::shared_ptr<const Rule>& rule,
                                             const std::string& op) const try {
  Rules rules = step.trial.rules;
  rules.push_back(rule);
  Step next{.trial = attempt(std::move(rules)),
            .distance = step.distance + distance_of(*rule),
            .fidelity = std::max(step.fidelity, rule->author.fidelity)};
  if (next.trial.result.warnings.size() > current_.result.warnings.size()) return std::nullopt;
  for (const auto& [kind, nodes] : next.trial.refused) {
    const bool is_new = !current_.refused.contains(kind);
    if (!is_new && nodes[0]->op->full_name() != op) continue;
    next.left[kind] = nodes;
    next.left_count += nodes.size();
    next.new_kinds += is_new ? 1 : 0;
  }
  const auto has_fewer = [&](const auto& entry) {
    return !next.left.contains(entry.first) || next.left[entry.first].size() < entry.second.size();
  };
  if (std::ranges::none_of(step.left, has_fewer)) return std::nullopt;
  std::set<std::string> untried;
  for (const ir::Node* node : next.trial.result.specimen->nodes()) {
    if (evidence_.passing(node->op->type).empty()) untried.insert(node->op->type);
  }
  next.untried_ops = untried.size();
  return next;
} catch (const Error&) {
  return std::nullopt;
}

/// Nothing if there is none, or if one is of a kind that has failed.
std::optional<Example> Planner::doubt_of(const Trial& trial, const NodesByKind& earlier) const {
  Example made{trial.result.specimen};
  for (const auto& [kind, nodes] : trial.refused) {
    if (earlier.contains(kind)) continue;
    if (evidence_.has_failed(kind)) return std::nullopt;
    made.nodes.push_back(nodes[0]);
  }
  return made.nodes.empty() ? std::nullopt : std::optional(std::move(made));
}

bool Planner::remove(const std::string& op) {
  constexpr std::size_t kMostTrials = 48, kMostDoubts = 4;
  std::vector<Step> steps{{.trial = current_}};
  for (const auto& [kind, nodes] : current_.refused) {
    if (nodes[0]->op->full_name() != op) continue;
    steps[0].left[kind] = nodes;
    steps[0].left_count += nodes.size();
  }
  const std::size_t count = steps[0].left_count;
  std::set<std::set<std::string>> tried;
  while (tried.size() < kMostTrials && steps[0].left_count > 0) {
    const auto best = std::ranges::find(steps, false, &Step::is_extended);
    if (best == steps.end()) break;
    best->is_extended = true;
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the list grows.
    const Step step = *best;
    for (const auto& rule : rules_near(step.trial, step.left)) {
      if (std::ranges::count(evidence_.useless, item_for(*rule, op)) > 0) continue;
      std::set ids{rule->author.id};
      for (const auto& earlier : step.trial.rules) ids.insert(earlier->author.id);
      if (!tried.insert(std::move(ids)).second) continue;
      if (std::optional<Step> next = extend(step, rule, op)) steps.push_back(std::move(*next));
    }
    std::ranges::stable_sort(steps, {}, &Step::cost);
  }

  const auto clean = std::ranges::find(steps, 0U, &Step::new_kinds);
  for (std::size_t doubts = 0; const Step& step : steps) {
    if (doubts == kMostDoubts) break;
    if (clean->left_count == 0 && step.trial.rules.size() >= clean->trial.rules.size()) continue;
    if (std::optional<Example> made = doubt_of(step.trial, current_.refused)) {
      doubts_.push_back(std::move(*made));
      ++doubts;
    }
  }
  if (clean->left_count == count) return false;
  adopt(std::move(clean->trial), op);
  return true;
}

void Planner::adopt(Trial trial, const std::string& op) {
  for (std::size_t i = current_.rules.size(); i < trial.rules.size(); ++i) {
    const Rule& rule = *trial.rules[i];
    draft_.lowerings.push_back(item_for(rule, op));
    if (!rule.is_enabled) add_item(draft_.enabled, rule.author.id);
    for (const std::string& file :
         is_users(rule) ? users_files_ : std::vector{builtin_folder(rule.author.source)})
      add_item(draft_.rule_files, file);
  }
  current_ = std::move(trial);
}

void Planner::run(const std::set<std::string>& hopeless) {
  std::set<std::string> tried;
  while (true) {
    const auto next = std::ranges::find_if(current_.refused, [&](const auto& entry) {
      return !hopeless.contains(entry.first) && !tried.contains(entry.second[0]->op->full_name());
    });
    if (next == current_.refused.end()) return;
    const std::string op = next->second[0]->op->full_name();
    if (!remove(op)) tried.insert(op);
  }
}

}  // namespace regraft::adapt
