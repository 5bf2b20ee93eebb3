// Moves a model to another opset, up or down.
//
// ONNX's converter takes seconds on a large graph, reads every weight, and gives some nodes another
// meaning (Resize from opset 10, Hardmax across 13). The rule language already reads an operand by
// its meaning and writes it as an opset wants it, so most nodes convert by being read and written
// back. The op's record has the changes of meaning that no schema shows. What an older opset has no
// node for is written out beforehand, by `driver/lowering_stage.cc`.

#include "engine/passes/opset/convert_opset.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/edit/node_emitter.h"
#include "engine/edit/plan.h"
#include "engine/passes/opset/missing_kernels.h"
#include "engine/passes/pass.h"
#include "engine/passes/surgery.h"
#include "graph/execute/older_opset.h"
#include "graph/execute/runtime.h"
#include "graph/ir/versions.h"
#include "graph/ops/conversion.h"
#include "graph/ops/operands.h"
#include "graph/ops/vendor_op.h"
#include "matcher/builtins/operators.h"

namespace regraft::engine {
namespace {

using ir::Node;
using matcher::Datum;
using matcher::NodeRequest;
using Change = ops::OpsetChange::Kind;

/// Before this, most ops took no negative axis.
constexpr std::int64_t kNegativeAxesSince = 11;

/// Whether the node would mean the same at `opset` just as it is written. Types are checked apart.
bool means_the_same(const Node& node, std::int64_t opset, analysis::Facts& facts) {
  const ir::Schema& from = *node.op->schema;
  const std::optional<ir::Schema> to = ir::Schema::find("", node.op->type, opset);
  if (!to || to == from) return to.has_value();
  const auto is_there = [&](const ir::Attribute& attribute) {
    const bool may_be_negative = opset < kNegativeAxesSince && attribute.name.starts_with("ax");
    return to->attribute(attribute.name) && !may_be_negative;
  };
  return !ops::ever_implies_operands(*node.op) &&
         !ops::crosses({node, facts}, opset, Change::Meaning) &&
         !ops::crosses({node, facts}, opset, Change::Sizes) &&
         std::ranges::all_of(node.attributes, is_there) && node.inputs.size() <= to->max_inputs() &&
         from.min_inputs() == to->min_inputs();
}

/// The node as a rule would write it: by position what both opsets take there, and the rest by
/// keyword.
NodeRequest read(const Node& node, const ir::Op& op, analysis::Facts& facts) {
  const ir::Schema& from = *node.op->schema;
  NodeRequest request{.op = {"", op.type}, .outputs = {}};
  for (const ir::Value* output : node.outputs) request.outputs.push_back(output != nullptr);
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const std::string name(from.input(i).name);
    const ops::Slot slot = ops::slot_of(op, name);
    const bool stays = i < op.schema->max_inputs() && !slot.attribute &&
                       slot.input.value_or(i) == i &&
                       from.input_named(op.schema->input(i).name).value_or(i) == i;
    if (stays && request.inputs.size() == i) {
      request.inputs.emplace_back(node.inputs[i]);
    } else if (node.inputs[i] && !ops::is_placeholder(node, i, facts)) {
      request.keywords.emplace_back(
          name, slot.input ? node.inputs[i]
                           : ops::read_operand(node, name, facts).value_or(node.inputs[i]));
    }
  }
  for (const ir::Attribute& attribute : node.attributes) {
    const Datum meaning = ops::read_operand(node, attribute.name, facts).value_or(Datum());
    request.keywords.emplace_back(attribute.name,
                                  meaning.is_unknown() ? Datum(&attribute) : meaning);
  }
  return request;
}

/// What an old opset only implies has to be said at a newer one, and a default has to be proved to
/// hold at an older one.
void write_out_implied(ops::Conversion& c) {
  for (const std::string_view name : ops::implied_operands(c.node)) {
    Datum implied = c.operand(name);
    if (implied.is_unknown())
      throw Refusal(
          "how it rounds depends on its scales, which are not constants that all enlarge or all "
          "shrink");
    c.set(std::string(name), std::move(implied));
  }
}

void convert(const Node& node, std::int64_t opset, InterfaceEdit& edit) {
  edit.set_opset(opset);
  if (node.op->function || node.op->declared) return edit.carry_over(node);
  // Beyond its last opset, such an op stays only if ONNX has taken it over.
  if (const ops::VendorOp* op = ops::vendor_op(node);
      op && (opset <= op->last_opset || ir::Schema::find("", op->type, opset)))
    return edit.carry_over(node);
  if (!node.op->schema)
    throw Refusal(fmt::format("ONNX does not define it at opset {}, or has withdrawn that version",
                              node.op->opset));
  ops::Conversion conversion{{node, edit.facts()}, opset};
  ops::check_limits(conversion);
  if (!conversion.refusal.empty()) throw Refusal(conversion.refusal);
  if (means_the_same(node, opset, edit.facts())) return edit.carry_over(node);
  if (node.depends_on_caller())
    throw Refusal(
        "what it does depends on its function's caller; inline the function in an earlier run");

  const auto& successor = ops::info_of(node).successor;
  const ir::Op& op = edit.op("", opset >= successor.since ? successor.type : node.op->type);
  NodeRequest request = read(node, op, edit.facts());
  conversion.keywords = std::move(request.keywords);
  write_out_implied(conversion);
  ops::apply_changes(conversion);
  if (!conversion.refusal.empty()) throw Refusal(conversion.refusal);

  request.keywords = std::move(conversion.keywords);
  if (conversion.keeps_only_first_output) request.outputs = {true};
  if (conversion.flattened_at)
    request.inputs[0] =
        add_op(edit, "Flatten", {node.inputs[0]}, {{"axis", *conversion.flattened_at}});
  ir::Values outputs = emit_node(request, edit).outputs;
  if (conversion.flattened_at) {
    const Datum allowzero = opset >= 14 ? Datum(std::int64_t{1}) : matcher::None();
    outputs = {add_op(edit, "Reshape", {outputs[0], add_op(edit, "Shape", {node.inputs[0]})},
                      {{"allowzero", allowzero}})};
  }
  if (node.is_unused()) return edit.remove(node);
  edit.replace_outputs(node, outputs);
}

std::string refusal_of(const Node& node, std::int64_t opset, Editor& editor) {
  return editor.dry_run(*node.graph, [&](InterfaceEdit& edit) { convert(node, opset, edit); });
}

/// For a model that has just come up across a change of sizes, and may declare the old ones.
void drop_inferred_sizes(Editor& editor, const Author& author) {
  editor.walk_graphs([&](const ir::Graph& graph) {
    std::vector<ir::Declaration> kept = graph.value_infos;
    std::erase_if(kept, [](const ir::Declaration& entry) {
      return !entry.value || !entry.value->graph || !entry.value->producer ||
             !entry.value->producer->is_opaque();
    });
    apply_checked(editor, author, graph, [&](Edit& edit) { edit.annotate(std::move(kept)); });
  });
}

/// The outputs, of subgraphs too, that cannot be as they are declared.
std::vector<std::string> misdeclared_outputs(Editor& editor) {
  analysis::Facts& facts = editor.facts();
  std::vector<std::string> names;
  editor.model().for_each_graph([&](const ir::Graph& graph) {
    for (const ir::Value* output : graph.results->inputs) {
      if (contradicts(facts.declared(*output), facts.of(*output).type, facts.dims()))
        names.push_back(output->name);
    }
  });
  return names;
}

void refuse_new_misdeclarations(Editor& editor, std::span<const std::string> known) {
  ErrorList errors(editor.model());
  for (const std::string& name : misdeclared_outputs(editor)) {
    if (std::ranges::count(known, name) > 0) continue;
    errors.add(fmt::format(
        "cannot convert to opset {}: '{}' is declared with a size that counts the last window of a "
        "pool with ceil_mode, which that opset leaves out",
        editor.model().opset(""), name));
  }
  errors.raise();
}

void warn_of_lost_kernels(Editor& editor, const KernelSamples& before, std::int64_t old_opset) {
  if (analysis::is_ahead_of_runtime(editor.model().opset(""))) {
    return editor.warn(fmt::format(
        "ONNX Runtime {} knows opsets up to {}, and will not load the result; take another opset "
        "if that is your runtime",
        analysis::runtime_version(), analysis::kNewestRuntimeOpset));
  }
  const std::vector<std::string> ops =
      lost_kernels(before, sample_kernels(editor.model(), editor.facts(), old_opset),
                   editor.evaluator().worker());
  if (ops.empty()) return;
  editor.warn(
      fmt::format("ONNX Runtime {} has no kernel for {} at opset {}, and will not load the result; "
                  "take another opset if that is your runtime",
                  analysis::runtime_version(), fmt::join(ops, ", "), editor.model().opset("")));
}

std::vector<const Node*> nodes_to_convert(const ir::Model& model, std::int64_t opset) {
  std::vector<const Node*> nodes;
  model.for_each_node([&](const Node& node) {
    if (node.op->domain.empty() && node.op->opset != opset) nodes.push_back(&node);
  });
  return nodes;
}

/// A message for each kind of node that cannot be converted.
std::vector<std::string> describe_obstacles(std::int64_t opset, Editor& editor) {
  std::map<std::pair<std::string, std::string>, std::vector<const Node*>> obstacles;
  for (const Node* node : nodes_to_convert(editor.model(), opset)) {
    const std::string reason = refusal_of(*node, opset, editor);
    if (!reason.empty()) obstacles[{node->op->type, reason}].push_back(node);
  }
  std::vector<std::string> messages;
  for (const auto& [kind, stuck] : obstacles) {
    const std::string others =
        stuck.size() > 1 ? fmt::format(" and {} more", stuck.size() - 1) : "";
    messages.push_back(
        fmt::format("cannot convert {}{}: {}", ir::describe(*stuck[0]), others, kind.second));
  }
  return messages;
}

/// There must be no obstacle.
void convert_model(std::int64_t opset, Editor& editor, const Author& author) {
  const ir::Model& model = editor.model();
  const std::vector<const Node*> nodes = nodes_to_convert(model, opset);
  const std::int64_t old_opset = model.opset("");
  if (nodes.empty() && (old_opset == opset || old_opset == 0)) return;

  const KernelSamples kernels = sample_kernels(model, editor.facts(), opset);
  const auto changes_sizes = [&](const Node* node) {
    return ops::crosses({*node, editor.facts()}, opset, Change::Sizes);
  };
  const bool shrinks_pools = old_opset < opset && std::ranges::any_of(nodes, changes_sizes);
  const std::vector<std::string> misdeclared =
      shrinks_pools ? misdeclared_outputs(editor) : std::vector<std::string>();
  const auto convert_all = [&] {
    editor.change_interface(author, model.main_graph(), [&](InterfaceEdit& edit) {
      edit.set_opset(opset);
      if (const std::int64_t needed = ir::ir_version_for_opset(opset); needed > model.ir_version)
        edit.change_ir_version(needed);
      edit.bind("from", old_opset);
      edit.bind("to", opset);
    });
    for (const Node* node : nodes) {
      if (!node->graph) continue;
      editor.change_interface(author, *node->graph,
                              [&](InterfaceEdit& edit) { convert(*node, opset, edit); });
    }
    if (shrinks_pools) drop_inferred_sizes(editor, author);
  };
  editor.defer_inference([&] { editor.apply_as_one(convert_all); });
  if (shrinks_pools) refuse_new_misdeclarations(editor, misdeclared);
  warn_of_lost_kernels(editor, kernels, old_opset);
  editor.note_interface_change(fmt::format("The opset is now {}, and was {}.", opset, old_opset));
}

void convert_into_range(std::int64_t oldest, std::int64_t newest, Editor& editor,
                        const Author& author) {
  const std::int64_t own = editor.model().opset(""), nearest = std::clamp(own, oldest, newest);
  if (own == nearest) return;
  const std::vector<std::string> obstacles = describe_obstacles(nearest, editor);
  if (obstacles.empty()) return convert_model(nearest, editor, author);
  editor.warn(fmt::format("the model stays at opset {}, though {} suits the target: {}", own,
                          nearest, obstacles.front()));
}

RunPass configure_convert_opset(const Arguments& arguments) {
  const std::int64_t opset = opset_option(arguments, "opset", ir::kOldestOpset);
  return ConvertOpset{opset, /*is_flag=*/arguments.flags() != nullptr};
}

}  // namespace

