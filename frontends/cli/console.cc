#include "frontends/cli/console.h"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "graph/platform/standard_streams.h"
#include "graph/platform/system.h"
#include "graph/support/text.h"

namespace regraft::cli {
namespace {

std::string coloured(const Diagnostic& diagnostic) {
  const bool is_error = diagnostic.severity == Severity::Error;
  const std::string_view label = is_error ? "error:" : "warning:";
  std::string text = to_string(diagnostic);
  return text.replace(text.find(label, printable(diagnostic.file).size()), label.size(),
                      fmt::format("\x1B[1;{}m{}\x1B[0m", is_error ? 31 : 35, label));
}

}  // namespace

Source input_source(const std::filesystem::path& argument) {
  return is_stream(argument) ? Source::in_memory("standard input", read_standard_input())
                             : Source(argument);
}

void print_line(std::string_view line) { fmt::print("{}", frontend::line_of(line)); }

void print_table(const Table& rows, std::string_view alignment) {
  fmt::print("{}", frontend::to_text(rows, alignment));
}

void print_diagnostics(const std::vector<Diagnostic>& diagnostics) {
  const bool has_colour = terminal_width() &&
                          environment_variable("NO_COLOR").value_or("").empty() &&
                          environment_variable("TERM") != "dumb";
  for (const Diagnostic& diagnostic : diagnostics) {
    const std::string text = has_colour ? coloured(diagnostic) : to_string(diagnostic);
    static_cast<void>(std::fprintf(stderr, "%s\n", text.c_str()));
  }
}

void Console::answer(absl::FunctionRef<Json()> as_json,
                     absl::FunctionRef<void()> print_text) const {
  if (json) fmt::print("{}\n", frontend::to_text(as_json()));
  if (shows_text()) print_text();
}

void Console::tell_failure(std::string_view text) const {
  if (quiet && !json) fmt::print(stderr, "{}", text);
}

void Console::warn(const std::vector<Diagnostic>& warnings) {
  if (!quiet) print_diagnostics(warnings);
}

void Console::take(Step step, const std::function<void()>& work) {
  constexpr std::array kDoing{"rewriting", "verifying", "checking", "writing",
                              "testing",   "hashing",   "adapting"};
  with_progress(kDoing[static_cast<std::size_t>(step)], work);
}

RewriteOptions Console::following(RewriteOptions options) {
  options.on_progress = [this](std::string_view stage, std::size_t firings) {
    progress_.detail(fmt::format(": stage {}, {}", stage, counted(firings, "firing")));
  };
  return options;
}

CompareOptions Console::following(CompareOptions options) {
  options.on_progress = [this](std::string_view doing) {
    progress_.detail(fmt::format(": {}", doing));
  };
  return options;
}

void Console::print_now(std::string_view text) {
  progress_.interrupt([&] {
    fmt::print("{}", text);
    static_cast<void>(std::fflush(stdout));
  });
}

void Console::tell(std::string_view sentence) {
  if (!quiet) progress_.interrupt([&] { fmt::print(stderr, "{}", frontend::line_of(sentence)); });
}

Model Console::load_model(const std::filesystem::path& path) {
  return with_progress("reading " + path.string(), [&] {
    const Source source = input_source(path);
    if (!source.contents) return Model::load(path);
    try {
      return Model::from_bytes(*source.contents);
    } catch (const ModelError& error) {
      throw ModelError(source.path, error.diagnostics().front().message);
    }
  });
}

Target Console::load_target(std::string_view name, TargetOptions options) {
  for (Source& rules : options.rules) rules = input_source(rules.path);
  Target target = Target::load(name, options);
  warn(target.warnings());
  return target;
}

}  // namespace regraft::cli
