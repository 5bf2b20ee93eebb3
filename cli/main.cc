// The command line: flags in, exit code out.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "commands.h"
#include "regraft/regraft.h"
#include "support/text.h"

namespace regraft::cli {
namespace {

constexpr int kDone = 0, kBadInput = 2, kOurFault = 3;

void add_target_flags(CLI::App& command, TargetFlags& flags) {
  const auto add_repeatable = [&](const char* name, auto& values, const char* type,
                                  const char* help) {
    command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  };
  command
      .add_option("--target", flags.target,
                  "A built-in target or a target file; 'none' does nothing")
      ->type_name("NAME|FILE")
      ->capture_default_str();
  add_repeatable("--rules", flags.options.rules, "FILE|DIR",
                 "Your own rules, run before and after the target's");
  add_repeatable("--enable", flags.options.enable, "REGEX",
                 "Switch on the rules and passes whose whole id matches");
  add_repeatable("--disable", flags.options.disable, "REGEX", "Switch them off");
  const auto set_fidelity = [&flags](const std::string& name) {
    flags.options.fidelity =
        static_cast<Fidelity>(std::ranges::find(kFidelityNames, name) - kFidelityNames.begin());
  };
  command
      .add_option_function<std::string>("--fidelity", set_fidelity, "How far results may change")
      ->type_name("LEVEL")
      ->check(
          CLI::IsMember(std::vector<std::string>(kFidelityNames.begin(), kFidelityNames.end())));
}

void add_rewrite(CLI::App& app, RewriteFlags& flags) {
  CLI::App& command = *app.add_subcommand("rewrite", "Rewrite a model, and say what changed");
  command.footer(
      "Example: regraft rewrite model.onnx -o out.onnx --rules mine.yaml --audit audit.json");
  command.add_option("MODEL", flags.model, "A .onnx or .onnxtxt file")->type_name("")->required();
  command.add_option("-o,--output", flags.output, "Where the result goes; it may be MODEL itself")
      ->type_name("FILE");
  add_target_flags(command, flags.target);
  command.add_option("--audit", flags.audit, "Write every firing and refusal there, as JSON")
      ->type_name("FILE");
  const auto is_count = [](const std::string& text) {
    return text.empty() || text.find_first_not_of("0123456789") != std::string::npos
               ? "expected a whole number, 0 or more"
               : "";
  };
  command.add_option("--stop-after", flags.options.stop_after, "Stop after this many firings")
      ->type_name("N")
      ->check(is_count);
  command.add_flag("--dry-run", flags.dry_run, "Do everything but write the model");
  command.add_flag("--json", flags.json, "Print the summary as JSON");
  command.callback([&flags] { run_rewrite(flags); });
}

void add_list(CLI::App& app, ListFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("list", "List a target's rules, the passes, or the built-in targets");
  command.footer("Example: regraft list rules --rules mine.yaml");
  command.add_option("WHAT", flags.what)
      ->type_name("")
      ->required()
      ->check(CLI::IsMember({"rules", "passes", "targets"}));
  add_target_flags(command, flags.target);
  command.add_flag("--json", flags.json, "Print the list as JSON");
  command.callback([&flags] { run_list(flags); });
}

/// CLI11 says only that a command is missing, or that there are words too many.
std::string usage_problem(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::vector<std::string> strays = app.remaining(/*recurse=*/true);
  if (strays.empty()) return error.what();
  std::vector<std::string> known;
  if (chosen.empty()) {
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  } else {
    for (const CLI::Option* option : chosen[0]->get_options()) known.push_back(option->get_name());
  }
  return fmt::format("unexpected '{}'{}", strays[0], did_you_mean(strays[0], known));
}

int run(int argc, char** argv) {
  CLI::App app("Rewrites ONNX models by rules that live in YAML files.", "regraft");
  app.set_version_flag("--version", fmt::format("regraft {}", version()));
  app.require_subcommand(1);
  RewriteFlags rewrite;
  ListFlags list;
  add_rewrite(app, rewrite);
  add_list(app, list);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    fmt::print(stderr, "error: {}\nSee 'regraft {}--help'.\n", printable(usage_problem(app, error)),
               command);
    return kBadInput;
  }
  return kDone;
}

}  // namespace
}  // namespace regraft::cli

int main(int argc, char** argv) {
  // A limit on file size is then an error that is reported, and not the end of the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return regraft::cli::run(argc, argv);
  } catch (const regraft::Error& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return regraft::cli::kBadInput;
  } catch (const std::exception& fault) {
    static_cast<void>(
        std::fprintf(stderr, "internal error: %s\nThis is a fault in regraft; please report it.\n",
                     regraft::printable(fault.what()).c_str()));
    return regraft::cli::kOurFault;
  }
}
