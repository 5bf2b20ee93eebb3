// `regraft explain`

#include <fmt/format.h>

#include "frontends/cli/commands.h"
#include "frontends/cli/misses.h"
#include "regraft/explain.h"
#include "regraft/regraft.h"

namespace regraft::cli {

namespace {

struct ExplainFlags {
  std::filesystem::path model;
  Question question;
  TargetFlags target;
  RewriteOptions options;
  bool all = false;
};

void print_explanation(const Explanation& explanation, const ExplainFlags& flags) {
  const Question& question = flags.question;
  print_line(fmt::format("{} ({}) {}.", question.rule, explanation.source, explanation.summary));
  // Advice on the rule as a whole matters more than any miss, and after a firing most nodes that
  // are left were never meant.
  const bool wants_few = !explanation.advice.empty() || explanation.fired > 0;
  print_misses(explanation.misses, wants_few ? 1 : 3, flags.all);
  if (!explanation.advice.empty()) {
    fmt::print("\n");
    print_line("Next: " + explanation.advice);
  } else if (question.at.empty() && !explanation.misses.empty() && !flags.all) {
    fmt::print("\nTo ask about one node, add --at NODE.\n");
  }
}

void run_explain(const ExplainFlags& flags, Console& console) {
  const Target target = console.load_target(flags.target.target, flags.target.options);
  Model model = console.load_model(flags.model);
  const Explanation explanation = console.with_progress("rewriting", [&] {
    return explain(std::move(model), target, flags.question, console.following(flags.options));
  });
  console.warn(explanation.warnings);
  console.answer(
      [&] { return frontend::to_json(frontend::ExplainResult{flags.question.rule, explanation}); },
      [&] { print_explanation(explanation, flags); });
}

void declare_explain(Flags& flags, ExplainFlags& given) {
  add_model(flags, given.model);
  flags.text({"RULE", "", "The rule's id"}, given.question.rule);
  flags.last({"--at", "NODE", "Only this node, by its name or an output's"}, given.question.at);
  add_target_flags(flags, given.target);
  add_interface_flags(flags, given.options);
  flags.toggle("--all", "Show every miss, and not only the nearest", given.all);
}

}  // namespace

Command explain_command() {
  return make_command("explain", "Say why a rule did not fire",
                      "model.onnx my-rule --rules mine.yaml --at conv3", declare_explain,
                      run_explain);
}

}  // namespace regraft::cli
