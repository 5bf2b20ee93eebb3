// `regraft test`

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "frontends/cli/commands.h"
#include "graph/support/regex.h"
#include "graph/support/text.h"
#include "regraft/regraft.h"
#include "regraft/rule_tests.h"

namespace regraft::cli {
namespace {

struct TestFlags {
  std::vector<std::filesystem::path> files;
  std::string only = ".*";
  std::optional<std::int64_t> fuzz, seed;
  RuntimeOptions runtime;
  std::optional<double> time_limit;
  bool strict = false;
  TargetFlags target{.target = ""};
};

enum Status : std::uint8_t { kPassed, kFailed, kUntested };
constexpr std::array<std::string_view, 3> kStatusNames{"passed", "failed", "untested"};

Status status_of(const RuleTest& test) {
  if (!test.failures.empty() || (test.fuzz && test.fuzz->counterexample)) return kFailed;
  return (test.fuzz ? test.fuzz->fired : test.examples) == 0 ? kUntested : kPassed;
}

Json to_json(const RuleTest::Failure& failure) {
  return {{"source", frontend::text_or_null(failure.source)},
          {"reason", failure.reason},
          {"graph", frontend::text_or_null(failure.graph)}};
}

Json to_json(const RuleDescription& rule, const RuleTest& test) {
  Json json{{"id", rule.id},
            {"source", rule.source},
            {"status", kStatusNames[status_of(test)]},
            {"examples", test.examples},
            {"failures", Json::array()},
            {"warnings", test.warnings},
            {"fuzz", nullptr}};
  for (const RuleTest::Failure& failure : test.failures)
    json["failures"].push_back(to_json(failure));
  if (const auto& fuzzing = test.fuzz) {
    json["fuzz"] = {
        {"tried", fuzzing->tried}, {"fired", fuzzing->fired}, {"unchecked", fuzzing->unchecked}};
    if (fuzzing->counterexample) json["failures"].push_back(to_json(*fuzzing->counterexample));
  }
  return json;
}

void print_graph(std::string_view graph) {
  for (const auto& line : std::views::split(graph, '\n')) {
    if (!line.empty())
      print_line(fmt::format("      {}", std::string_view(line.begin(), line.end())));
  }
}

void print_fuzzing(const RuleTest::Fuzzing& fuzzing) {
  if (fuzzing.unchecked > 0)
    print_line(fmt::format("  warning: {} could not be checked: {}",
                           counted(fuzzing.unchecked, "result"), fuzzing.why_unchecked));
  if (fuzzing.counterexample) {
    print_line(fmt::format("  counterexample: {}", fuzzing.counterexample->reason));
    print_graph(fuzzing.counterexample->graph);
    print_line("  Fix the rule, and keep this graph as an example's 'given'.");
  } else if (fuzzing.fired == 0 && fuzzing.unchecked == 0) {
    print_line("  It fired on none of the generated graphs. Give it an example to start from.");
  }
}

void print_test(const RuleDescription& rule, const RuleTest& test, std::size_t id_width) {
  std::string work = counted(test.examples, "example");
  if (test.fuzz)
    work +=
        fmt::format(", fired on {} of {}", test.fuzz->fired, counted(test.fuzz->tried, "graph"));
  const Status status = status_of(test);
  print_line(
      fmt::format("{:<{}}  {:<8}  {}{}", rule.id, id_width, kStatusNames[status], work,
                  status == kPassed && test.warnings.empty() ? "" : " (" + rule.source + ")"));
  for (const std::string& warning : test.warnings) print_line("  warning: " + warning);
  for (const auto& [source, reason, graph] : test.failures) {
    print_line(fmt::format("  {}: {}{}", source, reason, graph.empty() ? "" : ". The result is"));
    print_graph(graph);
  }
  if (test.fuzz) print_fuzzing(*test.fuzz);
  static_cast<void>(std::fflush(stdout));
}

/// A target, and those of its rules that are to be tested.
struct Suite {
  Target target;
  std::vector<RuleDescription> rules;
};

/// The rules of the files, or else the target's own, or else the built-in ones that it has.
Suite load_suite(const TestFlags& flags, Console& console) {
  TargetOptions options = flags.target.options;
  options.rules.insert(options.rules.begin(), flags.files.begin(), flags.files.end());
  if (flags.target.target.empty()) {
    if (options.rules.empty()) options.rules = {"builtin:*"};
    options.fidelity = Fidelity::Lossy;
    const Target target = console.load_target("none", options);
    return {target, target.rules()};
  }

  const std::vector<RuleDescription> builtins =
      Target::load("none", {.rules = {"builtin:*"}, .fidelity = Fidelity::Lossy}).rules();
  const auto is_builtin = [&](const RuleDescription& rule) {
    return std::ranges::count(builtins, rule.source, &RuleDescription::source) > 0;
  };
  std::set<std::string> ids;
  const std::vector<RuleDescription> staged = Target::load(flags.target.target).rules();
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
  const Target target = console.load_target(flags.target.target, options);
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

bool run_test(const TestFlags& flags, Console& console) {
  const Suite suite = load_suite(flags, console);
  const Target& target = suite.target;
  const std::vector<RuleDescription> rules = chosen_rules(suite.rules, flags.only);
  std::size_t id_width = 0;
  for (const RuleDescription& rule : rules) id_width = std::max(id_width, rule.id.size());

  const RuleTestOptions options{.fuzz = static_cast<std::size_t>(flags.fuzz.value_or(0)),
                                .seed = static_cast<std::uint64_t>(flags.seed.value_or(0)),
                                .strict = flags.strict,
                                .whole_target = !flags.target.target.empty(),
                                .runtime = flags.runtime,
                                .time_limit = flags.time_limit};
  std::array<std::size_t, 3> counts{};
  Json json = Json::array();
  for (const RuleDescription& rule : rules) {
    const RuleTest test = console.with_progress(
        "testing " + rule.id, [&] { return test_rule(target, rule.id, options); });
    ++counts[status_of(test)];
    json.push_back(to_json(rule, test));
    if (console.shows_text()) print_test(rule, test, id_width);
  }
  // A rule without examples is only warned of, but fuzzing that tests nothing must not pass.
  const bool has_passed = counts[kFailed] == 0 && (options.fuzz == 0 || counts[kUntested] == 0);
  const auto print_totals = [&] {
    fmt::print("\n{}: {} passed, {} failed, {} untested.\n", counted(rules.size(), "rule"),
               counts[kPassed], counts[kFailed], counts[kUntested]);
    if (has_passed && options.fuzz == 0)
      print_line("Add --fuzz 500 to search for counterexamples.");
  };
  console.answer([&] { return json; }, print_totals);
  return has_passed;
}

void declare_test(Flags& flags, TestFlags& given) {
  flags.paths({"FILES", "", "Rule files or folders; the built-in rules if left out"}, given.files);
  flags.text({"--only", "REGEX", "Only the rules whose whole id matches"}, given.only);
  flags.value({"--fuzz", "N", "Also try each rule on this many generated graphs"}, given.fuzz,
              parse_size);
  flags.value({"--seed", "N", "Generate other graphs"}, given.seed, parse_size);
  flags.toggle("--strict", "Fail an example that cannot be run, and a rule that nothing tests",
               given.strict);
  add_target_flags(flags, given.target);
  add_runtime_flags(flags, given.runtime);
  flags.value({"--time-limit", "SECONDS", "Allow this much time for one call of your runtime"},
              given.time_limit, parse_amount);
}

}  // namespace

Command test_command() {
  return make_command("test", "Run the examples of rules, and search for counterexamples",
                      "mine.yaml --fuzz 500", declare_test, run_test);
}

}  // namespace regraft::cli
