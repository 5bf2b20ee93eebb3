#include "engine/passes/cleanup/branches.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/edit/node_emitter.h"
#include "engine/passes/contradictions.h"
#include "engine/passes/surgery.h"
#include "graph/io/load.h"

namespace regraft::engine {
namespace {

using ir::Node;
using ir::Value;

/// A value of the same element type as `live`, but with no elements and another rank: inference
/// then knows no more of the If's result than it did. Null if there is none.
const Value* placeholder_for(const ir::Type& live, Edit& edit) {
  const ir::DType dtype = live.element ? live.element->dtype : live.dtype;
  if (dtype == ir::DType::Unknown) return nullptr;
  if (live.kind == ir::Type::Kind::Sequence)
    return add_op(edit, "SequenceEmpty", {}, {{"dtype", static_cast<std::int64_t>(dtype)}});
  if (live.kind != ir::Type::Kind::Tensor) return nullptr;
  const std::vector<std::int64_t> zeros(live.shape ? live.shape->size() + 1 : 1);
  const Value& empty = edit.add_constant(ir::make_tensor(dtype, zeros, Bytes()));
  return edit.add_node(edit.op("", "Identity"), {&empty}).outputs[0];
}

void empty_branch(const ir::Graph& dead, const ir::Graph& live, Editor& editor,
                  const Author& author) {
  analysis::Facts& facts = editor.facts();
  if (dead.results->inputs.size() != live.results->inputs.size()) return;
  editor.apply(author, dead, [&](Edit& edit) {
    std::vector<ir::Declaration> outputs;
    for (const Value* result : live.results->inputs) {
      const Value* placeholder = placeholder_for(facts.of(*result).type, edit);
      if (!placeholder) throw Refusal("the branch returns a value that has no empty form");
      outputs.push_back({placeholder, facts.declaration(facts.of(*placeholder).type)});
    }
    edit.set_dead_branch_outputs(std::move(outputs));
  });
  editor.walk(dead, [&](const Node& node) {
    if (node.is_unused()) editor.apply(author, node, [&](Edit& edit) { edit.remove(node); });
  });
}

/// A boolean that is true while `graph` runs, which inference cannot tell.
const Value* is_running(const ir::Graph& graph, Edit& edit) {
  const Node& owner = *graph.owner;
  if (owner.is("Loop")) {
    const Value& one = edit.add_constant(
        ir::make_tensor(ir::DType::Int64, {}, std::vector<ir::Number>{std::int64_t{1}}));
    const Value* count = add_op(edit, "Add", {graph.inputs[0].value, &one});
    return add_cast(edit, *count, ir::DType::Bool).outputs[0];
  }
  const bool is_then = owner.subgraph("then_branch") == &graph;
  return is_then ? owner.inputs[0] : add_op(edit, "Not", {owner.inputs[0]});
}

const Value* add_unfolded(Edit& edit, std::string_view type, ir::Values inputs) {
  return edit.add_node(edit.op("", type), std::move(inputs)).outputs[0];
}

/// The value, reshaped to its own shape. `once` is a `[1]` that inference cannot read, and so it
/// cannot tell even the rank of the result.
const Value* with_hidden_shape(const Value* value, const Value* once, Edit& edit) {
  const Value* shape = add_unfolded(edit, "Shape", {value});
  return add_unfolded(edit, "Reshape", {value, add_unfolded(edit, "Tile", {shape, once})});
}

void hide_inputs(const Node& node, const ir::Graph& graph, Editor& editor, const Author& author) {
  const auto has_shape = [&](const Value* input) {
    return input && editor.facts().of(*input).type.shape;
  };
  if (node.has_subgraphs() || std::ranges::none_of(node.inputs, has_shape)) return;
  editor.apply(author, node, [&](Edit& edit) {
    if (node.is_unused()) return edit.remove(node);
    const Value* one = add_cast(edit, *is_running(graph, edit), ir::DType::Int64).outputs[0];
    const Value* once = add_op(edit, "Reshape", {one, matcher::Datum::List{std::int64_t{1}}});
    ir::Values inputs = node.inputs;
    for (const Value*& input : inputs) {
      if (has_shape(input)) input = with_hidden_shape(input, once, edit);
    }
    edit.replace_outputs(node, edit.add_variant(node, std::move(inputs)).outputs);
  });
}

/// Finds the nearest graph around the node that need not run.
void keep_loadable(const Node& node, Editor& editor, const Author& author) {
  for (const ir::Graph* graph = node.graph; graph->owner; graph = graph->parent()) {
    const Node& owner = *graph->owner;
    const ir::Graph* taken = editor.facts().taken_branch(owner);
    if (taken == graph) continue;
    if (taken) return empty_branch(*graph, *taken, editor, author);
    if ((owner.is("If") && owner.input(0)) || (owner.is("Loop") && !graph->inputs.empty()))
      return hide_inputs(node, *graph, editor, author);
  }
}

void correct_outputs(const ir::Graph& graph, Editor& editor, const Author& author) {
  analysis::Facts& facts = editor.facts();
  // ONNX infers a loop's body from what it declares for its inputs.
  for (const auto& [input, body] : graph.inputs) {
    if (graph.owner->is("Loop") && is_false(facts.declared(body), facts.of(*input).type)) return;
  }
  for (std::size_t i = 0; i < graph.output_declarations.size(); ++i) {
    const ir::Type& type = facts.of(*graph.results->inputs[i]).type;
    const ir::Type declared = facts.declared(graph.output_declarations[i]);
    if (!is_false(declared, type)) continue;
    const ir::Type open = ir::Type::tensor(declared.dtype, ir::Shape(type.shape->size()));
    editor.apply(author, graph, [&](Edit& edit) {
      edit.redeclare_output(i, facts.declaration(open, graph.output_declarations[i]));
    });
  }
}

/// The outputs whose declarations the facts show to be false. Their names still identify them
/// after an edit, and in the original model.
std::set<std::string> false_output_names(const ir::Graph& main, analysis::Facts& facts) {
  std::set<std::string> names;
  for (std::size_t i = 0; const Value* output : main.results->inputs) {
    if (is_false(facts.declared(main.output_declarations[i++]), facts.of(*output).type))
      names.insert(output->name);
  }
  return names;
}

std::set<std::string> false_outputs_that_onnx_sees(const ir::Model& model) {
  analysis::Facts facts(model, analysis::Basis::Checker);
  return false_output_names(model.main_graph(), facts);
}

/// Names the drafts from `plain` to `hidden` after the output, if those names are free. The next
/// run removes them and makes them again, and fresh names would differ each time.
void name_after(const Value& output, const Value& plain, const Value& hidden, Edit& edit) {
  const std::string stem = output.name + "_hiding_";
  bool is_taken = false;
  const auto look_at = [&](const Value& value) { is_taken |= value.name.starts_with(stem); };
  for (const ir::Declaration& input : edit.graph().inputs) look_at(*input.value);
  edit.model().for_each_node([&](const Node& node) {
    is_taken |= node.name.starts_with(stem);
    ir::for_each_dependency(node, look_at);
    for (const Value* result : node.outputs) {
      if (result) look_at(*result);
    }
  });
  if (is_taken) return;
  edit.rename(plain, stem + "0");
  std::vector<const Value*> drafts{&hidden};
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    const std::string name = fmt::format("{}{}", stem, i + 1);
    edit.name_draft(*drafts[i]->producer, name);
    if (i > 0) edit.rename(*drafts[i], name);
    for (const Value* input : drafts[i]->producer->inputs) {
      if (input != &plain) drafts.push_back(input);
    }
  }
}

}  // namespace

