#include "verify/models/bypass.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/driver/driver.h"
#include "engine/edit/ports.h"

namespace regraft::verify {

using engine::RequestedChange;

std::optional<Comparison> compare_around_regions(ir::Model model, std::size_t step,
                                                 std::span<const RequestedChange> requested_changes,
                                                 const Expectation& expectation,
                                                 const Tolerance& tolerance) {
  std::vector<std::string> inputs = engine::names_of(engine::inputs_of(model));
  std::vector<std::string> outputs = engine::names_of(engine::outputs_of(model));
  std::map<std::string, std::string> origins;
  std::vector<std::string> notes;
  for (const RequestedChange& each : requested_changes) {
    const auto* region = each.as<RequestedChange::Region>();
    if (!region || each.step > step) continue;
    const auto open_up = [&](const ir::Values& values, const std::vector<std::string>& old_names,
                             std::vector<std::string>& ports) {
      for (std::size_t i = 0; i < std::min(values.size(), old_names.size()); ++i) {
        if (!values[i] || !values[i]->producer) continue;
        origins.emplace(values[i]->name, expectation.origin(old_names[i], each.step));
        if (std::ranges::count(ports, values[i]->name) == 0) ports.push_back(values[i]->name);
      }
    };
    for (const ir::Node& node : model.main_graph()) {
      if (node.id != region->node || !node.is_opaque()) continue;
      open_up(node.inputs, region->inputs, outputs);
      open_up(node.outputs, region->outputs, inputs);
      notes.push_back(fmt::format("{} is not run; only what lies before and after it is compared",
                                  ir::describe(node)));
    }
  }
  if (notes.empty()) return std::nullopt;
  try {
    engine::run_target(model, engine::Target(),
                       {.inputs = inputs,
                        .outputs = outputs,
                        .trust_dim_names = model.trusts_dim_names,
                        .detailed_audit = false});
  } catch (const Error&) {
    return std::nullopt;
  }
  Comparison comparison = expectation.after(step, model, origins).compare(model, tolerance);
  std::ranges::copy(notes, std::back_inserter(comparison.notes));
  return comparison;
}

}  // namespace regraft::verify
