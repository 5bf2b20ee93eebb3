// `regraft list`

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/cli/commands.h"
#include "regraft/regraft.h"

namespace regraft::cli {
namespace {

struct ListFlags {
  std::string what;  ///< `rules`, `parameters`, `passes`, `targets` or `builtins`.
  TargetFlags target;
};

std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

void list_rules(const ListFlags& flags, Console& console) {
  const Target target = console.load_target(flags.target.target, flags.target.options);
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
  console.answer([&] { return json; }, [&] { print_table(table, "<<<<<"); });
}

void list_parameters(const ListFlags& flags, Console& console) {
  const Target target = console.load_target(flags.target.target, flags.target.options);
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
  console.answer([&] { return json; }, [&] { print_table(table, "<<<<"); });
}

void list_builtins(Console& console) {
  Json json = Json::array();
  Table table;
  for (const BuiltinDescription& each : builtins()) {
    json.push_back({{"id", each.id}, {"why", each.why}, {"signature", each.signature}});
    table.push_back({each.signature, each.why});
  }
  console.answer([&] { return json; }, [&] { print_table(table, "<<"); });
}

void run_list(const ListFlags& flags, Console& console) {
  if (flags.what == "rules") return list_rules(flags, console);
  if (flags.what == "parameters") return list_parameters(flags, console);
  if (flags.what == "builtins") return list_builtins(console);
  Json json = Json::array();
  Table table;
  for (const Description& each : flags.what == "passes" ? passes() : targets()) {
    json.push_back({{"id", each.id}, {"why", each.why}});
    table.push_back({each.id, on_one_line(each.why)});
  }
  console.answer([&] { return json; }, [&] { print_table(table, "<<"); });
}

void declare_list(Flags& flags, ListFlags& given) {
  flags.choice({"WHAT", "", "rules, parameters, passes, targets or builtins"},
               {"rules", "parameters", "passes", "targets", "builtins"}, given.what);
  add_target_flags(flags, given.target);
}

}  // namespace

Command list_command() {
  return make_command("list", "List rules, parameters, passes, targets or built-in functions",
                      "rules --rules mine.yaml", declare_list, run_list);
}

}  // namespace regraft::cli
