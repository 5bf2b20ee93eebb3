// `regraft check`

#include "regraft/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "frontends/cli/commands.h"
#include "frontends/cli/misses.h"
#include "graph/support/text.h"
#include "regraft/regraft.h"

namespace regraft::cli {
namespace {

struct CheckFlags {
  std::filesystem::path model;
  TargetFlags target;
  RewriteOptions interface;
  bool all = false;
};

/// How many nodes of one cause are shown without `--all`.
constexpr std::size_t kFewNodes = 3;

/// `3 Conv, 1 Relu`
std::string count_ops(const Cause& cause) {
  std::map<std::string, std::size_t> counts;
  for (const Cause::Node& node : cause.nodes) ++counts[node.root.op];
  std::vector<std::string> words;
  for (const auto& [op, count] : counts) words.push_back(fmt::format("{} {}", count, op));
  return fmt::to_string(fmt::join(words, ", "));
}

void print_cause(const Cause& cause, bool all) {
  print_line("");
  print_line(count_ops(cause) + (cause.limit.empty() ? ": the target lacks this op" : ""));
  const auto print_field = [](std::string_view label, std::string text) {
    std::ranges::replace(text, '\n', ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    if (!text.empty()) print_line(fmt::format("  {:8}{}", label, text));
  };
  if (!cause.limit.empty())
    print_field("limit:", fmt::format("{}  ({})", cause.limit, cause.place));
  print_field("fails:", cause.part);
  print_field("why:", cause.why);
  print_field("source:", cause.confirmed        ? cause.source
                         : cause.source.empty() ? "unconfirmed"
                                                : cause.source + " (unconfirmed)");
  const std::size_t shown = all ? cause.nodes.size() : std::min(cause.nodes.size(), kFewNodes);
  for (const Cause::Node& node : std::span(cause.nodes).first(shown))
    print_line(
        fmt::format("  {}{}{}", describe(node.root), node.found.empty() ? "" : ": ", node.found));
  if (shown < cause.nodes.size())
    print_line(fmt::format("  and {} more; --all shows them", cause.nodes.size() - shown));
  print_field("Next:", cause.advice);
}

void print_forecasts(const std::vector<Forecast>& forecasts) {
  Table table{{"after 'regraft rewrite'", "unsupported", "partitions"}};
  for (const auto& [flags, coverage] : forecasts) {
    std::string label = flags.empty() ? "  with the same flags" : "  adding";
    for (const std::string& word : flags) label += " " + frontend::shell_word(word);
    table.push_back(
        {label, std::to_string(coverage.unsupported), std::to_string(coverage.partitions)});
  }
  print_line("");
  print_table(table, "<>>");
}

void print_checked(const Checked& answer, const CheckFlags& flags) {
  const auto& [coverage, causes, adapters] = answer.result;
  print_line(fmt::format("{}, target {}", flags.model.string(), answer.target));
  for (const Cause& cause : causes) print_cause(cause, flags.all);
  if (!adapters.empty()) fmt::print("\nAdapters at the inputs and outputs, which do not count:\n");
  for (const Root& adapter : adapters) print_line("  " + describe(adapter));
  fmt::print("\n{} of {} unsupported; {}.\n", coverage.unsupported, counted(coverage.nodes, "node"),
             counted(coverage.partitions, "partition"));
  if (!answer.forecasts.empty()) print_forecasts(answer.forecasts);
}

bool run_check(const CheckFlags& flags, Console& console) {
  const Target target = console.load_target(flags.target.target, flags.target.options);
  const Checked checked = run_job(CheckJob{flags.model, flags.interface},
                                  console.load_model(flags.model), target, console);
  console.answer([&] { return frontend::to_json(checked); },
                 [&] { print_checked(checked, flags); });
  return checked.result.coverage.unsupported == 0;
}

void declare_check(Flags& flags, CheckFlags& given) {
  add_model(flags, given.model);
  add_target_flags(flags, given.target);
  add_interface_flags(flags, given.interface);
  flags.toggle("--all", "Show every node of each cause", given.all);
}

}  // namespace

Command check_command() {
  return make_command("check", "Show which nodes a target cannot run, and why",
                      "model.onnx --target dla --dim batch=1", declare_check, run_check);
}

}  // namespace regraft::cli
