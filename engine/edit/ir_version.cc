#include "engine/edit/ir_version.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/ports.h"
#include "graph/ir/versions.h"

namespace regraft::engine {
namespace {

std::int64_t version_to_declare(std::string_view declaration) {
  return ir::ir_version_for(ir::declared_type(declaration));
}

void raise_for_declarations(Edit& edit) {
  const Edit::Changes& changes = edit.changes();
  std::int64_t needed = 0;
  for (const auto* list : {&changes.input_declarations, &changes.output_declarations}) {
    for (const auto& [index, body] : *list) needed = std::max(needed, version_to_declare(body));
  }
  for (const auto* list : {&changes.inputs, &changes.outputs}) {
    for (const auto& [value, body] : list->value_or(std::vector<ir::Declaration>()))
      needed = std::max(needed, version_to_declare(body));
  }
  if (changes.ir_version || needed <= edit.model().ir_version) return;
  // A model that is already ahead of its version is no worse off.
  const auto is_ahead = [&](const ir::Declaration& port) {
    return version_to_declare(port.body) >= needed;
  };
  if (std::ranges::none_of(inputs_of(edit.model()), is_ahead) &&
      std::ranges::none_of(outputs_of(edit.model()), is_ahead))
    edit.set_ir_version(needed);
}

/// Whether the edit reads or replaces a value of this type. With `is_stored`, that must be a
/// constant: ONNX's checker minds the types in the file, and not those that nodes compute.
bool is_at_hand(ir::DType dtype, bool is_stored, const Edit& edit, const Plan& plan) {
  const auto has_it = [&](const ir::Value* value) {
    if (!value || !value->graph) return false;
    const analysis::Fact& fact = edit.facts().of(*value);
    return fact.type.dtype == dtype && (!is_stored || fact.constant);
  };
  const auto reads_it = [&](const ir::Node* node) {
    return node && std::ranges::any_of(node->inputs, has_it);
  };
  const auto had_it = [&](const Plan::Replacement& each) {
    return has_it(each.old) || reads_it(each.old->producer);
  };
  return std::ranges::any_of(plan.replacements, had_it) ||
         std::ranges::any_of(plan.nodes, reads_it);
}

}  // namespace

void fit_ir_version(Edit& edit, const Plan& plan) {
  raise_for_declarations(edit);
  const std::int64_t version = edit.changes().ir_version.value_or(edit.model().ir_version);
  const auto check = [&](ir::DType dtype, bool is_stored) {
    const std::int64_t needed = ir::ir_version_for(dtype);
    if (needed <= version || is_at_hand(dtype, is_stored, edit, plan)) return;
    throw Refusal(fmt::format("IR version {} lacks the element type {}; add --ir-version {}",
                              version, ir::info(dtype).name, needed));
  };
  const auto check_constant = [&](const ir::Value* value) {
    if (value && !value->graph && value->initializer) check(value->initializer->dtype, true);
  };
  for (const Plan::Replacement& each : plan.replacements) check_constant(each.replacement);
  // A copy of one of the model's nodes brings in nothing new.
  if (!edit.changes().copied_graphs.empty()) return;
  for (const ir::Node* node : plan.nodes) {
    if (node->graph) continue;
    std::ranges::for_each(node->inputs, check_constant);
    for (const ir::Attribute& attribute : node->attributes) {
      for (const ir::TensorRef& tensor : attribute.all<ir::TensorRef>()) check(tensor->dtype, true);
    }
    for (const ir::Value* output : node->outputs) {
      if (output) check(edit.facts().of(*output).type.dtype, false);
    }
  }
}

void Edit::change_ir_version(std::int64_t version) {
  set_ir_version(version);
  if ((version < ir::kDefaultsSince) == (model_.ir_version < ir::kDefaultsSince)) return;
  std::vector<ir::Declaration>& inputs = changes_.inputs.emplace(inputs_of(model_));
  for (const ir::Value* value : model_.main_graph().initializers) {
    if (version < ir::kDefaultsSince && value->graph)
      inputs.push_back({value, facts_.declaration(facts_.of(*value).type)});
  }
}

}  // namespace regraft::engine
