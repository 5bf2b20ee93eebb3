// Writes what inference knows into `value_info`, for viewers and compilers.

#include <fmt/format.h>

#include <algorithm>

#include "engine/contradictions.h"
#include "engine/pass.h"

namespace regraft::engine {
namespace {

using ir::Declaration;
using ir::Node;
using ir::Value;

bool is_typed(const ir::Type& type) {
  return type.element ? is_typed(*type.element) : type.dtype != ir::DType::Unknown;
}

/// The entry that the file has for the value; empty if none.
std::string_view entry_of(const Value& value) {
  return value.value_info ? std::string_view(value.graph->value_infos[*value.value_info].body)
                          : std::string_view();
}

std::vector<Declaration> value_infos_of(const ir::Graph& graph, analysis::Facts& facts,
                                        bool with_shapes) {
  std::vector<Declaration> entries;
  for (const Node& node : graph) {
    for (const Value* output : node.outputs) {
      if (!output) continue;
      ir::Type type = facts.of(*output).type;
      if (!with_shapes)
        type = type.kind == ir::Type::Kind::Tensor ? ir::Type::tensor(type.dtype) : ir::Type();
      const auto is_result = [&](const ir::Use& use) { return use.node == graph.results; };
      if (node.is_opaque() || !is_typed(type)) {
        // Nothing says that what the file has is stale.
        if (output->value_info) entries.push_back({output, std::string(entry_of(*output))});
      } else if (output->named_uses == 0 || std::ranges::none_of(output->uses, is_result)) {
        entries.push_back({output, facts.declaration(type, entry_of(*output))});
      }
    }
  }
  return entries;
}

void annotate(Editor& editor, const Author& author, const ir::Graph& graph, bool with_shapes) {
  std::vector<Declaration> entries = value_infos_of(graph, editor.facts(), with_shapes);
  std::vector<Declaration> present = graph.value_infos;
  std::erase_if(present,
                [](const Declaration& entry) { return !entry.value || !entry.value->graph; });
  if (entries != present)
    editor.apply(author, graph, [&](Edit& edit) { edit.annotate(std::move(entries)); });
}

void report(Editor& editor, std::span<const Contradiction> contradictions, bool is_strict) {
  // One mistake often shows in every node after it.
  constexpr std::size_t kMostMessages = 10;
  std::vector<Diagnostic> diagnostics;
  for (const Contradiction& each :
       contradictions.first(std::min(contradictions.size(), kMostMessages))) {
    diagnostics.push_back(
        {is_strict ? Severity::Error : Severity::Warning, each.message, editor.model().source});
  }
  if (contradictions.size() > kMostMessages)
    diagnostics.back().message +=
        fmt::format(" (and {} more like it)", contradictions.size() - kMostMessages);
  if (is_strict && !diagnostics.empty()) throw Error(std::move(diagnostics));
  for (Diagnostic& warning : diagnostics) editor.audit().warn(std::move(warning));
}

RunPass configure(const Yaml& yaml) {
  const bool is_strict = yaml.options({"strict"})["strict"].boolean().value_or(false);
  return [is_strict](Editor& editor, const Author& author) {
    const std::vector<Contradiction> contradictions = find_contradictions(editor);
    report(editor, contradictions, is_strict);
    // A runtime that is shown why a branch cannot run refuses the model, even if it is never taken.
    const bool with_shapes = std::ranges::none_of(contradictions, [](const Contradiction& each) {
      return !each.output && each.node->graph->owner;
    });
    editor.walk_graphs([&](const ir::Graph& graph) {
      // The types in a function depend on its caller.
      if (!graph.function) annotate(editor, author, graph, with_shapes);
    });
  };
}

}  // namespace

Pass infer_shapes_pass() {
  return {.id = "infer-shapes",
          .why = "Writes element types and shapes into value_info, and drops stale entries.",
          .configure = configure};
}

}  // namespace regraft::engine
