// Writes what inference knows into `value_info`, for viewers and compilers.

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "engine/passes/cleanup/branches.h"
#include "engine/passes/contradictions.h"
#include "engine/passes/pass.h"
#include "graph/ir/declaration.h"
#include "graph/ir/interface.h"
#include "graph/ir/versions.h"
#include "graph/ops/vendor_op.h"

namespace regraft::engine {
namespace {

using ir::Declaration;
using ir::Node;
using ir::Value;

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
Withheld shapes_to_withhold(Editor& editor, const Author& author,
                            std::span<const Contradiction> contradictions) {
  std::vector<const Node*> pending = hide_false_declarations(editor, author);
  for (const Contradiction& each : contradictions) {
    if (!each.output && each.node->graph && each.node->graph->owner) pending.push_back(each.node);
  }
  editor.model().for_each_node([&](const Node& node) {
    if (is_ambiguous_slice(node, editor.facts()) || editor.facts().hides_contradiction(node))
      pending.push_back(&node);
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

/// Writes only what inference gives without constraints: a tool that infers too, as tract does,
/// refuses a model whose entries it cannot derive.
class Annotator {
 public:
  Annotator(Editor& editor, Withheld withheld, bool writes_min_max)
      : editor_(editor),
        facts_(editor.facts().without_constraints()),
        withheld_(std::move(withheld)),
        writes_min_max_(writes_min_max) {
    editor.model().for_each_graph([&](const ir::Graph& graph) {
      for (const Declaration& input : graph.inputs) reserve_names(input.body);
      for (const std::string& output : graph.output_declarations) reserve_names(output);
      for (const auto& [value, body] : graph.value_infos) {
        if (value && value->graph && keeps_entry(*value)) reserve_names(body);
      }
    });
  }

  void annotate(const Author& author, const ir::Graph& graph) {
    std::vector<Declaration> entries = entries_of(graph);
    std::erase_if(entries, [&](const Declaration& entry) {
      return !entry.value->value_info &&
             ir::ir_version_for(type_of(*entry.value)) > editor_.model().ir_version;
    });
    std::vector<Declaration> present = graph.value_infos;
    std::erase_if(present,
                  [](const Declaration& entry) { return !entry.value || !entry.value->graph; });
    if (entries != present)
      editor_.apply(author, graph, [&](Edit& edit) { edit.annotate(std::move(entries)); });
  }

 private:
  ir::Type type_of(const Value& value) const {
    const ir::Type& type = facts_->of(value).type;
    if (!withheld_.contains(&value)) return type;
    return type.kind == ir::Type::Kind::Tensor ? ir::Type::tensor(type.dtype) : ir::Type();
  }

  /// Inference has nothing to put in its place, or for an opaque node perhaps less than it says.
  bool keeps_entry(const Value& value) const {
    const Node* node = value.producer;
    if (!node || !type_of(value).has_dtype()) return node != nullptr;
    if (!node->is_opaque()) return false;
    const bool is_declared = node->op->declared && node->op->declared->gives_types;
    if (!node->op->function && !is_declared && !ops::vendor_op(*node)) return true;
    const std::optional<ir::Shape> shape = type_of(value).shape;
    const auto is_settled = [&](ir::Dim size) { return facts_->dims().is_from_shapes(size); };
    return value.value_info && !(shape && std::ranges::all_of(*shape, is_settled));
  }

  std::vector<Declaration> entries_of(const ir::Graph& graph) {
    std::vector<Declaration> entries;
    for (const Node& node : graph) {
      for (const Value* output : node.outputs) {
        if (!output) continue;
        if (keeps_entry(*output)) {
          // ONNX infers through a call, and would hold the result against stale sizes.
          const auto open = [&](std::size_t, ir::WrittenDim& dim) {
            if (node.op->function) dim = {};
          };
          if (output->value_info)
            entries.push_back({output, ir::change_dimensions(entry_of(*output), open)});
        } else if (!analysis::is_graph_output(*output)) {
          entries.push_back({output, ir::redeclare(entry_of(*output), type_of(*output),
                                                   [&](ir::Dim dim) { return name_of(dim); })});
        }
      }
    }
    return entries;
  }

  void reserve_names(std::string_view declaration) {
    ir::change_dimensions(declaration,
                          [&](std::size_t, const ir::WrittenDim& dim) { taken_.insert(dim.name); });
  }

  std::string name_of(ir::Dim dim) {
    const analysis::Dims& dims = facts_->dims();
    const bool is_written = writes_min_max_ || dims.is_arithmetic(dim);
    // Left open, a size with a namesake would get the shared name from ONNX Runtime, which reuses
    // buffers by names. A new name each time says no more than an open size. One name for all would
    // let the runtime make SkipLayerNormalizations, which are slow in releases 1.30 to 1.32.
    if (!is_written) return dims.has_namesake(dim) ? new_name() : std::string();
    const auto [entry, is_new] = names_.try_emplace(dim);
    if (is_new) entry->second = dims.has_namesake(dim) ? new_name() : dims.name_of(dim);
    return entry->second;
  }

  /// `unk__N` is how ONNX's own inference names a size that it does not know.
  std::string new_name() {
    std::string name;
    while (name.empty() || taken_.contains(name)) name = fmt::format("unk__{}", next_number_++);
    return name;
  }

  Editor& editor_;
  std::unique_ptr<analysis::Facts> facts_;
  Withheld withheld_;
  bool writes_min_max_;
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<ir::Dim, std::string> names_;
  std::size_t next_number_ = 0;
};

void report(Editor& editor, std::span<const Contradiction> contradictions, bool is_strict) {
  // One mistake often shows in every node after it.
  constexpr std::size_t kMostMessages = 10;
  std::vector<Diagnostic> diagnostics;
  for (const Contradiction& each :
       contradictions.first(std::min(contradictions.size(), kMostMessages))) {
    diagnostics.push_back({is_strict ? Severity::Error : Severity::Warning, each.message,
                           editor.model().source.string()});
  }
  if (contradictions.size() > kMostMessages)
    diagnostics.back().message +=
        fmt::format(" (and {} more like it)", contradictions.size() - kMostMessages);
  if (is_strict && !diagnostics.empty()) throw Error(std::move(diagnostics));
  for (const Diagnostic& warning : diagnostics) editor.warn(warning);
}

RunPass configure_infer_shapes(const Arguments& arguments) {
  const bool is_strict = arguments.get<bool>("strict");
  const bool writes_min_max = arguments.get<bool>("min_max");
  return [is_strict, writes_min_max](Editor& editor, const Author& author) {
    // Its own firing brings its stage round again, and annotating costs an inference.
    if (editor.annotated == std::pair(&author, editor.firing_count())) return;
    const std::vector<Contradiction> contradictions = find_contradictions(editor);
    report(editor, contradictions, is_strict);
    Annotator annotator(editor, shapes_to_withhold(editor, author, contradictions), writes_min_max);
    editor.walk_graphs([&](const ir::Graph& graph) {
      // The types in a function depend on its caller.
      if (!graph.function) annotator.annotate(author, graph);
    });
    editor.annotated = {&author, editor.firing_count()};
  };
}

}  // namespace

Pass infer_shapes_pass() {
  return {
      .id = "infer-shapes",
      .why = "Writes element types and shapes into value_info, and drops stale entries.",
      .options =
          {{.name = "strict",
            .initial = false,
            .help = "Where the model contradicts itself, end with an error instead of a warning."},
           {.name = "min_max",
            .initial = false,
            .help = "Also write the sizes that need min, max or broadcast. tract refuses most such "
                    "models."}},
      .configure = configure_infer_shapes};
}

}  // namespace regraft::engine
