#include "frontends/cli/flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <ranges>

#include "graph/support/fidelity.h"
#include "graph/support/number.h"
#include "graph/support/text.h"
#include "regraft/error.h"

namespace regraft::cli {
namespace {

template <typename Value>
CLI::Option* add_single(CLI::App& command, const Flag& flag, Value& value) {
  return command.add_option(flag.name, value, flag.help)
      ->type_name(flag.form)
      ->required(!flag.name.starts_with('-'));
}

}  // namespace

void Flags::toggle(const std::string& name, const std::string& help, bool& value) {
  command_.add_flag(name, value, help);
}

void Flags::toggle(const std::string& name, const std::string& help, std::function<void()> set) {
  command_.add_flag_callback(name, std::move(set), help);
}

void Flags::text(const Flag& flag, std::string& value) {
  add_single(command_, flag, value)->capture_default_str();
}

void Flags::path(const Flag& flag, std::filesystem::path& value) {
  add_single(command_, flag, value)->check([flag](const std::string& argument) {
    return argument.empty() ? "give a file's name" : "";
  });
}

void Flags::optional_path(const Flag& flag, std::filesystem::path& value) {
  path(flag, value);
  command_.get_option(flag.name)->required(false);
}

void Flags::choice(const Flag& flag, const std::vector<std::string>& choices, std::string& value) {
  add_single(command_, flag, value)->check([choices](const std::string& argument) {
    if (std::ranges::count(choices, argument) > 0) return std::string();
    return fmt::format("'{}' is not one of {}{}", argument, fmt::join(choices, ", "),
                       did_you_mean(argument, choices));
  });
}

void Flags::paths(const Flag& flag, std::vector<std::filesystem::path>& values) {
  add_single(command_, flag, values)->required(false);
}

void Flags::each(const Flag& flag, Take take) {
  const auto checked = [flag, take = std::move(take)](const std::string& argument) {
    if (argument.empty() || !take(argument)) {
      throw CLI::ValidationError(fmt::format("{} takes {}, not '{}'", flag.name,
                                             flag.form == "N" ? "a whole number" : flag.form,
                                             argument));
    }
  };
  command_.add_option_function<std::string>(flag.name, checked, flag.help)
      ->type_name(flag.form)
      ->trigger_on_parse();
}

void Flags::needs(const std::string& name, const std::string& other) {
  command_.get_option(name)->needs(command_.get_option(other));
}

void Flags::excludes(const std::string& name, const std::string& other) {
  command_.get_option(name)->excludes(command_.get_option(other));
}

void Flags::refuse_two_values(std::string_view flag, std::string_view name) {
  throw CLI::ValidationError(fmt::format("{} gives '{}' two values", flag, name));
}

std::optional<std::string> parse_text(const std::string& text) { return text; }

std::optional<double> parse_amount(std::string_view text) {
  const auto value = parse_number<double>(text);
  return value >= 0.0 ? value : std::nullopt;
}

std::optional<std::int64_t> parse_size(std::string_view text) {
  const auto size = parse_number<std::int64_t>(text);
  return size >= 0 ? size : std::nullopt;
}

std::optional<std::vector<std::int64_t>> parse_shape(const std::string& text) {
  std::vector<std::int64_t> sizes;
  for (const auto& word : std::views::split(text, ',')) {
    const std::string written(word.begin(), word.end());
    const std::optional<std::int64_t> size = written == "-1" ? -1 : parse_size(written);
    if (!size) return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

void require_output(const std::filesystem::path& output, bool dry_run) {
  if (output.empty() && !dry_run)
    throw Error("", "give the output with -o FILE, or pass --dry-run");
}

void add_model(Flags& flags, std::filesystem::path& model) {
  flags.path({"MODEL", "", "A .onnx or .onnxtxt file, or - for standard input"}, model);
}

void add_fidelity_flag(Flags& flags, const std::string& help, std::optional<Fidelity>& fidelity) {
  flags.value({"--fidelity", fmt::to_string(fmt::join(kFidelityNames, "|")), help}, fidelity,
              parse_fidelity);
}

void add_compare_flags(Flags& flags, CompareOptions& options, bool pins) {
  flags.each(
      {"--input", "NAME=FILE.npy|FILE.npz|FOLDER",
       "Feed this to an input, or run on these samples"},
      [&options](const std::string& argument) {
        std::error_code absent;
        if (argument.find('=') != std::string::npos && !std::filesystem::exists(argument, absent))
          return Flags::assign("--input", options.feeds, parse_text)(argument);
        return !options.samples.emplace_back(argument).path.empty();
      });
  const auto names = [&](const char* name) {
    return fmt::format("--test-{0}{1}", name, pins ? "" : fmt::format(",--{}", name));
  };
  flags.assignments({names("dim"), "NAME=SIZE", "Run at this size of a named dimension"},
                    options.dims, parse_size);
  flags.assignments({names("shape"), "INPUT=SIZE,SIZE,...", "Run at this shape of an input"},
                    options.shapes, parse_shape);
  flags.value({"--atol", "NUMBER", "Allow this much error"}, options.atol, parse_amount);
  flags.value({"--rtol", "NUMBER", "Allow this much error for each unit of a value"}, options.rtol,
              parse_amount);
  flags.value({"--time-limit", "SECONDS", "Allow this much processor time for one run of a model"},
              options.time_limit, parse_amount);
  flags.value({"--time-budget", "SECONDS", "Verify in this much time, or not at all"},
              options.time_budget, parse_amount);
  flags.value({"--memory-budget", "MIB", "Verify in this much memory, or not at all"},
              options.memory_budget, parse_amount);
  add_runtime_flags(flags, options.runtime);
}

void add_runtime_flags(Flags& flags, RuntimeOptions& options) {
  const std::vector<std::string> names = runtime_names();
  flags.choice({"--runtime", "NAME",
                fmt::format("Also run the result in this runtime of {}: {}",
                            RuntimeOptions().python, fmt::join(names, ", "))},
               names, options.name);
  flags.last({"--runner", "COMMAND", "Also run the result with COMMAND MODEL.onnx FOLDER"},
             options.runner);
  flags.list({"--custom-ops", "LIBRARY", "Give ONNX Runtime this library of custom ops"},
             options.custom_ops);
}

}  // namespace regraft::cli
