#include "frontends/library/jobs/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/library/jobs/table.h"
#include "frontends/library/jobs/verdict.h"

namespace regraft::frontend {
namespace {

std::string heading_of(const Summary& summary) {
  const std::string data = summary.data_file.empty() ? "" : " and " + summary.data_file.string();
  return line_of(fmt::format("{} {}, target {}",
                             summary.model.empty() ? "the model" : summary.model.string(),
                             summary.dry_run          ? "(dry run: no model is written)"
                             : summary.output.empty() ? "-> memory"
                                                      : "-> " + summary.output.string() + data,
                             summary.target));
}

std::string counts_of(const Summary& summary) {
  Table table{{"", "before", "after"}};
  const auto add = [&](std::string label, const Summary::Counts& counts) {
    table.push_back({std::move(label), std::to_string(counts[0]), std::to_string(counts[1])});
  };
  add("bytes", summary.bytes);
  add("nodes", summary.nodes);
  for (const auto& [op, counts] : summary.changed_ops) add("  " + op, counts);
  for (const auto& [name, counts] : summary.coverage) add(name, counts);
  return to_text(table, "<>>");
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
  return to_text(table, "<>>") +
         (lacks_reasons ? "\nAdd --audit FILE.json to see why firings were refused.\n" : "");
}

}  // namespace

Json to_json(const Summary& summary) {
  const auto change = [](const Summary::Counts& counts) {
    return Json{{"before", counts[0]}, {"after", counts[1]}};
  };
  Json json{{"model", text_or_null(summary.model)},
            {"output", text_or_null(summary.output)},
            {"data_file", text_or_null(summary.data_file)},
            {"target", summary.target},
            {"nodes", change(summary.nodes)},
            {"bytes", change(summary.bytes)},
            {"ops", Json::object()},
            {"summary", Json::object()},
            {"interface_changes", summary.interface_changes}};
  for (const auto& [op, counts] : summary.changed_ops) json["ops"][op] = change(counts);
  for (const auto& [name, counts] : summary.coverage) json[name] = change(counts);
  for (const auto& [id, tally] : summary.rules)
    json["summary"][id] = {{"fired", tally.fired}, {"refused", tally.refused}};
  if (summary.comparison) json["verification"] = to_json(*summary.comparison);
  if (summary.timings) json["timings"] = to_json(*summary.timings);
  return json;
}

std::string to_text(const Summary& summary) {
  std::string text = heading_of(summary) + "\n" + counts_of(summary) + "\n";
  for (const std::string& sentence : summary.interface_changes) text += line_of(sentence);
  text += (summary.interface_changes.empty() ? "" : "\n") + firings_of(summary);
  if (summary.comparison) text += "\n" + to_text(*summary.comparison);
  if (summary.timings) text += "\n" + to_text(*summary.timings);
  return text;
}

}  // namespace regraft::frontend
