// `regraft audit`

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "engine/audit/field.h"
#include "frontends/cli/commands.h"
#include "graph/support/text.h"
#include "regraft/audit_query.h"

namespace regraft::cli {
namespace {

struct AuditFlags {
  std::filesystem::path file;
  AuditQuery query;
};

using Node = AuditExcerpt::Node;
using Firing = AuditExcerpt::Firing;
using Refusal = AuditExcerpt::Refusal;
using History = AuditExcerpt::History;

/// It shows a name that `--node` takes.
std::string label(const Node& node) {
  if (!node.name.empty()) return fmt::format("{} '{}'", node.op, node.name);
  const std::string id = fmt::format("{}#{}", node.op, node.id);
  return node.outputs.empty() ? id : fmt::format("{} (makes '{}')", id, node.outputs[0]);
}

std::string place(const AuditExcerpt::Attempt& attempt) {
  return attempt.source + (attempt.scope == "main" ? "" : ", in " + attempt.scope);
}

/// `2 Cast, Mul, initializer`
std::string inventory(const std::vector<Node>& nodes,
                      const std::vector<std::string>& initializers) {
  constexpr std::size_t kMostOps = 4;
  std::map<std::string, std::size_t> counts;
  for (const Node& node : nodes) ++counts[node.op];
  std::vector<std::string> parts;
  for (const auto& [op, count] : counts)
    parts.push_back(count == 1 ? op : fmt::format("{} {}", count, op));
  if (parts.size() > kMostOps) parts = {counted(nodes.size(), "node")};
  if (!initializers.empty()) parts.push_back(counted(initializers.size(), "initializer"));
  return fmt::to_string(fmt::join(parts, ", "));
}

/// `2 Cast -> Cast`. Where nothing is added, the value that is read instead.
std::string change(const Firing& firing) {
  const std::string before = inventory(firing.removed, firing.removed_initializers);
  std::string after = inventory(firing.added, firing.added_initializers);
  if (before.empty() && after.empty()) return "no node changes";
  if (after.empty() && !firing.replaced.empty()) after = "'" + firing.replaced[0].new_value + "'";
  return fmt::format("{} -> {}", before.empty() ? "nothing" : before,
                     after.empty() ? "nothing" : after);
}

void print_items(std::string_view prefix, const std::vector<Node>& nodes,
                 const std::vector<std::string>& initializers = {}) {
  for (const Node& node : nodes) print_line(fmt::format("{}{}", prefix, label(node)));
  for (const std::string& name : initializers)
    print_line(fmt::format("{}initializer '{}'", prefix, name));
}

void print_summary(const AuditExcerpt& excerpt) {
  Table table{{"rule or pass", "fired", "refused", "nodes removed", "added", "source"}};
  for (const AuditExcerpt::Tally& tally : excerpt.summary) {
    table.push_back({tally.rule, std::to_string(tally.fired), std::to_string(tally.refused),
                     std::to_string(tally.removed), std::to_string(tally.added), tally.source});
  }
  print_table(table, "<>>>><");
}

/// Prints nothing for an audit that lacks these fields.
void print_run(const report::Field& run) {
  if (!run.has("regraft")) return;
  Table table{{"regraft", run["regraft"].text()}};
  if (run.has("release")) table.push_back({"target's release", run["release"].text()});
  for (const char* side : {"input", "output"}) {
    if (!run.has(side)) continue;
    table.push_back({side, run[side]["hash"].text()});
    for (const report::Field& file : run[side].list_at("data"))
      table.push_back({"  " + file["path"].text(), file["hash"].text()});
  }
  table.push_back(
      {"verdict", run.has("verification") ? run["verification"]["verdict"].text() : "none"});
  if (const auto ids = run.list_at("never_fired", &report::Field::text); !ids.empty())
    table.push_back({"never fired", fmt::to_string(fmt::join(ids, ", "))});
  fmt::print("\n");
  print_table(table, "<<");
}

void print_overview(const AuditExcerpt& excerpt, const std::filesystem::path& file) {
  const Json run = Json::parse(excerpt.run);
  print_line(fmt::format("Target {}: {} -> {} nodes, {}, {}.", excerpt.target, excerpt.nodes_before,
                         excerpt.nodes_after, counted(excerpt.firings.size(), "firing"),
                         counted(excerpt.refusals.size(), "refusal")));
  print_run(report::Field(run, file));
  if (excerpt.summary.empty()) return;
  fmt::print("\n");
  print_summary(excerpt);
  fmt::print("\nAdd --rule ID to see a rule's firings, or --node NAME to trace a node.\n");
}

void print_attempts(const AuditExcerpt& excerpt) {
  for (const Firing& firing : excerpt.firings) {
    print_line(fmt::format("step {}: {} ({})", firing.step, firing.rule, place(firing)));
    print_items("  - ", firing.removed, firing.removed_initializers);
    print_items("  + ", firing.added, firing.added_initializers);
    for (const auto& [old_value, new_value] : firing.replaced) {
      if (old_value != new_value)
        print_line(fmt::format("  '{}' is replaced by '{}'", old_value, new_value));
    }
  }
  for (const Refusal& refusal : excerpt.refusals) {
    print_line(fmt::format("refused: {} ({})", refusal.rule, place(refusal)));
    print_line(fmt::format("  {}{}", refusal.node ? "at " + label(*refusal.node) + ": " : "",
                           refusal.reason));
  }
  fmt::print("\n");
  print_summary(excerpt);
  fmt::print("\nAdd --node NAME to trace a node, or --json for the bindings.\n");
}

std::string_view whereabouts(const History& history) {
  if (history.in_input && history.in_output) return "is in the input and the output";
  if (history.in_input) return "is in the input";
  return history.in_output ? "is in the output" : "was added and removed during the run";
}

void print_history(const History& history, const AuditExcerpt& excerpt) {
  print_line(fmt::format("{} {}.", label(history.node), whereabouts(history)));
  Table chain;
  for (const std::size_t step : history.steps) {
    const Firing& firing = *std::ranges::lower_bound(excerpt.firings, step, {}, &Firing::step);
    chain.push_back({fmt::format("  step {}", step), firing.rule, place(firing), change(firing)});
  }
  for (const Refusal& refusal : excerpt.refusals) {
    if (refusal.node->id == history.node.id)
      chain.push_back({"  refused", refusal.rule, place(refusal), refusal.reason});
  }
  print_table(chain, "<<<<");
  if (history.in_input && history.in_output) print_line("  No firing replaced it.");
  if (!history.in_input) {
    print_line(history.origins.empty() ? "  It came from no node of the input."
                                       : "  It came from:");
    print_items("    ", history.origins);
  }
  if (!history.in_output) {
    const bool has_heirs = !history.heirs.empty() || !history.heir_initializers.empty();
    print_line(has_heirs ? "  It became:" : "  It is gone, and no new node takes its place.");
    print_items("    ", history.heirs, history.heir_initializers);
  }
  fmt::print("\n");
}

void print_histories(const AuditExcerpt& excerpt) {
  for (const History& history : excerpt.histories) print_history(history, excerpt);
  fmt::print("{}\n", excerpt.firings.empty()
                         ? "To see why a rule did not fire: regraft explain MODEL RULE --at NODE"
                         : "To see the model after step N, rewrite it with --stop-after N.");
}

bool run_audit(const AuditFlags& flags, Console& console) {
  const AuditExcerpt excerpt = query_audit(input_source(flags.file), flags.query);
  const auto print_text = [&] {
    if (excerpt.miss) return print_line(*excerpt.miss);
    if (flags.query.node) return print_histories(excerpt);
    flags.query.rule ? print_attempts(excerpt) : print_overview(excerpt, flags.file);
  };
  console.answer([&] { return frontend::to_json(excerpt); }, print_text);
  return !excerpt.miss;
}

void declare_audit(Flags& flags, AuditFlags& given) {
  flags.path({"FILE", "", "What 'rewrite --audit' wrote"}, given.file);
  flags.value({"--rule", "REGEX", "Only the rules and passes whose whole id matches"},
              given.query.rule, parse_text);
  flags.value({"--node", "REGEX", "Trace the nodes whose whole name or output matches"},
              given.query.node, parse_text);
}

}  // namespace

Command audit_command() {
  return make_command("audit", "Summarize an audit, or trace a node through it",
                      "audit.json --node '/encoder/Add.*'", declare_audit, run_audit);
}

}  // namespace regraft::cli
