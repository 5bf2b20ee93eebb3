// Converts weights and arithmetic to float16, where `precision_plan.cc` allows it.
//
// Each firing converts one node and its weights, and casts the results back to float32 for their
// readers. A reader that is converted in its turn reads past that Cast, which goes with the last.

#include "engine/passes/precision/convert_precision.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "engine/passes/pass.h"
#include "engine/passes/precision/precision_plan.h"
#include "engine/passes/surgery.h"
#include "graph/support/regex.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

using ir::DType;
using ir::Node;
using ir::Value;
using Patterns = std::vector<std::shared_ptr<const RE2>>;

/// What a Cast reads to make `value`; null if no Cast makes it.
const Value* cast_source(const Value& value) {
  return value.producer && value.producer->is("Cast") ? value.producer->input(0) : nullptr;
}

class Converter {
 public:
  Converter(Editor& editor, const Author& author, std::span<const Value* const> constants)
      : editor_(editor),
        facts_(editor.facts()),
        author_(author),
        constants_(constants.begin(), constants.end()) {}

  bool convert(const Node& node) {
    const std::size_t firings = editor_.firing_count();
    bool is_converted = false;
    editor_.apply_as_one([&] {
      for (const Value* input : ir::Values(node.inputs)) {
        if (constants_.erase(input) > 0) convert_constant(*input);
      }
      is_converted = convert_node(node);
    });
    if (editor_.firing_count() > firings && !std::exchange(has_fired_, true))
      editor_.record_requested_change(RequestedChange::Precision{DType::Float16});
    return is_converted;
  }

 private:
  void convert_constant(const Value& constant) {
    editor_.apply(author_, *constant.graph, [&](Edit& edit) {
      const Value& half = *edit.fold(add_cast(edit, constant, DType::Float16))[0];
      replace_through_cast(edit, constant, half);
    });
  }

  bool convert_node(const Node& node) {
    const Node* variant = nullptr;
    const ir::Values inputs = node.inputs;
    const EditResult result = editor_.apply(author_, node, [&](Edit& edit) {
      ir::Values halves = inputs;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::size_t first = std::ranges::find(inputs, inputs[i]) - inputs.begin();
        if (follows_precision(node, i, facts_))
          halves[i] = first < i ? halves[first] : &half_of(*inputs[i], edit);
      }
      variant = &edit.add_variant(node, std::move(halves));
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (node.outputs[i] && !node.outputs[i]->uses.empty())
          replace_through_cast(edit, *node.outputs[i], *variant->outputs[i]);
      }
    });
    if (!result) return false;
    for (std::size_t i = 0; i < variant->inputs.size(); ++i) {
      if (variant->inputs[i] != inputs[i])
        halves_[{inputs[i], variant->graph}] = variant->inputs[i];
    }
    return true;
  }

  DType dtype_of(const Value& value) const { return facts_.of(value).type.dtype; }

  const Value& half_of(const Value& value, Edit& edit) const {
    const Value* source = cast_source(value);
    if (source && dtype_of(*source) == DType::Float16) return *source;
    const auto earlier = halves_.find({&value, &edit.graph()});
    if (earlier != halves_.end() && earlier->second->graph) return *earlier->second;
    // A weight that float32 nodes read too is not stored twice.
    constexpr std::int64_t kSmallestWeight = 1024;
    const Node& cast = add_cast(edit, value, DType::Float16);
    const ir::TensorRef& constant = facts_.of(value).constant;
    return *(constant && constant->size() < kSmallestWeight ? edit.fold(cast) : cast.outputs)[0];
  }

  Editor& editor_;
  analysis::Facts& facts_;
  const Author& author_;
  absl::flat_hash_set<const Value*> constants_;  ///< Those that are still to be converted.
  absl::flat_hash_map<std::pair<const Value*, const ir::Graph*>, const Value*> halves_;
  bool has_fired_ = false;
};

void warn_of_functions(Editor& editor) {
  std::size_t calls = 0;
  ir::for_each_node(editor.model().main_graph(), [&](const Node& node) {
    if (node.op->function) ++calls;
  });
  if (calls == 0) return;
  editor.warn(fmt::format(
      "local functions stay float32, and the model has {} of them; add --enable inline-functions",
      counted(calls, "call")));
}

Ranges ranges_on_samples(Editor& editor) {
  if (!editor.range_source) return {};
  Ranges ranges = editor.range_source->measure(editor.model(), editor.firing_count());
  if (!ranges.obstacle.empty()) {
    editor.warn(
        fmt::format("ranges are judged by the graph alone, so float16 may overflow, since {}; give "
                    "samples with "
                    "--input, or use --keep-float32",
                    ranges.obstacle));
  }
  return ranges;
}

