#include "engine/inspect/explain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/driver/driver.h"
#include "engine/inspect/rule_watcher.h"
#include "engine/load/library.h"
#include "engine/load/loader.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

using Site = RuleWatcher::Site;
using State = Site::State;

/// What keeps a rule from firing anywhere.
struct Bar {
  std::string reason;
  std::string flag;  ///< That lifts it.
};

Explanation explain_absence(const Target& target, const std::string& id) {
  if (std::ranges::count(target.known_passes(), id, &Pass::id) > 0) {
    throw Error("", fmt::format("'{}' is a pass, and has no pattern to explain; 'regraft rewrite "
                                "--audit FILE' shows what it did",
                                id));
  }
  std::vector<std::string> ids;
  for (const auto& rule : target.rules) ids.push_back(rule->author.id);
  std::vector<std::string> names = builtin_target_names();
  // The others have its rules too.
  std::ranges::stable_partition(names, [](const std::string& name) { return name == "default"; });
  for (const std::string& name : names) {
    const Target other = load_target(name, {}, {}, target.precompiled);
    if (const Rule* rule = other.find_rule(id).get()) {
      return {.source = rule->author.source,
              .enabled = false,
              .summary = fmt::format("did not fire: it is not in the target '{}'", target.name),
              .advice = fmt::format("add --target {}, or --rules builtin:{}", name,
                                    rule->id_span.snippet->file->name)};
    }
    for (const auto& rule : other.rules) ids.push_back(rule->author.id);
  }
  const std::string advice = did_you_mean(id, ids);
  throw Error("", fmt::format("there is no rule '{}'{}", id,
                              advice.empty() ? "; 'regraft list rules' shows the target's, and "
                                               "--rules FILE adds your own"
                                             : advice));
}

bool is_on(const Rule& rule, const Target& target) {
  return std::ranges::any_of(target.stages, [&](const Stage& stage) { return stage.has(rule); });
}

Bar opset_bar(const OpsetRange& range, std::int64_t opset) {
  const bool is_too_old = opset < range.first;
  const std::int64_t nearest = is_too_old ? range.first : range.last;
  return {fmt::format("it is for opsets {} {}, and the opset is {}", is_too_old ? "from" : "up to",
                      nearest, opset),
          fmt::format("--opset {}", nearest)};
}

std::vector<Bar> bars_of(const Rule& rule, const Target& target, const ir::Model& model) {
  std::vector<Bar> bars;
  const std::string_view fidelity = to_string(rule.author.fidelity);
  if (rule.author.fidelity > target.limit) {
    bars.push_back({fmt::format("its fidelity is '{}', beyond the limit '{}'", fidelity,
                                to_string(target.limit)),
                    fmt::format("--fidelity {}", fidelity)});
  }
  if (!is_on(rule, target) && (bars.empty() || !rule.is_enabled)) {
    bars.push_back({rule.is_enabled ? "it is disabled, by --disable or by the target"
                                    : "it is off unless it is enabled",
                    "--enable " + rule.author.id});
  }
  if (!rule.opsets.contains(model.opset("")))
    bars.push_back(opset_bar(rule.opsets, model.opset("")));
  return bars;
}

/// Why the rule did not fire where it matches.
matcher::Finding idle_match(const Site& site, const Rule& rule, bool is_barred) {
  if (is_barred) return {"fits", "the pattern and its guards fit here"};
  if (!rule.opsets.contains(site.opset))
    return {"opset", "it matches, but " + opset_bar(rule.opsets, site.opset).reason + " here"};
  if (site.is_unused) return {"unused", "it matches, but rules skip a node that nothing reads"};
  if (rule.is_at_ends())
    return {"turn", "it matches, but a rule at the ends has only one turn in a run"};
  return {"late", "it matches only after the rule's last stage has ended",
          "give the rule a later stage too; it runs after the target's stages if you pass it with "
          "--rules"};
}

RankedMiss miss_at(const Site& site, const Rule& rule, bool is_barred) {
  RankedMiss miss = site.miss;
  if (site.state == State::Fits || (site.state == State::Spoiled && is_barred))
    miss.finding = idle_match(site, rule, is_barred);
  if (site.state == State::Unmet && !is_barred && !site.fate.empty())
    miss.finding.details.push_back(site.fate);
  return miss;
}

