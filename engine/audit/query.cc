#include "engine/audit/query.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "engine/audit/node_history.h"
#include "graph/support/regex.h"
#include "graph/support/text.h"
#include "regraft/error.h"

namespace regraft::report {
namespace {

using Life = NodeHistory::Life;
using Names = std::set<std::string>;

/// Those of `names` that the pattern matches. Names in models are full of brackets and dots, so a
/// name also matches itself.
Names matching(const std::string& pattern, const Names& names) {
  const auto regex =
      names.contains(pattern) ? std::make_unique<RE2>(pattern, RE2::Quiet) : compile_regex(pattern);
  Names found;
  for (const std::string& name : names) {
    if (name == pattern || (regex->ok() && RE2::FullMatch(name, *regex))) found.insert(name);
  }
  return found;
}

/// What to try in place of a pattern that matches none of `names`, to end a sentence.
std::string suggestion(const std::string& pattern, const Names& names) {
  const RE2 regex(pattern, RE2::Quiet);
  if (std::ranges::any_of(names,
                          [&](const auto& name) { return RE2::PartialMatch(name, regex); })) {
    return fmt::format("; a pattern matches whole names, so try '.*{}.*'.",
                       pattern.find('|') == std::string::npos ? pattern : "(" + pattern + ")");
  }
  const std::string guess = did_you_mean(pattern, std::vector(names.begin(), names.end()));
  return guess.empty() ? "." : guess;
}

Names names_of(const Node& node) {
  Names names(node.outputs.begin(), node.outputs.end());
  names.insert({node.name, fmt::format("{}#{}", node.op, node.id)});
  names.erase("");
  return names;
}

std::vector<AuditExcerpt::Tally> tally(const AuditExcerpt& excerpt) {
  std::map<std::string, AuditExcerpt::Tally> by_rule;
  const auto tally_of = [&](const AuditExcerpt::Attempt& attempt) -> AuditExcerpt::Tally& {
    return by_rule.try_emplace(attempt.rule, attempt.rule, attempt.source).first->second;
  };
  for (const Firing& firing : excerpt.firings) {
    AuditExcerpt::Tally& each = tally_of(firing);
    ++each.fired;
    each.removed += firing.removed.size();
    each.added += firing.added.size();
  }
  for (const Refusal& refusal : excerpt.refusals) ++tally_of(refusal).refused;
  std::vector<AuditExcerpt::Tally> tallies;
  for (auto& [rule, each] : by_rule) tallies.push_back(std::move(each));
  std::ranges::stable_sort(tallies, std::greater(), &AuditExcerpt::Tally::fired);
  return tallies;
}

/// Starts with the whole audit, and lets go of what each part of the query rules out.
class Selection {
 public:
  explicit Selection(const AuditFile& audit) : history_(audit), nodes_(history_.nodes()) {
    excerpt_.target = audit.target;
    excerpt_.run = audit.run;
    excerpt_.nodes_before = std::ranges::count_if(nodes_, &Life::is_in_input);
    excerpt_.nodes_after = std::ranges::count_if(nodes_, &Life::is_in_output);
    excerpt_.firings = audit.firings;
    excerpt_.refusals = audit.refusals;
    for (const Firing& firing : audit.firings) rules_.insert(firing.rule);
    for (const Refusal& refusal : audit.refusals) rules_.insert(refusal.rule);
  }

  void keep_nodes(const std::string& pattern) {
    std::set<std::size_t> steps, ids;
    for (const Life& life : find_nodes(pattern)) {
      const AuditExcerpt::History& history =
          excerpt_.histories.emplace_back(history_.history(life));
      steps.insert(history.steps.begin(), history.steps.end());
      ids.insert(life.node->id);
    }
    std::erase_if(excerpt_.firings, [&](const Firing& each) { return !steps.contains(each.step); });
    std::erase_if(excerpt_.refusals,
                  [&](const Refusal& each) { return !each.node || !ids.contains(each.node->id); });
  }

  /// Comes after `keep_nodes`, since it also thins out the histories.
  void keep_rules(const std::string& pattern) {
    const Names wanted = matching(pattern, rules_);
    const auto is_other = [&](const auto& attempt) { return !wanted.contains(attempt.rule); };
    std::erase_if(excerpt_.firings, is_other);
    std::erase_if(excerpt_.refusals, is_other);
    thin_out_histories();
    if (wanted.empty()) {
      excerpt_.miss = fmt::format("No rule or pass that fired or was refused matches '{}'{}",
                                  pattern, suggestion(pattern, rules_));
    } else if (!excerpt_.miss && excerpt_.firings.empty() && excerpt_.refusals.empty()) {
      excerpt_.miss = fmt::format(
          "No rule or pass that matches '{}' had a part in those nodes; ask for the nodes alone.",
          pattern);
    }
  }

  AuditExcerpt finish() && {
    excerpt_.summary = tally(excerpt_);
    return std::move(excerpt_);
  }

 private:
  std::vector<Life> find_nodes(const std::string& pattern) {
    Names names;
    for (const Life& life : nodes_) names.merge(names_of(*life.node));
    const Names wanted = matching(pattern, names);
    if (wanted.empty()) {
      excerpt_.miss = fmt::format("No node of the input or the output matches '{}'{}", pattern,
                                  suggestion(pattern, names));
    }
    // A name is often handed down a chain. The nodes in its middle, which neither model has, would
    // only tell the same story again.
    std::vector<Life> in_a_model, in_neither;
    for (const Life& life : nodes_) {
      if (std::ranges::none_of(names_of(*life.node),
                               [&](const std::string& name) { return wanted.contains(name); }))
        continue;
      (life.is_in_input() || life.is_in_output() ? in_a_model : in_neither).push_back(life);
    }
    return in_a_model.empty() ? in_neither : in_a_model;
  }

  /// Leaves them only the firings that are left, and drops those with nothing more to tell.
  void thin_out_histories() {
    std::set<std::size_t> refused_ids;
    for (const Refusal& refusal : excerpt_.refusals) {
      if (refusal.node) refused_ids.insert(refusal.node->id);
    }
    for (AuditExcerpt::History& history : excerpt_.histories) {
      std::erase_if(history.steps, [&](std::size_t step) {
        return !std::ranges::binary_search(excerpt_.firings, step, {}, &Firing::step);
      });
    }
    std::erase_if(excerpt_.histories, [&](const AuditExcerpt::History& history) {
      return history.steps.empty() && !refused_ids.contains(history.node.id);
    });
  }

  NodeHistory history_;
  std::vector<Life> nodes_;
  Names rules_;
  AuditExcerpt excerpt_;
};

}  // namespace

AuditExcerpt answer(const AuditFile& audit, const AuditQuery& query) {
  Selection selection(audit);
  if (query.node) selection.keep_nodes(*query.node);
  if (query.rule) selection.keep_rules(*query.rule);
  AuditExcerpt excerpt = std::move(selection).finish();
  excerpt.query = query;
  return excerpt;
}

}  // namespace regraft::report