std::vector<const Node*> hide_false_declarations(Editor& editor, const Author& author) {
  const ir::Graph& main = editor.model().main_graph();
  std::set<std::string> hidden = false_output_names(main, editor.facts());
  if (hidden.empty()) return {};
  for (const std::string& name : false_outputs_that_onnx_sees(ir::reload_model(editor.model())))
    hidden.erase(name);
  std::set<std::string> exposed = false_outputs_that_onnx_sees(editor.model());
  for (const Value* output : ir::Values(main.results->inputs)) {
    const Node* node = output->producer;
    if (!hidden.contains(output->name) || exposed.erase(output->name) == 0 || !node || !node->graph)
      continue;
    editor.apply(author, *node, [&](Edit& edit) {
      ir::Values results = edit.add_variant(*node, node->inputs).outputs;
      const Value*& result =
          results[std::ranges::find(node->outputs, output) - node->outputs.begin()];
      // The shape of any shape's shape is `[1]`.
      const Value* once = result;
      for (int i = 0; i < 3; ++i) once = add_unfolded(edit, "Shape", {once});
      const Value* plain = std::exchange(result, with_hidden_shape(result, once, edit));
      name_after(*output, *plain, *result, edit);
      edit.replace_outputs(*node, results);
    });
  }
  std::vector<const Node*> producers;
  for (const Value* output : main.results->inputs) {
    if (output->producer && hidden.contains(output->name)) producers.push_back(output->producer);
  }
  return producers;
}

void keep_subgraphs_loadable(Editor& editor, const Author& author) {
  // A function serves all its calls, so only a copy of its body can be fixed for this one.
  editor.walk_graphs([&](const ir::Graph& graph) {
    if (graph.function || editor.model().functions().empty()) return;
    editor.walk(graph, [&](const Node& call) {
      if (!editor.facts().hides_contradiction(call) || call.is_unused()) return;
      editor.apply(author, call, [&](Edit& edit) {
        edit.replace_outputs(call, edit.add_copy(*call.op->function->body, &call));
      });
    });
  });
  editor.walk_graphs([&](const ir::Graph& graph) {
    if (!graph.owner || graph.owner->is_opaque()) return;
    editor.walk(graph, [&](const Node& node) {
      if (!editor.facts().contradiction(node).empty()) keep_loadable(node, editor, author);
    });
    if (graph.owner->graph) correct_outputs(graph, editor, author);
  });
}

}  // namespace regraft::engine
