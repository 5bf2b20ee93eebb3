#include "regraft/diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/audit/audit_file.h"
#include "engine/audit/field.h"
#include "engine/inspect/structure.h"
#include "frontends/library/audit/recorded_options.h"
#include "frontends/library/jobs/json.h"
#include "frontends/library/jobs/table.h"
#include "frontends/library/state.h"
#include "graph/support/file_kind.h"
#include "regraft/info.h"

namespace regraft {
namespace {

using frontend::Json;
using report::Field;

/// What can be said of a model or a run as a whole, by what it is called.
using Properties = std::map<std::string, std::string>;

std::vector<std::string> differences_of(Properties first, Properties second) {
  for (const auto& [name, value] : first) second.try_emplace(name, "none");
  std::vector<std::string> lines;
  for (const auto& [name, value] : second) {
    const std::string& earlier = first.try_emplace(name, "none").first->second;
    if (earlier != value) lines.push_back(fmt::format("{}: {} -> {}", name, earlier, value));
  }
  return lines;
}

Properties properties_of(const Model& model) {
  const ModelInfo declared = info(model);
  Properties properties{{"IR version", std::to_string(declared.ir_version)}};
  for (const auto& [domain, version] : declared.opsets)
    properties["opset of " + domain] = std::to_string(version);
  const auto add = [&](std::string_view side, const std::vector<TensorInfo>& tensors) {
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      properties[fmt::format("{} {}", side, i)] =
          fmt::format("'{}' {}{}", tensors[i].name, tensors[i].type,
                      tensors[i].has_default ? " with a default" : "");
    }
  };
  add("input", declared.inputs);
  add("output", declared.outputs);
  for (const ir::Function& function : Access::state(model).model.functions()) {
    if (function.body) properties[fmt::format("function '{}'", function.full_name())] = "defined";
  }
  return properties;
}

std::string short_hash(const Field& file) {
  constexpr std::size_t kDigits = 16;
  return file.has("hash") ? file["hash"].text().substr(0, kDigits) : "unknown";
}

std::string plain_text(const Field& field) {
  return field.json().is_string() ? field.text() : field.json().dump();
}

void add_hashes(const Field& run, Properties& properties) {
  for (const std::string side : {"input", "output"}) {
    if (!run.has(side)) continue;
    std::string& hashes = properties[side] = short_hash(run[side]);
    for (const Field& file : run[side].list_at("data"))
      hashes += fmt::format(" with '{}' {}", file["path"].text(), short_hash(file));
  }
}

void add_options(const Field& run, Properties& properties) {
  for (const auto& [name, value] : run["parameters"].entries())
    properties[fmt::format("parameter '{}'", name)] = plain_text(value);
  for (const auto& [key, value] : run["options"].entries()) {
    if (key == "arrays") {
      for (const auto& [tensor, file] : value.entries())
        properties[fmt::format("array '{}'", tensor)] = short_hash(file);
    } else if (key != "target" && key != "parameters") {
      properties[fmt::format("option '{}'", key)] = plain_text(value);
    }
  }
}

/// Unless `is_full`, only those that every audit has.
Properties properties_of(const Field& run, bool is_full) {
  Properties properties{{"target", run["target"].text()}};
  for (const std::string list : kFileLists) {
    if (!is_full && list != "rule_files") continue;
    for (const Field& file : run.list_at(list))
      properties[fmt::format("file '{}'", file["path"].text())] = short_hash(file);
  }
  if (!is_full) return properties;
  for (const std::string key : {"regraft", "release"}) {
    if (run.has(key)) properties[key] = run[key].text();
  }
  if (run.has("verification")) properties["verdict"] = run["verification"]["verdict"].text();
  add_hashes(run, properties);
  add_options(run, properties);
  return properties;
}

struct RuleRecord {
  Audit::Tally tally;
  /// The nodes that it removed, and the ops that it added, whose names depend on other rules.
  std::multiset<std::string> changes;
};

std::map<std::string, RuleRecord> records_by_rule(const report::AuditFile& audit) {
  std::map<std::string, RuleRecord> records;
  for (const report::Firing& firing : audit.firings) {
    RuleRecord& record = records[firing.rule];
    ++record.tally.fired;
    for (const report::Node& node : firing.removed)
      record.changes.insert(fmt::format("-{} {} {}", node.op, node.name, node.outputs));
    for (const report::Node& node : firing.added) record.changes.insert("+" + node.op);
  }
  for (const report::Refusal& refusal : audit.refusals) ++records[refusal.rule].tally.refused;
  return records;
}

std::string nodes_text(char sign, const std::vector<Diff::Node>& nodes) {
  constexpr std::size_t kMostShown = 25;
  std::string text;
  for (const auto& [root, call] : nodes | std::views::take(kMostShown)) {
    text += frontend::line_of(fmt::format("{} {} = {}{}", sign, root.output, call,
                                          root.scope == "main" ? "" : ", in " + root.scope));
  }
  if (nodes.size() <= kMostShown) return text;
  return text +
         fmt::format("{} and {} more, which --json lists\n", sign, nodes.size() - kMostShown);
}

std::string ops_text(const Diff& diff) {
  std::map<std::string, Summary::Change> ops;
  for (const Diff::Node& node : diff.removed) ++ops[node.root.op].before;
  for (const Diff::Node& node : diff.added) ++ops[node.root.op].after;
  frontend::Table table{{"", "only in the first", "only in the second"}};
  for (const auto& [op, counts] : ops)
    table.push_back({op, std::to_string(counts.before), std::to_string(counts.after)});
  return frontend::to_text(table, "<>>");
}

std::string rules_text(const Diff& diff) {
  const auto change = [](std::size_t first, std::size_t second) {
    return first == second ? std::to_string(first) : fmt::format("{} -> {}", first, second);
  };
  frontend::Table table{{"rule or pass", "fired", "refused"}};
  for (const auto& [id, rule] : diff.rules) {
    const auto& [first, second] = rule;
    const bool counts_agree = first.fired == second.fired && first.refused == second.refused;
    table.push_back({id, change(first.fired, second.fired), change(first.refused, second.refused),
                     counts_agree ? "with other nodes" : ""});
  }
  return frontend::to_text(table, "<>><");
}

}  // namespace

