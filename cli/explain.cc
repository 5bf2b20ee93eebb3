// `regraft explain`

#include <fmt/format.h>

#include "commands.h"
#include "misses.h"
#include "regraft/regraft.h"

namespace regraft::cli {

void run_explain(const ExplainFlags& flags) {
  const Target target = Target::load(flags.target.target, flags.target.options);
  print_diagnostics(target.warnings());
  const Question& question = flags.question;
  const Explanation explanation =
      explain(Model::load(flags.model), target, question, flags.options);
  print_diagnostics(explanation.warnings);
  if (flags.json) {
    return print_json({{"rule", question.rule},
                       {"source", explanation.source},
                       {"enabled", explanation.enabled},
                       {"fired", explanation.fired},
                       {"summary", explanation.summary},
                       {"advice", explanation.advice},
                       {"misses", to_json(explanation.misses)}});
  }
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

}  // namespace regraft::cli
