// `regraft list`

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/cli/commands.h"
#include "regraft/regraft.h"

namespace regraft::cli {
namespace {

struct ListFlags {
  std::string what;  ///< `rules`, `parameters`, `ops`, `passes`, `targets` or `builtins`.
  TargetFlags target;
};

std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

std::vector<std::string> row_of(const Description& each) {
  return {each.id + (each.release.empty() ? "" : " " + each.release), on_one_line(each.why)};
}

std::vector<std::string> row_of(const RuleDescription& rule) {
  return {rule.id, rule.enabled ? "on" : "off", std::string(to_string(rule.fidelity)), rule.source,
          on_one_line(rule.why)};
}

std::vector<std::string> row_of(const ParameterDescription& each) {
  return {each.id, each.value,
          each.choices.empty() ? each.type : fmt::to_string(fmt::join(each.choices, "|")),
          on_one_line(each.why)};
}

std::vector<std::string> row_of(const OpDescription& op) {
  return {op.gives, op.source, op.signature};
}

std::vector<std::string> row_of(const BuiltinDescription& each) {
  return {each.signature, each.why};
}

void run_list(const ListFlags& flags, Console& console) {
  const auto show = [&](const auto& items) {
    Table table;
    for (const auto& item : items) table.push_back(row_of(item));
    console.answer([&] { return frontend::to_json(items); }, [&] { print_table(table, "<<<<<"); });
  };
  if (flags.what == "builtins") return show(builtins());
  if (flags.what == "passes") return show(passes());
  if (flags.what == "targets") return show(targets());
  const Target target = console.load_target(flags.target.target, flags.target.options);
  if (flags.what == "ops") return show(target.ops());
  flags.what == "rules" ? show(target.rules()) : show(target.parameters());
}

void declare_list(Flags& flags, ListFlags& given) {
  flags.choice({"WHAT", "", "rules, parameters, ops, passes, targets or builtins"},
               {"rules", "parameters", "ops", "passes", "targets", "builtins"}, given.what);
  add_target_flags(flags, given.target);
}

}  // namespace

Command list_command() {
  return make_command("list", "List rules, parameters, declared ops, passes, targets or built-ins",
                      "rules --rules mine.yaml", declare_list, run_list);
}

}  // namespace regraft::cli
