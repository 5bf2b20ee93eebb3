#include "frontends/cli/misses.h"

#include <fmt/format.h>

#include "frontends/cli/console.h"
#include "graph/support/text.h"

namespace regraft::cli {
namespace {

void print_miss(const Miss& miss, std::size_t others) {
  fmt::print("\n");
  print_line(fmt::format("At {}{}:", describe(miss.root),
                         others > 0 ? fmt::format(", and {} more like it", others) : ""));
  for (const Miss::Part& part : miss.path)
    print_line(fmt::format("  {}: {}", part.source, part.text));
  print_line("  " + miss.reason);
  for (const std::string& detail : miss.details) print_line("    " + detail);
  if (!miss.advice.empty()) print_line("  Next: " + miss.advice);
}

}  // namespace

std::string describe(const Root& root) {
  if (root.op == "input" || root.op == "output")
    return fmt::format("{} '{}'", root.op, root.output);
  return (root.name.empty() ? fmt::format("the {} node that makes '{}'", root.op, root.output)
                            : fmt::format("{} node '{}'", root.op, root.name)) +
         (root.scope == "main" ? "" : " in " + root.scope);
}

void print_misses(const Misses& misses, std::size_t most_groups, bool all) {
  std::size_t hidden = 0;
  for (std::size_t i = 0; i < misses.size(); ++i) {
    const std::vector<Miss>& group = misses[i];
    if (all) {
      for (const Miss& miss : group) print_miss(miss, 0);
    } else if (i < most_groups) {
      print_miss(group.front(), group.size() - 1);
    } else {
      hidden += group.size();
    }
  }
  if (hidden > 0) fmt::print("\nAdd --all to see {} that matched less.\n", counted(hidden, "node"));
}

}  // namespace regraft::cli
