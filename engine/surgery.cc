#include "engine/surgery.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "support/text.h"

namespace regraft::engine {

using ir::Declaration;
using ir::Node;
using ir::Value;

void Objections::add(std::string message) {
  errors_.push_back({.message = std::move(message), .file = model_.source});
}

void Objections::raise() {
  if (!errors_.empty()) throw Error(std::move(errors_));
}

std::string suggest(std::string_view word, std::string_view kind,
                    std::span<const std::string> candidates) {
  constexpr std::size_t kMostListed = 40;
  std::string advice = did_you_mean(word, candidates);
  if (!advice.empty() || candidates.empty() || candidates.size() > kMostListed) return advice;
  return fmt::format("; the {} are {}", kind, fmt::join(candidates, ", "));
}

NamedTensors::NamedTensors(const ir::Model& model) : model_(model) {
  model.for_each_graph([&](const ir::Graph& graph) {
    const auto add = [&](const Value* value) {
      if (value && value->graph && !graph.function) values_.emplace(value->name, value);
    };
    for (const Declaration& input : graph.inputs) add(input.value);
    std::ranges::for_each(graph.initializers, add);
    for (const Node& node : graph) std::ranges::for_each(node.outputs, add);
  });
}

const Value* NamedTensors::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : found->second;
}

std::string NamedTensors::advice(std::string_view name) const {
  // Viewers show the names of nodes more readily than those of tensors.
  for (const Node& node : model_.main_graph()) {
    if (node.name == name && node.output(0))
      return fmt::format("; the node of that name makes '{}'", node.output(0)->name);
  }
  const auto names = std::views::keys(values_);
  return did_you_mean(name, std::vector(names.begin(), names.end()));
}

ir::Values NamedTensors::find_all(std::span<const std::string> names,
                                  Objections& objections) const {
  ir::Values values;
  for (const std::string& name : names) {
    const Value* value = find(name);
    if (!value) {
      const std::string hint = advice(name);
      objections.add(
          fmt::format("there is no tensor '{}'{}", name,
                      hint.empty() ? "; 'regraft info --tensors REGEX' lists them" : hint));
    } else if (std::ranges::count(values, value) > 0) {
      objections.add(fmt::format("'{}' is listed twice", name));
    } else {
      values.push_back(value);
    }
  }
  return values;
}

std::vector<Declaration> listed_inputs_of(const ir::Model& model) {
  std::vector<Declaration> inputs = model.main_graph().inputs;
  std::erase_if(inputs, [](const Declaration& input) { return !input.value->graph; });
  return inputs;
}

std::vector<Declaration> inputs_of(const ir::Model& model) {
  std::vector<Declaration> inputs = listed_inputs_of(model);
  std::erase_if(inputs, [&](const Declaration& input) { return model.is_fixed(*input.value); });
  return inputs;
}

std::vector<Declaration> outputs_of(const ir::Model& model) {
  const ir::Graph& graph = model.main_graph();
  std::vector<Declaration> outputs;
  for (std::size_t i = 0; i < graph.output_declarations.size(); ++i)
    outputs.push_back({graph.results->inputs[i], graph.output_declarations[i]});
  return outputs;
}

const Declaration* find_named(std::span<const Declaration> list, std::string_view name) {
  const auto found =
      std::ranges::find_if(list, [&](const Declaration& each) { return each.value->name == name; });
  return found == list.end() ? nullptr : &*found;
}

std::vector<std::string> names_of(std::span<const Declaration> list) {
  std::vector<std::string> names;
  for (const Declaration& each : list) names.push_back(each.value->name);
  return names;
}

bool Region::starts_from(const Value& value) const {
  return std::ranges::count(std::views::keys(sources), &value) > 0;
}

Region find_region(const ir::Graph& graph, const ir::Values& starts, const ir::Values& ends) {
  const absl::flat_hash_set<const Value*> stops(starts.begin(), starts.end());
  absl::flat_hash_set<const Value*> seen;
  Region region;
  std::vector<const Node*> pending;
  const auto reach = [&](const Value& value, const Node* reader) {
    if (!seen.insert(&value).second) return;
    if (stops.contains(&value) || !value.producer || value.graph != &graph) {
      region.sources.emplace_back(&value, reader);
    } else if (region.nodes.insert(value.producer).second) {
      pending.push_back(value.producer);
    }
  };
  for (const Value* end : ends) reach(*end, nullptr);
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    ir::for_each_dependency(*node, [&](const Value& value) { reach(value, node); });
  }
  return region;
}

void apply_checked(Editor& editor, const Author& author, const ir::Graph& graph,
                   Editor::Build build) {
  if (!editor.apply(author, graph, build))
    throw std::logic_error(author.id + " was refused: " + editor.audit().trail().refusal);
}

void prune_as(Editor& editor, const Author& author) {
  prune_pass().configure(Yaml())(editor, author);
}

void note_declaration(Editor& editor, std::string_view role, const Declaration& declaration) {
  analysis::Facts& facts = editor.facts();
  editor.audit().note_interface_change(
      fmt::format("{} '{}' is now {}.", role, declaration.value->name,
                  facts.to_string(facts.declared(declaration.body))));
}

const Node& add_cast(Edit& edit, const Value& value, ir::DType to) {
  const std::vector<std::int64_t> number{static_cast<std::int64_t>(to)};
  return edit.add_node(edit.op("", "Cast"), {&value},
                       {ir::make_attribute("to", ir::AttributeType::Int, number)});
}

std::unique_ptr<RE2> compile_regex(std::string_view pattern) {
  auto regex = std::make_unique<RE2>(pattern, RE2::Quiet);
  if (regex->ok()) return regex;
  throw Error("", fmt::format("'{}' is not a regular expression: {}{}", pattern, regex->error(),
                              pattern.starts_with('*') ? "; write '.*' for any text" : ""));
}

RunPass lacks_option(std::string option) {
  return [option = std::move(option)](Editor& /*editor*/, const Author& author) {
    throw Error(author.source, fmt::format("{} needs its option '{}'", author.id, option));
  };
}

std::vector<std::string> read_strings(const Yaml& list) {
  std::vector<std::string> strings;
  for (const Span& text : list.texts()) strings.emplace_back(text.text());
  return strings;
}

std::map<std::string, std::string> read_string_map(const Yaml& map) {
  std::map<std::string, std::string> strings;
  for (const auto& [key, value] : map.entries())
    strings.emplace(key.text(), value.string().value_or(""));
  return strings;
}

}  // namespace regraft::engine
