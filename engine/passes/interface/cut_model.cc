// Makes named tensors the model's inputs and outputs, and removes what lies outside them.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/edit/plan.h"
#include "engine/passes/pass.h"
#include "engine/passes/region.h"
#include "engine/passes/surgery.h"
#include "graph/ir/versions.h"

namespace regraft::engine {
namespace {

using ir::Declaration;
using ir::Value;
using Names = std::vector<std::string>;
using Shapes = option::Shapes;

class Cutter {
 public:
  Cutter(Editor& editor, const Shapes& shapes)
      : editor_(editor),
        model_(editor.model()),
        graph_(model_.main_graph()),
        shapes_(shapes),
        facts_(model_, analysis::Basis::Declarations),
        old_inputs_(inputs_of(model_)),
        old_outputs_(outputs_of(model_)),
        errors_(model_) {}

  void choose(const Names& input_names, const Names& output_names) {
    const NamedTensors tensors(model_);
    const ir::Values starts = tensors.find_all(input_names, errors_);
    const ir::Values ends =
        output_names.empty() ? graph_.results->inputs : tensors.find_all(output_names, errors_);
    for (const Value* value : starts) inputs_.push_back(declare(*value, old_inputs_));
    for (const Value* value : ends) outputs_.push_back(declare(*value, old_outputs_));
    errors_.raise();

    const Region kept = find_region(graph_, starts, with_what_must_stay(ends));
    if (!starts.empty()) return check_inputs(starts, kept);
    for (const Declaration& input : old_inputs_) {
      if (kept.starts_from(*input.value) || input.value->uses.empty()) inputs_.push_back(input);
    }
  }

  void cut(const Author& author) {
    if (inputs_ == old_inputs_ && outputs_ == old_outputs_) return;
    Names new_inputs = names_of(inputs_);
    std::erase_if(new_inputs,
                  [&](const std::string& name) { return find_named(old_inputs_, name); });
    editor_.apply_as_one([&] {
      editor_.change_interface(author, graph_, [&](InterfaceEdit& edit) { describe(edit); });
      prune_as(editor_, author);
    });
    editor_.record_requested_change(RequestedChange::Cut{new_inputs, names_of(outputs_)});
    if (inputs_ != old_inputs_) note("inputs", inputs_);
    if (outputs_ != old_outputs_) note("outputs", outputs_);
  }

 private:
  /// Inference comes first; what the file declares fills its gaps.
  Declaration declare(const Value& value, std::span<const Declaration> present) {
    if (value.graph != &graph_) {
      errors_.add(fmt::format("cannot cut at '{}': it is inside {}; name a tensor outside it",
                              value.name, ir::describe(*value.graph->owner)));
      return {};
    }
    if (const Declaration* same = find_named(present, value.name)) return *same;
    ir::Type type = facts_.of(value).type;
    const ir::Type declared = facts_.declared(value);
    if (!type.shape && declared.shape && !contradicts(type, declared, facts_.dims()))
      type = declared;
    const bool is_tensor = type.kind == ir::Type::Kind::Tensor;
    if (const auto given = shapes_.find(value.name); given != shapes_.end() && !type.shape)
      type.shape = partial_shape(given->second);

    if (type.kind == ir::Type::Kind::Unknown || (is_tensor && type.dtype == ir::DType::Unknown)) {
      errors_.add(fmt::format(
          "cannot cut at '{}': its type cannot be inferred, and the file does not declare it",
          value.name));
    } else if (is_tensor && !type.shape) {
      editor_.warn(fmt::format(
          "the rank of '{}' is not known, so it is declared without a shape, which runtimes take "
          "and ONNX's checker does not; try --shape or --dim",
          value.name));
    }
    return {&value, facts_.declaration(type)};
  }

  /// Annotations name some values, and a node without outputs is there for its effect.
  ir::Values with_what_must_stay(ir::Values ends) const {
    const auto add = [&](const Value& value) { ends.push_back(&value); };
    ir::for_each_dependency(*graph_.pins, add);
    for (const ir::Node& node : graph_) {
      if (std::ranges::count(node.outputs, nullptr) == std::ssize(node.outputs))
        ir::for_each_dependency(node, add);
    }
    return ends;
  }

