// The command line: flags in, exit code out.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "frontends/cli/commands.h"
#include "graph/execute/child_main.h"
#include "graph/platform/file_system.h"
#include "graph/platform/process.h"
#include "graph/platform/system.h"
#include "graph/support/text.h"
#include "regraft/regraft.h"

namespace regraft::cli {
namespace {

std::string hint_at_command(const CLI::App& app, const std::string& word) {
  if (app.get_option_no_throw("--" + word)) return fmt::format("; did you mean '--{}'?", word);
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return suggest(word, "commands", names);
}

std::string hint_at_flag(const CLI::App& command, const std::string& word) {
  if (command.get_option_no_throw(word) && word.starts_with('-'))
    return "; put it after the command";
  const CLI::Option* output = command.get_option_no_throw("--output");
  if (output && output->empty() && !command.get_option_no_throw("OUT") && !word.starts_with('-'))
    return "; the output goes after -o";
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) names.push_back(option->get_name());
  return did_you_mean(word, names);
}

/// CLI11 says only that a command is missing, or that there are words too many.
std::string usage_problem(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::vector<std::string> strays = app.remaining(/*recurse=*/true);
  if (strays.empty()) return error.what();
  return fmt::format(
      "unexpected '{}'{}", strays[0],
      chosen.empty() ? hint_at_command(app, strays[0]) : hint_at_flag(*chosen[0], strays[0]));
}

int run(const std::vector<std::string>& arguments) {
  CLI::App app("Rewrites ONNX models by rules that live in YAML files.", "regraft");
  app.set_version_flag("--version", [] {
    return fmt::format("regraft {} (ONNX {}, ONNX Runtime {})", version(), onnx_version(),
                       onnxruntime_version());
  });
  app.footer("Example: regraft rewrite model.onnx -o out.onnx\nEach command has its own --help.");
  app.require_subcommand(1);
  app.allow_windows_style_options(false);  // A path may start with a slash there too.
  const std::array commands{rewrite_command(), adapt_command(), check_command(),
                            verify_command(),  test_command(),  audit_command(),
                            replay_command(),  diff_command(),  search_command(),
                            explain_command(), info_command(),  list_command()};
  Console console;
  bool is_yes = true;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(std::string(command.name), std::string(command.help));
    parser.footer(fmt::format("Example: regraft {} {}", command.name, command.example));
    Flags flags(parser);
    command.declare(flags);
    flags.toggle("--json", "Print the result as JSON", console.json);
    flags.toggle("-q,--quiet", "Print only errors, and JSON if that is asked for", console.quiet);
    parser.callback([&] { is_yes = command.run(console); });
  }
  try {
    app.parse(
        std::vector(arguments.rbegin(), arguments.rend() - 1));  // It takes them from the end.
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    print_diagnostics({{.message = usage_problem(app, error)}});
    fmt::print(stderr, "See 'regraft {}--help'.\n", command);
    return kBadInput;
  }
  if (std::fflush(stdout) != 0) throw_system_error("standard output", "cannot write it");
  return is_yes ? kDone : kNo;
}

int exit_code(const std::vector<std::string>& arguments) {
  try {
    return run(arguments);
  } catch (const ExpectationError& error) {
    print_diagnostics(error.diagnostics());
    return kNo;
  } catch (const Error& error) {
    print_diagnostics(error.diagnostics());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    static_cast<void>(std::fputs("error: there is not enough memory for this input\n", stderr));
    return kBadInput;
  } catch (const std::exception& fault) {
    static_cast<void>(
        std::fprintf(stderr, "internal error: %s\nThis is a fault in regraft; please report it.\n",
                     printable(fault.what()).c_str()));
    return kOurFault;
  }
}

}  // namespace
}  // namespace regraft::cli

/// The program is its own worker, under whatever name it has been installed.
std::filesystem::path regraft::program_path() { return running_program(); }

int main(int argc, char** argv) {
  regraft::configure_process();
  const std::vector<std::string> arguments = regraft::command_line({argv, argv + argc});
  regraft::analysis::serve_if_child(arguments);
  const int code = regraft::cli::exit_code(arguments);
#ifndef REGRAFT_SANITIZE
  // The runtime would take milliseconds to free what the system is about to take back.
  static_cast<void>(std::fflush(nullptr));
  std::_Exit(code);
#endif
  return code;
}
