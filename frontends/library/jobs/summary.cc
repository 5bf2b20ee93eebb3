#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/library/jobs/json.h"
#include "frontends/library/jobs/table.h"
#include "frontends/library/jobs/verdict.h"
#include "regraft/jobs.h"

namespace regraft {
namespace {

using frontend::line_of;
using frontend::Table;

std::string heading_of(const Summary& summary) {
  const std::string data = summary.data_file.empty() ? "" : " and " + summary.data_file.string();
  return line_of(fmt::format("{} {}, target {}{}",
                             summary.model.empty() ? "the model" : summary.model.string(),
                             summary.dry_run          ? "(dry run: no model is written)"
                             : summary.output.empty() ? "-> memory"
                                                      : "-> " + summary.output.string() + data,
                             summary.target, summary.release.empty() ? "" : " " + summary.release));
}

std::string counts_of(const Summary& summary) {
  Table table{{"", "before", "after"}};
  const auto add = [&](std::string label, const Summary::Change& counts) {
    table.push_back(
        {std::move(label), std::to_string(counts.before), std::to_string(counts.after)});
  };
  add("bytes", summary.bytes);
  add("nodes", summary.nodes);
  for (const auto& [op, counts] : summary.changed_ops) add("  " + op, counts);
  for (const auto& [name, counts] : summary.coverage) add(name, counts);
  return frontend::to_text(table, "<>>");
}

std::string firings_of(const Summary& summary) {
  if (summary.rules.empty()) return "Nothing fired.\n";
  const bool has_refusals =
      std::ranges::any_of(summary.rules, [](const auto& rule) { return rule.second.refused > 0; });
  Table table{{"rule or pass", "fired", has_refusals ? "refused" : ""}};
  for (const auto& [id, tally] : summary.rules) {
    table.push_back(
        {id, std::to_string(tally.fired), tally.refused > 0 ? std::to_string(tally.refused) : ""});
  }
  const bool lacks_reasons = has_refusals && !summary.has_detailed_audit;
  return frontend::to_text(table, "<>>") +
         (lacks_reasons ? "\nAdd --audit FILE.json to see why firings were refused.\n" : "");
}

}  // namespace

std::string Summary::to_json() const { return frontend::to_text(frontend::to_json(*this)); }

std::string Summary::to_text() const {
  if (has_failed() && !write_anyway) return frontend::explain_failure(*this);
  std::string text = heading_of(*this) + "\n" + counts_of(*this) + "\n";
  for (const std::string& sentence : interface_changes) text += line_of(sentence);
  text += (interface_changes.empty() ? "" : "\n") + firings_of(*this);
  if (!never_fired.empty()) {
    text += "\n" + line_of(fmt::format("Never fired: {}.", fmt::join(never_fired, ", "))) +
            "To see why: 'regraft explain MODEL RULE', with the same flags.\n";
  }
  for (const std::string& sentence : notes) text += "\n" + line_of(sentence);
  if (comparison)
    text +=
        "\n" + (has_failed() ? frontend::explain_failure(*this) : frontend::to_text(*comparison));
  if (timings) text += "\n" + timings->to_text();
  return text;
}

}  // namespace regraft
