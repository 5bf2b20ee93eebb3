// The flags that choose a target, and its rules.

#include "frontends/cli/flags.h"

namespace regraft::cli {

void add_target_flags(Flags& flags, TargetFlags& target) {
  flags.text({"--target", "NAME|FILE", "A target's name or file; 'none' does nothing"},
             target.target);
  flags.list({"--rules", "FILE|DIR", "Your own rules, run before and after the target's"},
             target.options.rules);
  const auto add_switch = [&](const char* name, bool enabled, const char* help) {
    flags.each({name, "REGEX", help}, [&target, enabled](const std::string& ids) {
      target.options.switches.push_back({ids, enabled});
      return true;
    });
  };
  add_switch("--enable", true, "Switch on the rules and passes whose whole id matches");
  add_switch("--disable", false,
             "Switch them off; of several such flags, the last that matches wins");
  // Here it is the value that may have an '=' in it, and not the name.
  flags.each({"--set", "NAME=VALUE", "Give a parameter a value, or a .json file of one"},
             [&values = target.options.parameters](const std::string& argument) {
               const std::size_t equals = argument.find('=');
               if (equals == std::string::npos || equals == 0) return false;
               const std::string value = argument.substr(equals + 1);
               const auto entry = values.emplace(argument.substr(0, equals), value).first;
               if (entry->second != value) Flags::refuse_two_values("--set", entry->first);
               return true;
             });
  add_fidelity_flag(flags, "How far results may change", target.options.fidelity);
}

}  // namespace regraft::cli
