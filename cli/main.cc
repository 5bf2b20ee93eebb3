// The command line: flags in, exit code out.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <ranges>

#include "commands.h"
#include "regraft/regraft.h"
#include "support/bytes.h"
#include "support/text.h"

namespace regraft::cli {
namespace {

constexpr int kDone = 0, kNo = 1, kBadInput = 2, kOurFault = 3;

/// A flag whose arguments go to `take` as they were typed, in order. `take` says whether one is
/// good.
CLI::Option* add_argument(CLI::App& command, const std::string& flag, const std::string& form,
                          const std::string& help, std::function<bool(const std::string&)> take) {
  const auto checked = [flag, form, take = std::move(take)](const std::string& argument) {
    if (argument.empty() || !take(argument))
      throw CLI::ValidationError(fmt::format("{} takes {}, not '{}'", flag,
                                             form == "N" ? "a whole number" : form, argument));
  };
  return command.add_option_function<std::string>(flag, checked, help)
      ->type_name(form)
      ->trigger_on_parse();
}

template <typename Value, typename Parse>
void add_value(CLI::App& command, const std::string& flag, const std::string& form,
               const std::string& help, std::optional<Value>& value, Parse parse) {
  add_argument(command, flag, form, help, [&value, parse](const std::string& argument) {
    return (value = parse(argument)).has_value();
  });
}

/// A repeatable `--flag NAME=VALUE`.
template <typename Value, typename Parse>
void add_assignments(CLI::App& command, const std::string& flag, const std::string& form,
                     const std::string& help, std::map<std::string, Value>& values, Parse parse) {
  add_argument(command, flag, form, help, [&values, flag, parse](const std::string& argument) {
    const std::size_t equals = argument.rfind('=');
    const std::optional<Value> value = equals == std::string::npos || equals == 0
                                           ? std::nullopt
                                           : parse(argument.substr(equals + 1));
    if (!value) return false;
    const auto [entry, is_new] = values.emplace(argument.substr(0, equals), *value);
    if (entry->second != *value)
      throw CLI::ValidationError(fmt::format("{} gives '{}' two values", flag, entry->first));
    return true;
  });
}

std::optional<Fidelity> parse_fidelity(std::string_view name) {
  const auto* found = std::ranges::find(kFidelityNames, name);
  if (found == kFidelityNames.end()) return std::nullopt;
  return static_cast<Fidelity>(found - kFidelityNames.begin());
}

std::optional<std::int64_t> parse_size(std::string_view text) {
  std::int64_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  return error == std::errc() && end == text.end() && size >= 0 ? std::optional(size)
                                                                : std::nullopt;
}

std::optional<double> parse_tolerance(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && value >= 0 ? std::optional(value)
                                                                 : std::nullopt;
}

std::optional<std::vector<std::int64_t>> parse_shape(const std::string& text) {
  std::vector<std::int64_t> sizes;
  for (const auto& word : std::views::split(text, ',')) {
    const std::optional<std::int64_t> size = parse_size({word.begin(), word.end()});
    if (!size) return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

void add_target_flags(CLI::App& command, TargetFlags& flags) {
  command
      .add_option("--target", flags.target,
                  "A built-in target or a target file; 'none' does nothing")
      ->type_name("NAME|FILE")
      ->capture_default_str();
  add_argument(command, "--rules", "FILE|DIR", "Your own rules, run before and after the target's",
               [&flags](const std::string& path) {
                 flags.options.rules.emplace_back(path);
                 return true;
               });
  const auto add_switch = [&](const char* flag, bool enabled, const char* help) {
    add_argument(command, flag, "REGEX", help, [&flags, enabled](const std::string& ids) {
      flags.options.switches.push_back({ids, enabled});
      return true;
    });
  };
  add_switch("--enable", true, "Switch on the rules and passes whose whole id matches");
  add_switch("--disable", false,
             "Switch them off; of several such flags, the last that matches wins");
  add_value(command, "--fidelity", fmt::to_string(fmt::join(kFidelityNames, "|")),
            "How far results may change", flags.options.fidelity, parse_fidelity);
}

void add_interface_flags(CLI::App& command, RewriteOptions& options) {
  add_assignments(command, "--dim", "NAME=SIZE", "Pin a named dimension of the inputs",
                  options.dims, parse_size);
  add_assignments(command, "--shape", "INPUT=SIZE,SIZE,...", "Pin an input's shape", options.shapes,
                  parse_shape);
  add_assignments(command, "--const", "TENSOR=JSON", "Put a constant in a tensor's place",
                  options.constants,
                  [](std::string json) { return std::optional(std::move(json)); });
  add_value(command, "--opset", "N", "Convert the model to this opset first", options.opset,
            parse_size);
}

void add_compare_flags(CLI::App& command, CompareOptions& options) {
  add_assignments(
      command, "--input", "NAME=FILE.npy", "Feed this to an input", options.inputs,
      [](const std::string& path) { return std::optional<std::filesystem::path>(path); });
  add_value(command, "--atol", "NUMBER", "Allow this much error", options.atol, parse_tolerance);
  add_value(command, "--rtol", "NUMBER", "Allow this much error for each unit of a value",
            options.rtol, parse_tolerance);
}

void add_rewrite(CLI::App& app, RewriteFlags& flags, bool& is_yes) {
  CLI::App& command = *app.add_subcommand("rewrite", "Rewrite a model, and say what changed");
  command.footer(
      "Example: regraft rewrite model.onnx -o out.onnx --rules mine.yaml --audit audit.json");
  command.add_option("MODEL", flags.model, "A .onnx or .onnxtxt file")->type_name("")->required();
  command.add_option("-o,--output", flags.output, "Where the result goes; it may be MODEL itself")
      ->type_name("FILE");
  add_target_flags(command, flags.target);
  add_interface_flags(command, flags.options);
  add_argument(command, "--audit", "FILE", "Write every firing and refusal there, as JSON",
               [&flags](const std::string& path) {
                 flags.audit = path;
                 return true;
               });
  add_argument(command, "--report", "FILE", "Write a page there that shows the run, in HTML",
               [&flags](const std::string& path) {
                 flags.report = path;
                 return true;
               });
  add_value(command, "--stop-after", "N", "Stop after this many firings", flags.options.stop_after,
            parse_size);
  CLI::Option* verify = command.add_flag(
      "--verify", flags.verify, "Run both models first, and name the rule at fault if they differ");
  add_compare_flags(command, flags.compare);
  for (const char* flag : {"--input", "--atol", "--rtol"}) command.get_option(flag)->needs(verify);
  command.add_flag("--dry-run", flags.dry_run, "Do everything but write the model");
  command.add_flag("--json", flags.json, "Print the summary as JSON");
  command.callback([&] { is_yes = run_rewrite(flags); });
}

void add_verify(CLI::App& app, VerifyFlags& flags, bool& is_yes) {
  CLI::App& command = *app.add_subcommand("verify", "Run two models, and say whether they agree");
  command.footer("Example: regraft verify model.onnx out.onnx --dim seq=128");
  command.add_option("ORIGINAL", flags.original, "A .onnx or .onnxtxt file")
      ->type_name("")
      ->required();
  command.add_option("OTHER", flags.other, "The model that is to stand in for it")
      ->type_name("")
      ->required();
  add_assignments(command, "--dim", "NAME=SIZE", "Run at this size of a named dimension",
                  flags.options.dims, parse_size);
  add_assignments(command, "--shape", "INPUT=SIZE,SIZE,...", "Run at this shape of an input",
                  flags.options.shapes, parse_shape);
  add_compare_flags(command, flags.options);
  add_value(command, "--fidelity", fmt::to_string(fmt::join(kFidelityNames, "|")),
            "Sets the tolerance; rounding if left out", flags.fidelity, parse_fidelity);
  command.add_flag("--json", flags.json, "Print the result as JSON");
  command.callback([&] { is_yes = run_verify(flags); });
}

void add_test(CLI::App& app, TestFlags& flags, bool& is_yes) {
  CLI::App& command =
      *app.add_subcommand("test", "Run the examples of rules, and hunt for counterexamples");
  command.footer("Example: regraft test mine.yaml --fuzz 500");
  command.add_option("FILES", flags.files, "Rule files or folders; the built-in rules if left out")
      ->type_name("");
  command.add_option("--only", flags.only, "Only the rules whose whole id matches")
      ->type_name("REGEX");
  add_value(command, "--fuzz", "N", "Also try each rule on this many made-up graphs", flags.fuzz,
            parse_size);
  add_value(command, "--seed", "N", "Make up other graphs", flags.seed, parse_size);
  command.add_flag("--json", flags.json, "Print the results as JSON");
  command.callback([&] { is_yes = run_test(flags); });
}

void add_audit(CLI::App& app, AuditFlags& flags, bool& is_yes) {
  CLI::App& command =
      *app.add_subcommand("audit", "Summarize an audit, or trace a node through it");
  command.footer("Example: regraft audit audit.json --node '/encoder/Add.*'");
  command.add_option("FILE", flags.file, "What 'rewrite --audit' wrote")->type_name("")->required();
  command
      .add_option("--rule", flags.query.rule, "Only the rules and passes whose whole id matches")
      ->type_name("REGEX");
  command
      .add_option("--node", flags.query.node, "Trace the nodes whose whole name or output matches")
      ->type_name("REGEX");
  command.add_flag("--json", flags.json, "Print the answer as JSON");
  command.callback([&] { is_yes = run_audit(flags); });
}

void add_search(CLI::App& app, SearchFlags& flags, bool& is_yes) {
  CLI::App& command = *app.add_subcommand("search", "Show where a pattern occurs in a model");
  command.footer("Example: regraft search model.onnx 'Add(MatMul(x, w), b)' --where 'const(w, b)'");
  command.add_option("MODEL", flags.model, "A .onnx or .onnxtxt file")->type_name("")->required();
  command.add_option("PATTERN", flags.query.pattern, "As in a rule's 'match'; ';' separates lines")
      ->type_name("")
      ->required();
  add_argument(command, "--where", "GUARD", "Keep the matches for which this is provably true",
               [&flags](const std::string& guard) {
                 flags.query.where.push_back(guard);
                 return true;
               });
  add_argument(command, "--use", "FILE", "A rule file whose definitions the pattern may name",
               [&flags](const std::string& path) {
                 flags.query.use.emplace_back(path);
                 return true;
               });
  add_interface_flags(command, flags.interface);
  command.add_flag("--all", flags.all, "If nothing matches, show every miss");
  command.add_flag("--json", flags.json, "Print the matches as JSON");
  command.callback([&] { is_yes = run_search(flags); });
}

void add_explain(CLI::App& app, ExplainFlags& flags) {
  CLI::App& command = *app.add_subcommand("explain", "Say why a rule did not fire");
  command.footer("Example: regraft explain model.onnx my-rule --rules mine.yaml --at conv3");
  command.add_option("MODEL", flags.model, "A .onnx or .onnxtxt file")->type_name("")->required();
  command.add_option("RULE", flags.question.rule, "The rule's id")->type_name("")->required();
  add_argument(command, "--at", "NODE", "Only this node, by its name or an output's",
               [&flags](const std::string& name) {
                 flags.question.at = name;
                 return true;
               });
  add_target_flags(command, flags.target);
  add_interface_flags(command, flags.options);
  command.add_flag("--all", flags.all, "Show every miss, and not only the nearest");
  command.add_flag("--json", flags.json, "Print the explanation as JSON");
  command.callback([&flags] { run_explain(flags); });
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
  AuditFlags audit;
  SearchFlags search;
  ExplainFlags explain;
  ListFlags list;
  VerifyFlags verify;
  TestFlags test;
  bool is_yes = true;
  add_rewrite(app, rewrite, is_yes);
  add_verify(app, verify, is_yes);
  add_test(app, test, is_yes);
  add_audit(app, audit, is_yes);
  add_search(app, search, is_yes);
  add_explain(app, explain);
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
  if (std::fflush(stdout) != 0) throw_system_error("standard output", "cannot write it");
  return is_yes ? kDone : kNo;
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
