// `regraft test`

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "frontends/cli/commands.h"
#include "graph/support/text.h"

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

using Status = TestedRule::Status;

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

void print_test(const TestedRule& tested, std::size_t id_width) {
  const auto& [rule, test, status] = tested;
  std::string work = counted(test.examples, "example");
  if (test.fuzz)
    work +=
        fmt::format(", fired on {} of {}", test.fuzz->fired, counted(test.fuzz->tried, "graph"));
  print_line(fmt::format(
      "{:<{}}  {:<8}  {}{}", rule.id, id_width,
      frontend::kStatusNames[static_cast<std::size_t>(status)], work,
      status == Status::Passed && test.warnings.empty() ? "" : " (" + rule.source + ")"));
  for (const std::string& warning : test.warnings) print_line("  warning: " + warning);
  for (const auto& [source, reason, graph] : test.failures) {
    print_line(fmt::format("  {}: {}{}", source, reason, graph.empty() ? "" : ". The result is"));
    print_graph(graph);
  }
  if (test.fuzz) print_fuzzing(*test.fuzz);
  static_cast<void>(std::fflush(stdout));
}

/// Prints each rule as soon as it is tested.
class TestPrinter final : public TestListener {
 public:
  explicit TestPrinter(Console& console) : console_(console) {}

  void warn(const std::vector<Diagnostic>& warnings) override { console_.warn(warnings); }
  void chosen(const std::vector<RuleDescription>& rules) override {
    rules_ = rules;
    for (const RuleDescription& rule : rules) id_width_ = std::max(id_width_, rule.id.size());
  }
  void take(Step /*step*/, const std::function<void()>& work) override {
    console_.with_progress("testing " + rules_[next_++].id, work);
  }
  void tested(const TestedRule& rule) override {
    if (console_.shows_text()) print_test(rule, id_width_);
  }

 private:
  Console& console_;
  std::vector<RuleDescription> rules_;
  std::size_t next_ = 0, id_width_ = 0;
};

bool run_test(const TestFlags& flags, Console& console) {
  TestJob job{.target = flags.target.target,
              .target_options = flags.target.options,
              .only = flags.only,
              .options = {.fuzz = static_cast<std::size_t>(flags.fuzz.value_or(0)),
                          .seed = static_cast<std::uint64_t>(flags.seed.value_or(0)),
                          .strict = flags.strict,
                          .runtime = flags.runtime,
                          .time_limit = flags.time_limit}};
  std::vector<Source>& files = job.target_options.rules;
  files.insert(files.begin(), flags.files.begin(), flags.files.end());
  TestPrinter printer(console);
  const Tested tested = run_job(job, printer);
  const auto print_totals = [&] {
    const auto count = [&](Status status) {
      return std::ranges::count(tested.rules, status, &TestedRule::status);
    };
    fmt::print("\n{}: {} passed, {} failed, {} untested.\n", counted(tested.rules.size(), "rule"),
               count(Status::Passed), count(Status::Failed), count(Status::Untested));
    if (tested.has_passed && job.options.fuzz == 0)
      print_line("Add --fuzz 500 to search for counterexamples.");
  };
  console.answer([&] { return frontend::to_json(tested.rules); }, print_totals);
  return tested.has_passed;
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
