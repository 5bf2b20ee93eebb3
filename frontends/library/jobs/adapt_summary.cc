// What `adapt` has found, in words.

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "frontends/library/jobs/json.h"
#include "frontends/library/jobs/table.h"
#include "graph/support/text.h"
#include "regraft/adapt.h"

namespace regraft {
namespace {

using frontend::line_of;
using Outcome = Adapted::Outcome;

std::string indented(std::string_view lines) {
  std::string text;
  for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty()))
    text += "    " + line_of(line);
  return text;
}

std::string describe_obstacle(const Adapted::Obstacle& obstacle, Outcome outcome) {
  constexpr std::size_t kMostNodes = 3;
  const std::size_t count = obstacle.nodes.size();
  std::string text = line_of(fmt::format(
      "{}: {}", outcome == Outcome::RefusesRelu ? "Refused" : "Not fixed", obstacle.what));
  if (count > 0) {
    text += line_of(fmt::format(
        "  at {}{}", fmt::join(std::span(obstacle.nodes).first(std::min(count, kMostNodes)), ", "),
        count > kMostNodes ? fmt::format(" and {} more", count - kMostNodes) : ""));
  }
  if (!obstacle.model_file.empty())
    text += line_of("  The smallest model that fails: " + obstacle.model_file.string());
  text += line_of("  The converter's answer: " + obstacle.reason) + indented(obstacle.log);
  if (obstacle.rule.empty()) return text;
  const std::string file = obstacle.rule_file.empty() ? "" : ", in " + obstacle.rule_file.string();
  return text + line_of(fmt::format("  A rule to finish and to give with --rules{}:", file)) +
         indented(obstacle.rule);
}

std::string conclusion_of(const Adapted& adapted) {
  const std::string calls = counted(adapted.calls, "call") +
                            (adapted.recalled > 0 ? fmt::format(" and {} from an earlier run",
                                                                counted(adapted.recalled, "answer"))
                                                  : "");
  switch (adapted.outcome) {
    case Outcome::Taken:
      return fmt::format("After {}, {} takes the model.", calls, adapted.converter);
    case Outcome::NotVerified:
      return fmt::format("After {}, {} takes a model that is not verified.", calls,
                         adapted.converter);
    case Outcome::NotFixed:
      return fmt::format("After {}, {} still fails. No model is written.", calls,
                         adapted.converter);
    case Outcome::RefusesRelu:
      return fmt::format(
          "After {}, {} fails even on a single Relu. Check that it works, called as "
          "COMMAND MODEL.onnx FOLDER from that folder.",
          calls, adapted.converter);
    case Outcome::OutOfCalls: break;
  }
  return fmt::format(
      "After {}, the budget of --max-calls is spent. No model is written.{}", calls,
      adapted.answers_file.empty()
          ? ""
          : fmt::format(" The answers are in {}, so the same command goes on from here.",
                        adapted.answers_file.string()));
}

}  // namespace

std::string Adapted::to_json() const {
  frontend::Json json = frontend::to_json(*this);
  json["rewrite"] = rewritten ? frontend::to_json(rewritten->summary) : frontend::Json();
  return frontend::to_text(json);
}

std::string Adapted::to_text() const {
  std::string text = rewritten ? rewritten->summary.to_text() + "\n" : "";
  if (!limits.empty()) text += "Limits:\n";
  for (const auto& [what, evidence] : limits)
    text += "  " + line_of(what) + "    " + line_of(evidence);
  if (!fixes.empty()) text += "Fixes:\n";
  for (const std::string& fix : fixes) text += "  " + line_of(fix);
  if (!limits.empty() || !fixes.empty()) text += "\n";
  for (const Obstacle& obstacle : obstacles) text += describe_obstacle(obstacle, outcome) + "\n";
  for (const auto& [why, flags] : advice) {
    std::string words;
    for (const std::string& word : flags) words += " " + frontend::shell_word(word);
    text += flags.empty() ? line_of(why) + "\n" : line_of(why + ":") + line_of(" " + words) + "\n";
  }
  text += line_of(conclusion_of(*this));
  if (!target_file.empty())
    text += line_of(fmt::format("What was learnt is in {}.", target_file.string()));
  return text;
}

}  // namespace regraft