Diff diff(const Model& first, const Model& second) {
  Diff diff = engine::diff_graphs(Access::state(first).model, Access::state(second).model);
  const auto declared = differences_of(properties_of(first), properties_of(second));
  diff.differences.insert(diff.differences.begin(), declared.begin(), declared.end());
  return diff;
}

Diff diff_audits(const Source& first, const Source& second) {
  const report::AuditFile a = report::read_audit(first), b = report::read_audit(second);
  const Json run_a = Json::parse(a.run), run_b = Json::parse(b.run);
  const bool are_full = run_a.contains("options") && run_b.contains("options");
  Diff diff{differences_of(properties_of(Field(run_a, first.path), are_full),
                           properties_of(Field(run_b, second.path), are_full))};
  std::map<std::string, RuleRecord> rules_a = records_by_rule(a), rules_b = records_by_rule(b);
  for (const auto& [id, record] : rules_a) rules_b.try_emplace(id);
  for (const auto& [id, theirs] : rules_b) {
    const RuleRecord& ours = rules_a[id];
    if (ours.tally.fired != theirs.tally.fired || ours.tally.refused != theirs.tally.refused ||
        ours.changes != theirs.changes)
      diff.rules[id] = {ours.tally, theirs.tally};
  }
  return diff;
}

bool is_audit(const std::filesystem::path& path) {
  constexpr std::uint64_t kStart = 4096;
  return starts_like(File::contents(File::open(path)).read(0, kStart),
                     R"((\xEF\xBB\xBF)?\s*\{\s*")");
}

std::string Diff::to_json() const { return frontend::to_text(frontend::to_json(*this)); }

std::string Diff::to_text() const {
  if (is_empty()) return "They do not differ.\n";
  std::vector<std::string> parts;
  if (!differences.empty()) parts.emplace_back();
  for (const std::string& line : differences) parts.back() += frontend::line_of(line);
  if (!removed.empty() || !added.empty()) {
    parts.push_back(nodes_text('-', removed) + nodes_text('+', added));
    parts.push_back(ops_text(*this));
  }
  if (!rules.empty()) parts.push_back(rules_text(*this));
  return fmt::to_string(fmt::join(parts, "\n"));
}

}  // namespace regraft
