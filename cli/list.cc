// `regraft list`

#include <algorithm>

#include "commands.h"
#include "output.h"
#include "regraft/regraft.h"

namespace regraft::cli {
namespace {

struct ListFlags {
  std::string what;  ///< `rules`, `passes` or `targets`.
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

void run(const ListFlags& flags) {
  if (flags.what == "rules") return list_rules(flags);
  Json json = Json::array();
  Table table;
  for (const Description& each : flags.what == "passes" ? passes() : builtin_targets()) {
    json.push_back({{"id", each.id}, {"why", each.why}});
    table.push_back({each.id, on_one_line(each.why)});
  }
  flags.json ? print_json(json) : print_table(table, "<<");
}

void declare(Flags& flags, ListFlags& given) {
  flags.choice({"WHAT", "", ""}, {"rules", "passes", "targets"}, given.what);
  add_target_flags(flags, given.target);
  flags.toggle("--json", "Print the list as JSON", given.json);
}

}  // namespace

Command list_command() {
  return make_command("list", "List a target's rules, the passes, or the built-in targets",
                      "rules --rules mine.yaml", declare, run);
}

}  // namespace regraft::cli
