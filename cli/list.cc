// `regraft list`

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "commands.h"
#include "output.h"
#include "regraft/regraft.h"

namespace regraft::cli {
namespace {

struct ListFlags {
  std::string what;  ///< `rules`, `parameters`, `passes` or `targets`.
  TargetFlags target;
  bool json = false;
};

std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

void list_rules(const ListFlags& flags) {
  const Target target = Target::load(flags.target.target, flags.target.options);
  print_diagnostics(target.warnings());
  Json json = Json::array();
  Table table;
  for (const RuleDescription& rule : target.rules()) {
    json.push_back({{"id", rule.id},
                    {"why", rule.why},
                    {"source", rule.source},
                    {"fidelity", to_string(rule.fidelity)},
                    {"enabled", rule.enabled}});
    table.push_back({rule.id, rule.enabled ? "on" : "off", std::string(to_string(rule.fidelity)),
                     rule.source, on_one_line(rule.why)});
  }
  flags.json ? print_json(json) : print_table(table, "<<<<<");
}

void list_parameters(const ListFlags& flags) {
  const Target target = Target::load(flags.target.target, flags.target.options);
  print_diagnostics(target.warnings());
  Json json = Json::array();
  Table table;
  for (const ParameterDescription& each : target.parameters()) {
    json.push_back({{"id", each.id},
                    {"why", each.why},
                    {"type", each.type},
                    {"choices", each.choices},
                    {"value", each.value}});
    table.push_back(
        {each.id, each.value,
         each.choices.empty() ? each.type : fmt::to_string(fmt::join(each.choices, "|")),
         on_one_line(each.why)});
  }
  flags.json ? print_json(json) : print_table(table, "<<<<");
}

std::vector<Description> named_targets() {
  std::vector<Description> targets = builtin_targets();
  std::ranges::move(installed_targets(), std::back_inserter(targets));
  return targets;
}

void run(const ListFlags& flags) {
  if (flags.what == "rules") return list_rules(flags);
  if (flags.what == "parameters") return list_parameters(flags);
  Json json = Json::array();
  Table table;
  for (const Description& each : flags.what == "passes" ? passes() : named_targets()) {
    json.push_back({{"id", each.id}, {"why", each.why}});
    table.push_back({each.id, on_one_line(each.why)});
  }
  flags.json ? print_json(json) : print_table(table, "<<");
}

void declare(Flags& flags, ListFlags& given) {
  flags.choice({"WHAT", "", ""}, {"rules", "parameters", "passes", "targets"}, given.what);
  add_target_flags(flags, given.target);
  flags.toggle("--json", "Print the list as JSON", given.json);
}

}  // namespace

Command list_command() {
  return make_command("list", "List a target's rules or parameters, the passes, or the targets",
                      "rules --rules mine.yaml", declare, run);
}

}  // namespace regraft::cli
