#include <fmt/format.h>

#include <algorithm>

#include "frontends/library/jobs/json.h"
#include "frontends/library/jobs/table.h"
#include "frontends/library/jobs/verdict.h"
#include "graph/support/text.h"
#include "regraft/jobs.h"

namespace regraft {

const Summary* FolderSummary::failure() const {
  const auto failed =
      std::ranges::find_if(models, [](const auto& model) { return model.second.has_failed(); });
  return failed == models.end() ? nullptr : &failed->second;
}

std::string FolderSummary::to_json() const { return frontend::to_text(frontend::to_json(*this)); }

std::string FolderSummary::to_text() const {
  using frontend::line_of;
  if (const Summary* failed = failure(); failed && !total.write_anyway)
    return line_of(failed->model.string() + ":") + failed->to_text();
  frontend::Table table{{"model", "nodes before", "after", "bytes before", "after"}};
  std::string details;
  for (const auto& [name, model] : models) {
    table.push_back({name, std::to_string(model.nodes.before), std::to_string(model.nodes.after),
                     std::to_string(model.bytes.before), std::to_string(model.bytes.after)});
    if (model.comparison || model.timings) details += "\n" + line_of(name + ":");
    if (model.comparison) {
      details += model.has_failed() ? frontend::explain_failure(model)
                                    : frontend::to_text(*model.comparison);
    }
    if (model.timings) details += model.timings->to_text();
  }
  return fmt::format("{}\n{}\n{} {}.\n{}", total.to_text(), frontend::to_text(table, "<>>>>"),
                     total.output.empty() ? "Would copy" : "Copied",
                     counted(copied.size(), "other file"), details);
}

}  // namespace regraft
