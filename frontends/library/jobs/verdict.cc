#include "frontends/library/jobs/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "frontends/library/jobs/table.h"
#include "graph/support/text.h"

namespace regraft::frontend {
namespace {

std::string errors_of(const Comparison& comparison) {
  std::string text;
  for (const std::string& note : comparison.notes) text += line_of("Note: " + note);
  if (comparison.outputs.empty()) return text;
  Table table{{"output", "largest error", "allowed", "SNR (dB)"}};
  for (const Comparison::Output& output : comparison.outputs) {
    table.push_back({output.name, fmt::format("{:.2g}", output.largest_error),
                     fmt::format("{:.2g}", output.allowed), fmt::format("{:.0f}", output.snr),
                     output.agrees ? "" : "differs"});
  }
  return text + to_text(table, "<>>><") + "\n";
}

std::string sizes_of(const Comparison& comparison) {
  constexpr std::size_t kMostShown = 6;
  std::vector<std::string> sizes;
  for (const std::string& run : comparison.runs) {
    if (!run.empty() && std::ranges::count(sizes, run) == 0) sizes.push_back(run);
  }
  std::string text;
  for (const std::string& run : sizes | std::views::take(kMostShown)) text += line_of("  " + run);
  if (sizes.size() > kMostShown) text += fmt::format("  and {} more\n", sizes.size() - kMostShown);
  return text;
}

std::string culprit_of(const Comparison::Culprit& culprit, const std::filesystem::path& example) {
  std::string text =
      line_of(fmt::format("The first firing that breaks it is step {}, of '{}' ({}), at",
                          culprit.step, culprit.rule, culprit.source));
  for (const std::string& node : culprit.nodes) text += line_of("  " + node);
  if (example.empty()) return text;
  return text + line_of(fmt::format(
                    culprit.example_fails
                        ? fmt::runtime("The rule is wrong on {} too; paste that into its examples.")
                        : fmt::runtime("That part of the graph is in {}."),
                    example.string()));
}

/// What follows the verdict, which has the reason for a failure.
std::string details_of(const Comparison::Runtime& runtime) {
  using enum Comparison::Runtime::Outcome;
  if (runtime.outcome == Accepts) {
    return line_of(fmt::format("The model was only accepted by {}: no outputs were compared there.",
                               runtime.name));
  }
  if (runtime.outcome == Agrees) {
    double error = 0;
    for (const Comparison::Output& each : runtime.outputs)
      error = std::max(error, each.largest_error);
    return line_of(fmt::format("The outputs of {} agree in {}, with a largest error of {:.2g}.",
                               runtime.name, counted(runtime.runs.size(), "run"), error));
  }
  std::string text;
  for (const auto& line : std::views::split(runtime.log, '\n'))
    text += line_of("  " + std::string(line.begin(), line.end()));
  if (!runtime.fails_on_original) return text;
  text += "It fails on the original too, so no rule is to blame.\n";
  if (runtime.runs.empty() || runtime.runs[0].empty()) return text;
  return text + line_of(fmt::format("It gets the new model right with {}.", runtime.runs[0]));
}

std::string conclusion_of(const Comparison& comparison) {
  if (comparison.verdict == Comparison::Verdict::Differ)
    return line_of(fmt::format("The models differ: {}.", comparison.reason));
  if (comparison.verdict == Comparison::Verdict::NotVerified) {
    std::string text = line_of(fmt::format("Not verified: {}.", comparison.reason));
    const bool is_of_runtime = comparison.runtime && comparison.runtime->fails_on_original;
    if (!is_of_runtime && comparison.reason.find("input") != std::string::npos)
      text += "Give inputs that suit the model with --input, or sizes with --test-dim.\n";
    return text;
  }
  const std::string sizes = sizes_of(comparison);
  std::string text =
      fmt::format("Verified: the models agree in {}{}\n{}", counted(comparison.runs.size(), "run"),
                  sizes.empty() ? "." : ", with", sizes);
  if (comparison.exercised && comparison.firings > 0U)
    text += fmt::format("The runs exercised {} of {}.\n", *comparison.exercised,
                        counted(*comparison.firings, "firing"));
  return text;
}

}  // namespace

std::string verdict_of(const Comparison& comparison) {
  return conclusion_of(comparison) + (comparison.runtime ? details_of(*comparison.runtime) : "");
}

std::string to_text(const Comparison& comparison) {
  return errors_of(comparison) + verdict_of(comparison);
}

std::string explain_failure(const Summary& summary, const std::filesystem::path& example) {
  const Comparison& comparison = *summary.comparison;
  const std::optional<Comparison::Culprit>& culprit = comparison.culprit;
  std::string text = verdict_of(comparison) + "\n" + errors_of(comparison);
  if (culprit) text += culprit_of(*culprit, example) + "\n";
  text += !summary.write_anyway ? "No model is written; --write-anyway would write it."
          : summary.output.empty()
              ? "The model is kept all the same."
              : printable(fmt::format("The model is written to {} all the same.",
                                      summary.output.string()));
  if (!culprit || culprit->remedy.empty()) return text + "\n";
  return text +
         fmt::format(" To go on without {}, add\n",
                     culprit->remedy.starts_with("--disable") ? "the rule" : "that") +
         line_of("  " + culprit->remedy);
}

}  // namespace regraft::frontend
