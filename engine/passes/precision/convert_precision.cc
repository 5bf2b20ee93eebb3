// Converts weights and arithmetic between float32 and a half type, where a plan allows it.

#include "engine/passes/precision/convert_precision.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "engine/passes/pass.h"
#include "engine/passes/precision/converter.h"
#include "engine/passes/precision/precision_plan.h"
#include "graph/ops/op_info.h"
#include "graph/support/regex.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

using ir::DType;
using ir::Node;
using ir::Value;
using Patterns = std::vector<std::shared_ptr<const RE2>>;

constexpr std::int64_t kFirstOpsetOfBFloat16 = 13, kOpsetOfMostBFloat16 = 22;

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
                    "samples with --input, or use --keep-float32",
                    ranges.obstacle));
  }
  return ranges;
}

/// Joins the Casts that have come to stand back to back.
void join_casts(DType half, Editor& editor, const Author& author) {
  const auto is_either = [&](DType type) { return type == half || type == DType::Float32; };
  const auto join = [&](const Node& node) {
    const Value* source = node.is("Cast") && node.input(0) ? cast_source(*node.input(0)) : nullptr;
    if (!source || !node.output(0) || node.is_unused()) return;
    const DType from = editor.facts().of(*source).type.dtype;
    const DType middle = editor.facts().of(*node.input(0)).type.dtype;
    const DType to = editor.facts().of(*node.output(0)).type.dtype;
    const bool loses_nothing = from == middle || from == half;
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

std::string ops_of(std::span<const Node* const> nodes) {
  std::set<std::string> names;
  for (const Node* node : nodes) names.insert(node->op->full_name());
  return fmt::to_string(fmt::join(names, ", "));
}

void warn_of_old_ops(std::vector<const Node*> kept, Editor& editor) {
  const auto takes_it = [](const std::optional<ir::Schema>& schema) {
    return schema && schema->max_inputs() > 0 &&
           std::ranges::count(schema->input_dtypes(0), DType::BFloat16) > 0;
  };
  std::erase_if(kept, [&](const Node* node) {
    return node->is_opaque() || node->has_subgraphs() || ops::has(*node, ops::kKeepsPrecision) ||
           takes_it(node->op->schema) ||
           !takes_it(ir::Schema::find("", node->op->type, kOpsetOfMostBFloat16));
  });
  if (kept.empty()) return;
  editor.warn(fmt::format("at this opset, these ops take no bfloat16: {}; add --opset {}",
                          ops_of(kept), kOpsetOfMostBFloat16));
}

void halve_model(DType half, const Patterns& patterns, Editor& editor, const Author& author) {
  if (half == DType::BFloat16 && editor.model().opset("") < kFirstOpsetOfBFloat16) {
    throw Error(editor.model().source, fmt::format("opset {} has no bfloat16; add --opset {}",
                                                   editor.model().opset(""), kOpsetOfMostBFloat16));
  }
  auto& kept = editor.own_listener<KeptNodes>();
  kept.add(patterns, editor.model());
  kept.warn_of_idle(patterns, editor);
  warn_of_functions(editor);
  const Ranges ranges = half == DType::Float16 ? ranges_on_samples(editor) : Ranges();
  const PrecisionPlan plan = plan_halving(half, editor, kept, ranges);
  if (half == DType::BFloat16) warn_of_old_ops(plan.kept, editor);
  const std::size_t converted = convert_nodes(plan, half, editor, author);
  join_casts(half, editor, author);
  editor.note_interface_change(fmt::format(
      "Converted to {}: {}. Kept in float32: {}.{}", ir::info(half).name,
      counted(converted, "node"), counted(plan.kept.size(), "node"),
      ranges.runs == 0 ? "" : fmt::format(" Ranges are from {}.", counted(ranges.runs, "run"))));
}

void widen_model(Editor& editor, const Author& author) {
  const PrecisionPlan plan = plan_widening(editor.model(), editor.facts());
  if (std::ranges::any_of(plan.kept, [](const Node* node) { return node->op->function; }))
    editor.warn("local functions keep their types; add --enable inline-functions");
  const std::size_t converted = convert_nodes(plan, DType::Float32, editor, author);
  editor.note_interface_change(fmt::format(
      "Converted to float32: {}. Kept in half precision: {}{}.", counted(converted, "node"),
      counted(plan.kept.size() + plan.nodes.size() - converted, "node"),
      plan.kept.empty() ? "" : fmt::format(" ({})", ops_of(plan.kept))));
}

DType precision_of(const Arguments& arguments) {
  const std::string& name = *arguments.get<option::Text>("precision");
  if (name == "float32" || name == "float16" || name == "bfloat16") return *ir::dtype_named(name);
  arguments.reject(
      "precision",
      fmt::format("cannot convert to '{}': the precision must be float16, bfloat16 or float32",
                  name));
  return DType::Float16;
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
  const DType precision = precision_of(arguments);
  Patterns patterns = patterns_of(arguments);
  if (is_half(precision)) return std::bind_front(halve_model, precision, std::move(patterns));
  if (!patterns.empty())
    arguments.reject("keep_float32", "nodes can be kept in float32 only with float16 or bfloat16");
  return widen_model;
}

/// Later stages may remove what stood between two Casts.
RunPass configure_following_joins(const Arguments& arguments) {
  return [precision = precision_of(arguments)](Editor& editor, const Author& author) {
    if (is_half(precision)) join_casts(precision, editor, author);
  };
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
  return {
      .id = "convert-precision",
      .why = "Converts weights and arithmetic to a half type where that is safe, or to float32.",
      .options = {{.name = "precision",
                   .initial = option::Text("float16"),
                   .help = "The type to convert weights and arithmetic to.",
                   .schema = R"({"enum": ["float16", "bfloat16", "float32"]})",
                   .flag = "--precision",
                   .form = "float16|bfloat16|float32",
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
                     {kTargetOrder + 70, configure_following_joins}}};
}

}  // namespace regraft::engine