/// With `at`, the roots that it names; failing those, the roots whose matches reached that node.
std::vector<const Site*> sites_asked_for(const RuleWatcher& watcher, const std::string& at) {
  const bool names_root = std::ranges::any_of(watcher.sites(), &Site::is_named);
  std::vector<const Site*> sites;
  for (const Site& site : watcher.sites()) {
    if (at.empty() || (names_root ? site.is_named : site.has_named_part)) sites.push_back(&site);
  }
  if (!std::ranges::all_of(sites, &Site::is_another_end))
    std::erase_if(sites, [](const Site* site) { return site->is_another_end; });
  return sites;
}

[[noreturn]] void throw_unknown_node(const RuleWatcher& watcher, const ir::Model& model,
                                     const std::string& at) {
  const std::vector<std::string> names(watcher.names().begin(), watcher.names().end());
  std::string advice = did_you_mean(at, names);
  const auto longer = std::ranges::find_if(
      names, [&](const std::string& name) { return name.find(at) != std::string::npos; });
  if (advice.empty() && longer != names.end())
    advice = fmt::format("; did you mean '{}'?", *longer);
  throw Error(model.source,
              fmt::format("no node is named '{}' or has such an output{}", at,
                          advice.empty() ? "; 'regraft search' lists nodes" : advice));
}

/// Fills in the summary and the advice for a rule that was free to fire.
void summarize(Explanation& explanation, const Rule& rule, const RuleWatcher& watcher,
               std::span<const Site* const> sites) {
  const std::string ops = fmt::to_string(fmt::join(root_op_names(rule.programs), " or "));
  const std::optional<Root>& named = watcher.named();
  const std::string times = counted(explanation.fired, "time");
  const auto missed = static_cast<std::size_t>(
      std::ranges::count_if(sites, [](const Site* site) { return site->state != State::Fired; }));
  const bool is_of_ends = !sites.empty() && matcher::end_named(sites.front()->miss.root.op);
  const std::string misses = counted(missed, is_of_ends ? sites.front()->miss.root.op : "node");
  std::string& summary = explanation.summary;
  if (named && missed < sites.size()) {
    summary = fmt::format("fired there, and {} in all", times);
    explanation.misses.clear();
  } else if (named) {
    summary = "did not fire there";
    if (explanation.fired > 0) summary += fmt::format(", but {} elsewhere", times);
    if (!sites.empty()) return;
    summary += fmt::format(": the node's op is {}, and the pattern's root is {}", named->op, ops);
    explanation.advice = "name the node of the pattern's last line with --at, or leave that out";
  } else if (explanation.fired > 0) {
    summary = "fired " + times;
    if (missed > 0) summary += fmt::format(", and missed {}", misses);
  } else if (sites.empty()) {
    summary = fmt::format("did not fire: its root is {}, and the model has no such node", ops);
  } else {
    summary = fmt::format("did not fire: it missed {}", misses);
  }
}

}  // namespace

Explanation explain_rule(ir::Model& model, const Target& target, const Question& question,
                         RewriteOptions options) {
  const Rule* rule = target.find_rule(question.rule).get();
  if (!rule) return explain_absence(target, question.rule);

  RuleWatcher watcher(model, target, *rule, question.at);
  options.detailed_audit = false;
  const Audit audit = run_target(model, target, options, &watcher);
  Explanation explanation{.source = rule->author.source,
                          .enabled = is_on(*rule, target),
                          .fired = watcher.firing_count(),
                          .warnings = audit.warnings()};
  if (!watcher.has_run()) {
    explanation.summary = "did not fire: regraft leaves this model as it is";
    return explanation;
  }
  watcher.finish();
  if (!question.at.empty() && !watcher.named()) throw_unknown_node(watcher, model, question.at);

  const std::vector<Bar> bars =
      explanation.fired > 0 ? std::vector<Bar>() : bars_of(*rule, target, model);
  const std::vector<const Site*> sites = sites_asked_for(watcher, question.at);
  std::vector<RankedMiss> misses;
  for (const Site* site : sites) {
    if (site->state != State::Fired) misses.push_back(miss_at(*site, *rule, !bars.empty()));
  }
  explanation.misses = group_misses(std::move(misses));

  if (bars.empty()) summarize(explanation, *rule, watcher, sites);
  for (const Bar& bar : bars) {
    const bool is_first = &bar == bars.data();
    explanation.summary += (is_first ? "did not fire: " : "; ") + bar.reason;
    explanation.advice += (is_first ? "add " : " ") + bar.flag;
  }
  return explanation;
}

}  // namespace regraft::engine
