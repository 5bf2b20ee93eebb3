// Puts one node in the place of everything between named tensors.

#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/node_emitter.h"
#include "engine/passes/pass.h"
#include "engine/passes/region.h"
#include "engine/passes/surgery.h"
#include "graph/ops/op_info.h"

namespace regraft::engine {
namespace {

using ir::Node;
using ir::Value;
using matcher::Datum;

struct RegionOptions {
  std::vector<std::string> inputs, outputs;
  matcher::NodeRequest node;  ///< Without its inputs and outputs.
  std::optional<std::int64_t> version;
};

class RegionReplacer {
 public:
  RegionReplacer(const RegionOptions& options, Editor& editor)
      : options_(options), editor_(editor), errors_(editor.model()) {
    const NamedTensors tensors(editor.model());
    inputs_ = tensors.find_all(options.inputs, errors_);
    outputs_ = tensors.find_all(options.outputs, errors_);
    errors_.raise();
  }

  void replace(const Author& author) {
    const ir::Graph& graph = *outputs_[0]->graph;
    check_ends(graph);
    errors_.raise();
    const Region region = find_region(graph, inputs_, outputs_);
    check_sources(region);
    check_readers(graph, region);
    errors_.raise();
    std::uint32_t node_id = 0;
    const auto build = [&](Edit& edit) { node_id = describe(edit).id; };
    if (const std::string reason = editor_.dry_run(graph, build); !reason.empty()) object(reason);
    errors_.raise();
    apply_checked(editor_, author, graph, build);
    editor_.record_requested_change(
        RequestedChange::Region{node_id, options_.inputs, options_.outputs});
  }

 private:
  void object(std::string_view problem) {
    errors_.add(
        fmt::format("cannot replace the region that makes '{}': {}", options_.outputs[0], problem));
  }

  void check_ends(const ir::Graph& graph) {
    for (const Value* output : outputs_) {
      if (output->graph != &graph) {
        object(fmt::format("'{}' is in another graph", output->name));
      } else if (!output->producer || std::ranges::count(inputs_, output) > 0) {
        object(fmt::format("none of its nodes makes '{}'", output->name));
      }
    }
    for (const Value* input : inputs_) {
      if (!ir::is_within(&graph, *input->graph))
        object(fmt::format("'{}' is in another graph", input->name));
    }
  }

  void check_sources(const Region& region) {
    for (const auto& [source, reader] : region.sources) {
      if (std::ranges::count(inputs_, source) > 0 || editor_.facts().of(*source).constant) continue;
      object(fmt::format("it also depends on '{}', which {} reads; add it to the inputs",
                         source->name, ir::describe(*reader)));
    }
  }

  /// Constants and sizes may be shared with the outside, and then stay. Nothing else may.
  void check_readers(const ir::Graph& graph, const Region& region) {
    absl::flat_hash_set<const Value*> data;
    for (const Value* input : inputs_) {
      if (!editor_.facts().of(*input).constant) data.insert(input);
    }
    const auto is_outside = [&](const ir::Use& use) {
      return !region.nodes.contains(ir::enclosing_node(*use.node, graph));
    };
    for (const Node& node : graph) {
      if (!region.nodes.contains(&node) || ops::has(node, ops::kReadsShape)) continue;
      bool reads_data = false;
      ir::for_each_dependency(node, [&](const Value& read) { reads_data |= data.contains(&read); });
      for (const Value* value : reads_data ? node.outputs : ir::Values()) {
        if (!value) continue;
        data.insert(value);
        const auto use = std::ranges::find_if(value->uses, is_outside);
        if (use == value->uses.end() || std::ranges::count(outputs_, value) > 0) continue;
        object(fmt::format(
            "'{}' lies inside it, but {}; add it to the outputs", value->name,
            use->node->op ? ir::describe(*use->node) + " reads it" : "is an output of its graph"));
      }
    }
  }

  const Node& describe(Edit& edit) const {
    matcher::NodeRequest request = options_.node;
    request.inputs.assign(inputs_.begin(), inputs_.end());
    request.outputs.assign(outputs_.size(), true);
    if (options_.version || edit.opset(request.op.domain) == 0)
      edit.import(request.op.domain, options_.version.value_or(1));
    const Node& node = emit_node(request, edit);
    for (std::size_t i = 0; i < outputs_.size(); ++i) edit.replace(*outputs_[i], *node.outputs[i]);
    edit.bind("inputs", Datum::list_of(inputs_));
    edit.bind("outputs", Datum::list_of(outputs_));
    return node;
  }

  const RegionOptions& options_;
  Editor& editor_;
  ir::Values inputs_, outputs_;
  ErrorList errors_;
};

RunPass configure_replace_region(const Arguments& arguments) {
  RegionOptions options{.inputs = arguments.get<option::Texts>("inputs"),
                        .outputs = arguments.get<option::Texts>("outputs"),
                        .version = arguments.get<option::Count>("version")};
  options.node.op = op_named(arguments.get<option::Text>("op").value_or(""));
  for (const auto& [name, value] : arguments.written("attributes").entries())
    options.node.keywords.emplace_back(name.text(), read_datum(value));
  if (options.node.op.type.empty()) arguments.reject("op", "expected the name of an op");
  if (options.outputs.empty())
    arguments.reject("outputs", "expected the name of at least one tensor");
  return [options = std::move(options)](Editor& editor, const Author& author) {
    RegionReplacer(options, editor).replace(author);
  };
}

}  // namespace

Pass replace_region_pass() {
  return {.id = "replace-region",
          .why = "Puts one node in the place of everything between named tensors.",
          .options = {{.name = "inputs",
                       .initial = option::Texts(),
                       .help = "What the new node reads, in order.",
                       .is_required = true},
                      {.name = "outputs",
                       .initial = option::Texts(),
                       .help = "What it makes, in order.",
                       .is_required = true},
                      {.name = "op",
                       .initial = option::Text(),
                       .help = "Its op, with the domain in front: com.acme.Attention.",
                       .is_required = true},
                      {.name = "version",
                       .initial = option::Count(),
                       .help = "The version of that domain. By default the model's, or else 1.",
                       .schema = R"({"minimum": 1})"},
                      {.name = "attributes",
                       .initial = option::Custom(),
                       .help = "Each is an integer, a float, text, or a list of one of these.",
                       .schema = R"({"$ref": "#/$defs/attributes"})"}},
          .configure = configure_replace_region,
          .runs_once = true,
          .fidelity = Fidelity::Rounding};
}

}  // namespace regraft::engine