  void check_inputs(const ir::Values& starts, const Region& kept) {
    for (const auto& [source, reader] : kept.sources) {
      if (source->has_initializer() || std::ranges::count(starts, source) > 0) continue;
      errors_.add(fmt::format(
          "the outputs still depend on input '{}', which {}; add it to the inputs, or give it a "
          "value with --const",
          source->name, reader ? ir::describe(*reader) + " reads" : "is needed as it is"));
    }
    errors_.raise();
    for (const Value* start : starts) {
      if (!kept.starts_from(*start) && !start->uses.empty())
        editor_.warn(fmt::format("no output depends on input '{}'", start->name));
    }
  }

  void describe(InterfaceEdit& edit) const {
    std::vector<Declaration> listed = inputs_;
    for (const Declaration& input : inputs_) {
      if (!find_named(old_inputs_, input.value->name)) edit.detach(*input.value);
    }
    // IR version 3 lists the weights among the inputs.
    for (const Declaration& input : listed_inputs_of(model_)) {
      const bool is_weight = model_.ir_version < ir::kDefaultsSince && input.value->initializer;
      if (is_weight && !find_named(inputs_, input.value->name)) listed.push_back(input);
    }
    edit.set_inputs(std::move(listed));
    edit.set_outputs(outputs_);
    edit.bind("inputs", matcher::Datum::list_of(names_of(inputs_)));
    edit.bind("outputs", matcher::Datum::list_of(names_of(outputs_)));
  }

  void note(std::string_view role, std::span<const Declaration> list) {
    analysis::Facts& facts = editor_.facts();
    std::vector<std::string> words;
    for (const auto& [value, body] : list)
      words.push_back(fmt::format("'{}' {}", value->name, facts.to_string(facts.declared(body))));
    editor_.note_interface_change(
        words.empty() ? fmt::format("There are no {} now.", role)
                      : fmt::format("The {} are now {}.", role, fmt::join(words, ", ")));
  }

  Editor& editor_;
  const ir::Model& model_;
  const ir::Graph& graph_;
  const Shapes& shapes_;
  analysis::Facts facts_;  ///< Without constraints, which may come from what is cut off.
  const std::vector<Declaration> old_inputs_, old_outputs_;
  std::vector<Declaration> inputs_, outputs_;
  ErrorList errors_;
};

RunPass configure_cut_model(const Arguments& arguments) {
  // A new input whose rank is not known takes the shape that `--shape` gives it.
  Shapes shapes = arguments.flags() ? arguments.flags()->shapes : Shapes();
  const auto& inputs = arguments.get<option::Texts>("inputs");
  std::erase_if(shapes,
                [&](const auto& entry) { return std::ranges::count(inputs, entry.first) == 0; });
  return [inputs, outputs = arguments.get<option::Texts>("outputs"), shapes](Editor& editor,
                                                                             const Author& author) {
    if (inputs.empty() && outputs.empty()) return;
    Cutter cutter(editor, shapes);
    cutter.choose(inputs, outputs);
    cutter.cut(author);
  };
}

}  // namespace

Pass cut_model_pass() {
  return {.id = "cut-model",
          .why = "Makes named tensors the inputs and the outputs, and removes what lies outside.",
          .options = {{.name = "inputs",
                       .initial = option::Texts(),
                       .help = "The tensors that become the inputs, in order.",
                       .flag = "--inputs",
                       .form = "TENSOR,TENSOR,...",
                       .keyword = "inputs",
                       .field = field_at(&RewriteOptions::inputs)},
                      {.name = "outputs",
                       .initial = option::Texts(),
                       .help = "The tensors that become the outputs, in order.",
                       .flag = "--outputs",
                       .form = "TENSOR,TENSOR,...",
                       .keyword = "outputs",
                       .field = field_at(&RewriteOptions::outputs)}},
          .configure = configure_cut_model,
          .runs_once = true,
          .order = 30};
}

}  // namespace regraft::engine
