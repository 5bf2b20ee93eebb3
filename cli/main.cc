// The command line: flags in, exit code out.

#include <fmt/format.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "commands.h"
#include "regraft/regraft.h"
#include "support/bytes.h"
#include "support/text.h"

namespace regraft::cli {
namespace {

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
  const std::array commands{rewrite_command(), check_command(), verify_command(),
                            test_command(),    audit_command(), search_command(),
                            explain_command(), info_command(),  list_command()};
  bool is_yes = true;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(std::string(command.name), std::string(command.help));
    parser.footer(fmt::format("Example: regraft {} {}", command.name, command.example));
    Flags flags(parser);
    command.declare(flags);
    parser.callback([&] { is_yes = command.run(); });
  }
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
  if (std::fflush(stdout) != 0) throw_system_error("standard output", "cannot write it");
  return is_yes ? kDone : kNo;
}

int exit_code(int argc, char** argv) {
  // A limit on file size is then an error that is reported, and not the end of the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return run(argc, argv);
  } catch (const Error& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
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

int main(int argc, char** argv) {
  // By default, freed weights leave holes in the heap that small objects keep from being returned.
  constexpr int kSmallestMappedBlock = 4 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kSmallestMappedBlock);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kSmallestMappedBlock);
  const int code = regraft::cli::exit_code(argc, argv);
#ifndef REGRAFT_SANITIZE
  // The runtime would take milliseconds to free what the system is about to take back.
  static_cast<void>(std::fflush(nullptr));
  std::quick_exit(code);
#endif
  return code;
}
