#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "frontends/library/jobs/json.h"
#include "graph/support/regex.h"
#include "graph/support/text.h"
#include "regraft/jobs.h"

namespace regraft {
namespace {

using Status = TestedRule::Status;

Status status_of(const RuleTest& test) {
  if (!test.failures.empty() || (test.fuzz && test.fuzz->counterexample)) return Status::Failed;
  return (test.fuzz ? test.fuzz->fired : test.examples) == 0 ? Status::Untested : Status::Passed;
}

/// A target, and those of its rules that are to be tested.
struct Suite {
  Target target;
  std::vector<RuleDescription> rules;
};

/// The rules of the files, or else the target's own, or else the built-in ones that it has.
Suite load_suite(const TestJob& job) {
  TargetOptions options = job.target_options;
  if (job.target.empty()) {
    if (options.rules.empty()) options.rules = {"builtin:*"};
    options.fidelity = Fidelity::Lossy;
    const Target target = Target::load("none", options);
    return {target, target.rules()};
  }

  const std::vector<RuleDescription> builtins =
      Target::load("none", {.rules = {"builtin:*"}, .fidelity = Fidelity::Lossy}).rules();
  const auto is_builtin = [&](const RuleDescription& rule) {
    return std::ranges::count(builtins, rule.source, &RuleDescription::source) > 0;
  };
  std::set<std::string> ids;
  const std::vector<RuleDescription> staged =
      Target::load(job.target, {.installed_targets = options.installed_targets}).rules();
  const auto is_staged = [&](const RuleDescription& rule) {
    const auto same = std::ranges::find(staged, rule.id, &RuleDescription::id);
    return same != staged.end() && is_builtin(*same) == is_builtin(rule);
  };
  const bool has_files = !options.rules.empty();
  // A file that the target has keeps its place among the stages.
  std::erase_if(options.rules, [&](const Source& file) {
    const std::vector<RuleDescription> rules = Target::load("none", {.rules = {file}}).rules();
    for (const RuleDescription& rule : rules) ids.insert(rule.id);
    return std::ranges::all_of(rules, is_staged);
  });
  const Target target = Target::load(job.target, options);
  std::vector<RuleDescription> rules = target.rules();
  if (has_files) {
    std::erase_if(rules, [&](const RuleDescription& rule) { return !ids.contains(rule.id); });
  } else if (!std::ranges::all_of(rules, is_builtin)) {
    std::erase_if(rules, is_builtin);
  }
  return {target, std::move(rules)};
}

std::vector<RuleDescription> chosen_rules(std::vector<RuleDescription> rules,
                                          const std::string& only) {
  const auto pattern = compile_regex(only);
  std::vector<std::string> ids;
  for (const RuleDescription& rule : rules) ids.push_back(rule.id);
  std::erase_if(rules,
                [&](const RuleDescription& rule) { return !RE2::FullMatch(rule.id, *pattern); });
  if (ids.empty()) throw Error("", "the files have no rules");
  if (rules.empty())
    throw Error(
        "", fmt::format("'{}' matches the whole id of no rule{}", only, did_you_mean(only, ids)));
  return rules;
}

}  // namespace

Tested run_job(const TestJob& job, TestListener& listener) {
  const Suite suite = load_suite(job);
  listener.warn(suite.target.warnings());
  const std::vector<RuleDescription> rules = chosen_rules(suite.rules, job.only);
  listener.chosen(rules);
  RuleTestOptions options = job.options;
  options.whole_target = !job.target.empty();
  Tested tested;
  for (const RuleDescription& rule : rules) {
    TestedRule& each = tested.rules.emplace_back(rule);
    listener.take(JobListener::Step::Testing,
                  [&] { each.test = test_rule(suite.target, rule.id, options); });
    each.status = status_of(each.test);
    if (each.status == Status::Failed || (each.status == Status::Untested && options.fuzz > 0))
      tested.has_passed = false;
    listener.tested(each);
  }
  return tested;
}

std::string Tested::to_json() const { return frontend::to_text(frontend::to_json(rules)); }

}  // namespace regraft
