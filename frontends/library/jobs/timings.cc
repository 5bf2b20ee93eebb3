#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontends/library/jobs/table.h"
#include "regraft/jobs.h"

namespace regraft {
namespace {

using frontend::Table;

void add_row(Table& table, std::string label, double seconds) {
  table.push_back({std::move(label), fmt::format("{:.1f}", seconds * 1000)});
}

/// Its rules and passes come slowest first, and those under a hundredth of it as one.
void add_stage(Table& table, const Audit::StageTime& stage) {
  add_row(table, "  stage " + stage.name, stage.seconds);
  std::vector<std::pair<double, std::string>> slowest;
  double named = 0, others = 0;
  for (const auto& [id, seconds] : stage.seconds_by_id) {
    const bool is_named = seconds >= stage.seconds / 100;
    if (is_named) slowest.emplace_back(seconds, id);
    (is_named ? named : others) += seconds;
  }
  std::ranges::sort(slowest, std::greater());
  for (const auto& [seconds, id] : slowest) add_row(table, "    " + id, seconds);
  if (const std::size_t count = stage.seconds_by_id.size() - slowest.size(); count > 0)
    add_row(table, fmt::format("    ({} more)", count), others);
  add_row(table, "    (inference and search)", stage.seconds - named - others);
}

}  // namespace

void Timings::end_step(std::string name) {
  const auto now = std::chrono::steady_clock::now();
  steps.emplace_back(std::move(name),
                     std::chrono::duration<double>(now - std::exchange(start, now)).count());
}

std::string Timings::to_text() const {
  Table table{{"step", "ms"}};
  for (const auto& [name, seconds] : steps) {
    add_row(table, name, seconds);
    if (name != "rewrite") continue;
    for (const Audit::StageTime& stage : stages) add_stage(table, stage);
  }
  std::map<std::string, std::size_t> totals;
  for (const Audit::StageTime& stage : stages) {
    for (const auto& [name, count] : stage.work) totals[name] += count;
  }
  Table work{{"work", "count"}};
  for (const auto& [name, count] : totals) work.push_back({name, std::to_string(count)});
  return frontend::to_text(table, "<>") +
         (totals.empty() ? "" : "\n" + frontend::to_text(work, "<>"));
}

}  // namespace regraft
