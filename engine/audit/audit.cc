#include "engine/audit/audit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "engine/load/target.h"
#include "graph/values/convert.h"

namespace regraft::engine {
namespace {

using Json = nlohmann::ordered_json;

/// Names in models need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Json to_json(const matcher::Datum& datum, const analysis::Dims& dims) {
  if (datum.is_none()) return nullptr;
  if (const auto* boolean = datum.get<bool>()) return *boolean;
  if (const auto* integer = datum.get<std::int64_t>()) return *integer;
  if (datum.get<matcher::Real>() && std::isfinite(*datum.number()))
    return Json::parse(to_string(datum, dims));
  if (const auto* rest = datum.get<matcher::Rest>()) {
    Json attributes = Json::object();
    for (const ir::Attribute& attribute : rest->node->attributes) {
      if (std::ranges::count(rest->names, attribute.name) > 0)
        attributes[attribute.name] = to_json(analysis::from_attribute(attribute), dims);
    }
    return attributes;
  }
  if (!datum.list()) return to_string(datum, dims);
  Json items = Json::array();
  for (const matcher::Datum& item : *datum.list()) items.push_back(to_json(item, dims));
  return items;
}

/// For the values that go by another name than they have now.
using NameTable = absl::flat_hash_map<const ir::Value*, std::string_view>;

Json to_json(const ir::Values& values, const NameTable& names) {
  Json list = Json::array();
  for (const ir::Value* value : values) {
    const auto other = names.find(value);
    list.push_back(other != names.end() ? other->second : value ? value->name : std::string_view());
  }
  return list;
}

Json to_json(const ir::Node& node, const ir::Values& inputs, const NameTable& names = {}) {
  return {{"id", node.id},
          {"op", node.op->full_name()},
          {"name", node.name},
          {"inputs", to_json(inputs, names)},
          {"outputs", to_json(node.outputs, names)}};
}

NameTable names_before(const Outcome& outcome) {
  NameTable names;
  for (const Outcome::Replaced& each : outcome.replaced) {
    names.emplace(each.old, each.old_name);
    if (!each.replacement_name.empty()) names.emplace(each.replacement, each.replacement_name);
  }
  return names;
}

Json replacements(const Outcome& outcome) {
  Json list = Json::array();
  for (const Outcome::Replaced& each : outcome.replaced) {
    if (!each.replacement->graph) continue;  // Nothing read the old value, so both are gone.
    const bool is_new = each.replacement_name.empty();
    list.push_back(
        {{"old", each.old_name}, {"new", is_new ? each.replacement->name : each.replacement_name}});
  }
  return list;
}

std::string sha256(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

/// The fields that firings and refusals share. The graph must still be as the author saw it.
Json attempt_to_json(const Author& author, const Edit& edit, const std::string& stage) {
  Json bindings = Json::object();
  for (const auto& [name, value] : edit.changes().bindings)
    bindings[name] = to_json(value, edit.facts().dims());
  return {{"rule", author.id},
          {"source", author.source},
          {"stage", stage},
          {"scope", ir::scope_name(edit.graph())},
          {"fidelity", to_string(author.fidelity)},
          {"bindings", std::move(bindings)}};
}

}  // namespace

void Audit::record_input(const ir::Model& model) {
  if (!is_detailed_) return;
  model.for_each_node([&](const ir::Node& node) {
    kept_[node.id] = dump(to_json(node, node.inputs));
    inputs_[&node] = node.inputs;
  });
}

void Audit::stage_begins(const Stage& stage, Editor& /*editor*/) { stage_ = stage.name; }

void Audit::firing_begins(const Author& author, const Edit& edit) {
  if (is_detailed_) attempt_ = dump(attempt_to_json(author, edit, stage_));
}

void Audit::fired(const Author& author, const Outcome& outcome, Editor& /*editor*/) {
  ++firing_count_;
  ++summary_[author.id].fired;
  if (!is_detailed_) return;
  Json entry{{"step", firing_count_}};
  entry.update(Json::parse(attempt_));
  const NameTable names = names_before(outcome);
  Json removed = Json::array(), added = Json::array();
  for (const ir::Node* node : outcome.removed) {
    removed.push_back(to_json(*node, inputs_[node], names));
    kept_.erase(node->id);
  }
  for (const ir::Node* node : outcome.added) {
    added.push_back(to_json(*node, node->inputs));
    inputs_[node] = node->inputs;
  }
  for (const auto [node, input] : outcome.rewired) {
    if (node->op && node->graph) inputs_[node][input] = node->inputs[input];
  }
  entry["removed"] = std::move(removed);
  entry["added"] = std::move(added);
  const auto add_unless_empty = [&](const char* key, Json list) {
    if (!list.empty()) entry[key] = std::move(list);
  };
  add_unless_empty("replaced", replacements(outcome));
  add_unless_empty("removed_initializers", outcome.removed_initializers);
  add_unless_empty("added_initializers", outcome.added_initializers);
  add_unless_empty("removed_functions", outcome.removed_functions);
  firings_.push_back(dump(entry));
}

void Audit::refused(const Author& author, const Edit& edit, const ir::Node* node,
                    const Refusal& refusal) {
  if (!refused_.emplace(author.id, node, refusal.what()).second) return;
  ++summary_[author.id].refused;
  if (!is_detailed_) return;
  Json entry{{"after_step", firing_count_}};
  entry.update(attempt_to_json(author, edit, stage_));
  entry["node"] = node ? to_json(*node, node->inputs) : Json();
  entry["reason"] = refusal.what();
  refusals_.push_back(dump(entry));
}

void Audit::warned(const Diagnostic& warning) {
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
}

void Audit::write_json(absl::FunctionRef<void(std::string_view)> write) const {
  const auto write_lines = [&](std::string_view open, const auto& lines, std::string_view close) {
    write(open);
    for (std::string_view comma; const std::string& line : lines)
      write(fmt::format("{}\n  {}", std::exchange(comma, ","), line));
    write(close);
  };
  std::vector<std::string> files;
  for (const auto& file : rule_files_)
    files.push_back(dump({{"path", file->name}, {"hash", sha256(file->text)}}));
  std::vector<std::string> tallies;
  for (const auto& [id, tally] : summary_) {
    tallies.push_back(fmt::format("{}: {}", dump(id),
                                  dump({{"fired", tally.fired}, {"refused", tally.refused}})));
  }
  write(fmt::format("{{\"version\": {}, \"target\": {},\n", kFormatVersion, dump(target_)));
  write_lines(" \"rule_files\": [", files, "],\n");
  write_lines(" \"summary\": {", tallies, "},\n");
  write_lines(" \"firings\": [", firings_, "],\n");
  write_lines(" \"refusals\": [", refusals_, "],\n");
  write_lines(" \"kept\": [", std::views::values(kept_), "]}\n");
}

}  // namespace regraft::engine