void ConvertOpset::operator()(Editor& editor, const Author& author) const {
  if (oldest) return convert_into_range(*oldest, opset, editor, author);
  const auto is_obstructed = [&](const ir::Graph* graph) {
    return has_obstacle(*graph, opset, editor);
  };
  if (may_wait && std::ranges::any_of(editor.model().root_graphs(), is_obstructed)) return;
  // Until now, rules were not to fuse what would have to be written out again.
  editor.is_opset_requested |= is_flag;
  ErrorList errors(editor.model());
  for (std::string& message : describe_obstacles(opset, editor)) errors.add(std::move(message));
  errors.raise();
  convert_model(opset, editor, author);
}

std::int64_t opset_option(const Arguments& arguments, const std::string& name,
                          std::int64_t otherwise) {
  const std::int64_t opset = arguments.get<option::Count>(name).value_or(otherwise);
  if (const std::int64_t newest = ir::Schema::newest_opset("");
      opset < ir::kOldestOpset || opset > newest) {
    arguments.reject(name, fmt::format("cannot convert to opset {}: regraft knows {} to {}", opset,
                                       ir::kOldestOpset, newest));
  }
  return opset;
}

bool is_obstacle(const Node& node, std::int64_t opset, Editor& editor) {
  return node.op->domain.empty() && node.op->opset > opset &&
         !refusal_of(node, opset, editor).empty();
}

bool has_obstacle(const ir::Graph& graph, std::int64_t opset, Editor& editor) {
  bool is_found = false;
  ir::for_each_node(
      graph, [&](const Node& node) { is_found = is_found || is_obstacle(node, opset, editor); });
  return is_found;
}

Pass convert_opset_pass() {
  return {.id = "convert-opset",
          .why = "Moves the model to another opset of ONNX's own domain.",
          .options = {{.name = "opset",
                       .initial = option::Count(),
                       .help = "The opset to convert the model to.",
                       .is_required = true,
                       .schema = R"({"minimum": 7})",
                       .flag = "--opset",
                       .form = "N",
                       .keyword = "opset",
                       .field = field_at(&RewriteOptions::opset)}},
          .configure = configure_convert_opset,
          .runs_once = true,
          .order = 50};
}

}  // namespace regraft::engine