/// Joins the Casts that have come to stand back to back.
void join_casts(Editor& editor, const Author& author) {
  const auto is_either = [](DType type) {
    return type == DType::Float16 || type == DType::Float32;
  };
  const auto join = [&](const Node& node) {
    const Value* source = node.is("Cast") && node.input(0) ? cast_source(*node.input(0)) : nullptr;
    if (!source || !node.output(0) || node.is_unused()) return;
    const DType from = editor.facts().of(*source).type.dtype;
    const DType middle = editor.facts().of(*node.input(0)).type.dtype;
    const DType to = editor.facts().of(*node.output(0)).type.dtype;
    const bool loses_nothing = from == middle || from == DType::Float16;
    if (!is_either(middle) || !(loses_nothing || is_either(to)) || to == DType::String) return;
    editor.apply(author, node, [&](Edit& edit) {
      edit.replace(*node.output(0),
                   from == to ? *source : *edit.add_variant(node, {source}).output(0));
    });
  };
  editor.walk_graphs([&](const ir::Graph& graph) {
    if (!graph.function) editor.walk(graph, join);
  });
}

void convert_model(const Patterns& patterns, Editor& editor, const Author& author) {
  auto& kept = editor.own_listener<KeptNodes>();
  kept.add(patterns, editor.model());
  kept.warn_of_idle(patterns, editor);
  warn_of_functions(editor);
  const Ranges ranges = ranges_on_samples(editor);
  const PrecisionPlan plan = plan_precision(editor, kept, ranges);
  Converter converter(editor, author, plan.constants);
  std::size_t converted = 0;
  for (const Node* node : plan.nodes) {
    if (node->graph && !node->is_unused() && converter.convert(*node)) ++converted;
  }
  join_casts(editor, author);
  editor.note_interface_change(fmt::format(
      "Converted to float16: {}. Kept in float32: {}.{}", counted(converted, "node"),
      counted(plan.kept, "node"),
      ranges.runs == 0 ? "" : fmt::format(" Ranges are from {}.", counted(ranges.runs, "run"))));
}

Patterns patterns_of(const Arguments& arguments) {
  Patterns patterns;
  for (const std::string& pattern : arguments.get<option::Texts>("keep_float32")) {
    try {
      patterns.push_back(compile_regex(pattern));
    } catch (const Error& error) {
      arguments.reject("keep_float32", error.diagnostics().front().message);
    }
  }
  return patterns;
}

RunPass configure_convert_precision(const Arguments& arguments) {
  if (const std::string& type = *arguments.get<option::Text>("precision"); type != "float16")
    arguments.reject("precision",
                     fmt::format("cannot convert to '{}': the precision must be float16", type));
  return std::bind_front(convert_model, patterns_of(arguments));
}

/// The flag names nodes as they are before the target's stages.
RunPass configure_following_kept_nodes(const Arguments& arguments) {
  return [patterns = patterns_of(arguments)](Editor& editor, const Author& /*author*/) {
    editor.own_listener<KeptNodes>().add(patterns, editor.model());
  };
}

}  // namespace

const std::string& name_to_match(const Node& node) {
  return node.name.empty() && node.output(0) ? node.output(0)->name : node.name;
}

Pass convert_precision_pass() {
  return {.id = "convert-precision",
          .why = "Converts weights and arithmetic to float16, where that is safe.",
          .options = {{.name = "precision",
                       .initial = option::Text("float16"),
                       .help = "The type to convert weights and arithmetic to.",
                       .schema = R"({"const": "float16"})",
                       .flag = "--precision",
                       .form = "float16",
                       .keyword = "precision",
                       .field = field_at(&RewriteOptions::precision)},
                      {.name = "keep_float32",
                       .initial = option::Texts(),
                       .help = "RE2 patterns for the whole op or name of nodes that stay float32.",
                       .flag = "--keep-float32",
                       .form = "REGEX",
                       .keyword = "keep_float32",
                       .needs = "--precision",
                       .field = field_at(&RewriteOptions::keep_float32)}},
          .configure = configure_convert_precision,
          .runs_once = true,
          .fidelity = Fidelity::Lossy,
          .order = kAmongStagesOrder + 70,
          .follow_ups = {{70, configure_following_kept_nodes},
                         // Later stages may remove what stood between two Casts.
                         {kTargetOrder + 70, without_options<join_casts>}}};
}

}  // namespace regraft::engine
