#include "engine/audit/audit.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "engine/audit/file_names.h"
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

Json added_to_json(const ir::Node& node, const analysis::Dims& dims) {
  Json json = to_json(node, node.inputs);
  for (const ir::Attribute& each : node.attributes) {
    json["attributes"][each.name] = each.reference.empty()
                                        ? to_json(analysis::from_attribute(each), dims)
                                        : Json("@" + std::string(each.reference));
  }
  return json;
}

std::string file_of(const Author& author) {
  return author.source.substr(0, author.source.rfind(':'));
}

}  // namespace

Audit::Audit(const Target& target, bool is_detailed) : is_detailed_(is_detailed) {
  if (!is_detailed) return;
  const std::vector<std::string> names = audit_names(target.loaded);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const LoadedFile& file = target.loaded[i];
    if (file.source && !file.location.is_builtin) file_names_[file.source->name] = names[i];
  }
}

Json Audit::describe_attempt(const Author& author, const Edit& edit) const {
  Json bindings = Json::object();
  for (const auto& [name, value] : edit.changes().bindings)
    bindings[name] = to_json(value, edit.facts().dims());
  std::string source = author.source;
  const auto name = file_names_.find(file_of(author));
  if (name != file_names_.end() && author.kind != Author::Kind::BuiltinRule)
    source.replace(0, name->first.size(), name->second);
  return {{"rule", author.id},
          {"source", std::move(source)},
          {"stage", stage_},
          {"scope", ir::scope_name(edit.graph())},
          {"fidelity", to_string(author.fidelity)},
          {"bindings", std::move(bindings)}};
}

void Audit::record_input(const ir::Model& model) {
  if (!is_detailed_) return;
  model.for_each_node([&](const ir::Node& node) {
    kept_[node.id] = dump(to_json(node, node.inputs));
    inputs_[&node] = node.inputs;
  });
}

void Audit::stage_begins(const Stage& stage, Editor& /*editor*/) {
  stage_ = stage.name;
  if (!is_detailed_) return;
  for (const auto& rule : stage.rules) {
    if (rule->author.kind == Author::Kind::BuiltinRule)
      builtin_files_.insert(file_of(rule->author));
  }
}

void Audit::firing_begins(const Author& author, const Edit& edit) {
  if (is_detailed_) attempt_ = dump(describe_attempt(author, edit));
}

void Audit::fired(const Author& author, const Outcome& outcome, Editor& /*editor*/) {
  ++firing_count_;
  ++summary_[author.id].fired;
  if (!is_detailed_) return;
  Json entry{{"step", firing_count_}};
  entry.update(Json::parse(attempt_));
  const NameTable names = names_before(outcome);
  const analysis::Dims no_sizes;  // An attribute holds no symbol.
  Json removed = Json::array(), added = Json::array();
  for (const ir::Node* node : outcome.removed) {
    removed.push_back(to_json(*node, inputs_[node], names));
    kept_.erase(node->id);
  }
  for (const ir::Node* node : outcome.added) {
    added.push_back(added_to_json(*node, no_sizes));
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
  entry.update(describe_attempt(author, edit));
  entry["node"] = node ? to_json(*node, node->inputs) : Json();
  entry["reason"] = refusal.what();
  refusals_.push_back(dump(entry));
}

void Audit::warned(const Diagnostic& warning) {
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
}

void Audit::write_json(const Json& run, absl::FunctionRef<void(std::string_view)> write) const {
  const auto write_lines = [&](std::string_view open, const auto& lines, std::string_view close) {
    write(open);
    for (std::string_view comma; const std::string& line : lines)
      write(fmt::format("{}\n  {}", std::exchange(comma, ","), line));
    write(close);
  };
  std::vector<std::string> tallies;
  for (const auto& [id, tally] : summary_) {
    tallies.push_back(fmt::format("{}: {}", dump(id),
                                  dump({{"fired", tally.fired}, {"refused", tally.refused}})));
  }
  write(fmt::format("{{\"version\": {},\n", kFormatVersion));
  for (const auto& field : run.items()) {
    const Json& value = field.value();
    write(fmt::format(" {}: ", dump(field.key())));
    if (value.is_array()) {
      write_lines("[", std::views::transform(value.get_ref<const Json::array_t&>(), dump), "],\n");
    } else {
      write(dump(value) + ",\n");
    }
  }
  write_lines(" \"summary\": {", tallies, "},\n");
  write_lines(" \"firings\": [", firings_, "],\n");
  write_lines(" \"refusals\": [", refusals_, "],\n");
  write_lines(" \"kept\": [", std::views::values(kept_), "]}\n");
}

}  // namespace regraft::engine
