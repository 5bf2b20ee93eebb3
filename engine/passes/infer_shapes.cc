// Writes what inference knows into `value_info`, for viewers and compilers.

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "analysis/interface.h"
#include "engine/pass.h"
#include "engine/surgery/contradictions.h"
#include "ir/versions.h"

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

/// A Slice that the runtime takes in reverse to the start, and ONNX's inference, once it knows a
/// size, takes to be empty.
bool is_ambiguous_slice(const Node& node, analysis::Facts& facts) {
  if (!node.is("Slice") || !node.input(2) || !node.input(4)) return false;
  const auto ends = facts.of(*node.inputs[2]).integers();
  const auto steps = facts.of(*node.inputs[4]).integers();
  for (std::size_t i = 0; ends && steps && i < std::min(ends->size(), steps->size()); ++i) {
    if ((*steps)[i] < 0 && (*ends)[i] >= std::numeric_limits<std::int32_t>::max()) return true;
  }
  return false;
}

using Withheld = absl::flat_hash_set<const Value*>;

/// A runtime refuses a model once ONNX's inference fails in it, even in a branch that is never
/// taken. So it is not shown the shapes that lead up to a node where that would happen.
Withheld shapes_to_withhold(Editor& editor, std::span<const Contradiction> contradictions) {
  std::vector<const Node*> pending;
  for (const Contradiction& each : contradictions) {
    if (!each.output && each.node->graph->owner) pending.push_back(each.node);
  }
  editor.model().for_each_node([&](const Node& node) {
    if (is_ambiguous_slice(node, editor.facts())) pending.push_back(&node);
  });
  Withheld withheld;
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    ir::for_each_dependency(node, [&](const Value& value) {
      // A subgraph's input comes from what its owner reads.
      const Node* source = value.is_input ? value.graph->owner : value.producer;
      if (withheld.insert(&value).second && source) pending.push_back(source);
    });
    ir::for_each_subgraph(node, [&](const ir::Graph& graph) {
      ir::for_each_node(graph, [&](const Node& inner) {
        withheld.insert(inner.outputs.begin(), inner.outputs.end());
      });
    });
  }
  return withheld;
}

std::vector<Declaration> value_infos_of(const ir::Graph& graph, analysis::Facts& facts,
                                        const Withheld& withheld) {
  std::vector<Declaration> entries;
  for (const Node& node : graph) {
    for (const Value* output : node.outputs) {
      if (!output) continue;
      ir::Type type = facts.of(*output).type;
      if (withheld.contains(output))
        type = type.kind == ir::Type::Kind::Tensor ? ir::Type::tensor(type.dtype) : ir::Type();
      if (node.is_opaque() || !is_typed(type)) {
        // Nothing says that what the file has is stale.
        if (output->value_info) entries.push_back({output, std::string(entry_of(*output))});
      } else if (!analysis::is_graph_output(*output)) {
        entries.push_back({output, facts.declaration(type, entry_of(*output))});
      }
    }
  }
  return entries;
}

void annotate(Editor& editor, const Author& author, const ir::Graph& graph,
              const Withheld& withheld) {
  std::vector<Declaration> entries = value_infos_of(graph, editor.facts(), withheld);
  std::erase_if(entries, [&](const Declaration& entry) {
    return !entry.value->value_info &&
           ir::ir_version_for(editor.facts().of(*entry.value).type) > editor.model().ir_version;
  });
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

RunPass configure_infer_shapes(const Yaml& yaml) {
  const bool is_strict = yaml.options({"strict"})["strict"].boolean().value_or(false);
  return [is_strict](Editor& editor, const Author& author) {
    const std::vector<Contradiction> contradictions = find_contradictions(editor);
    report(editor, contradictions, is_strict);
    const Withheld withheld = shapes_to_withhold(editor, contradictions);
    editor.walk_graphs([&](const ir::Graph& graph) {
      // The types in a function depend on its caller.
      if (!graph.function) annotate(editor, author, graph, withheld);
    });
  };
}

}  // namespace

Pass infer_shapes_pass() {
  return {.id = "infer-shapes",
          .why = "Writes element types and shapes into value_info, and drops stale entries.",
          .configure = configure_infer_shapes};
}

}  // namespace regraft::engine
