#include "verify/models/expectation.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "engine/edit/ports.h"
#include "engine/passes/named_tensors.h"
#include "graph/ir/interface.h"

namespace regraft::verify {
namespace {

using engine::RequestedChange;

ir::DType dtype_in(std::string_view declaration) {
  return ir::declared_type(declaration, [](std::string_view) { return ir::Dim(); }).dtype;
}

}  // namespace

Expectation::Expectation(analysis::Worker& worker, ir::Model original,
                         std::span<const RequestedChange> requested_changes,
                         const CompareOptions& options)
    : requested_changes_(requested_changes),
      has_retyped_(
          std::ranges::any_of(requested_changes, &RequestedChange::as<RequestedChange::Retyped>)),
      original_(with_inner_outputs(std::move(original))),
      reference_(worker, original_, options) {
  if (!obstacle().empty()) return;
  for (const auto& [feeding, outputs, recipe] : reference_.runs()) {
    try {
      samples_.emplace(0, has_retyped_ ? run(feeding) : sample_of(feeding, outputs));
    } catch (const analysis::RuntimeError&) {  // NOLINT(*-empty-catch): the other runs remain.
    }
  }
  for (const RequestedChange& each : requested_changes) {
    if (const auto* freed = each.as<RequestedChange::Freed>())
      add_batch(each.step, *freed, options);
  }
  session_.reset();
}

/// The tensors at a cut and at the ends of a region are read off the original.
ir::Model Expectation::with_inner_outputs(ir::Model model) const {
  std::vector<std::string> names;
  for (const RequestedChange& each : requested_changes_) {
    const auto add = [&](const std::vector<std::string>& inputs, const auto& outputs) {
      for (const std::string& name : inputs) names.push_back(origin(name, each.step));
      for (const std::string& name : outputs) names.push_back(origin(name, each.step));
    };
    if (const auto* cut = each.as<RequestedChange::Cut>()) add(cut->new_inputs, cut->outputs);
    if (const auto* region = each.as<RequestedChange::Region>())
      add(region->inputs, region->outputs);
  }
  if (names.empty()) return model;
  const engine::NamedTensors tensors(model);
  const analysis::Facts facts(model, analysis::Basis::Declarations);
  ir::Graph& graph = model.edit(model.main_graph());
  for (const std::string& name : names) {
    const ir::Value* value = tensors.find(name);
    if (!value || value->graph != &graph || analysis::is_graph_output(*value)) continue;
    graph.output_declarations.push_back(
        model.take_value_info(*value).value_or(facts.declaration(facts.of(*value).type)));
    model.add_input(*graph.results, value);
  }
  return model;
}

Sample Expectation::sample_of(const Feeding& feeding,
                              std::span<const ir::TensorRef> outputs) const {
  Sample sample{feeding.sizes, {feeding.feeds.begin(), feeding.feeds.end()}};
  for (std::size_t i = 0; i < outputs.size(); ++i)
    sample.tensors.emplace(original_.main_graph().results->inputs[i]->name, outputs[i]);
  return sample;
}

Sample Expectation::run(Feeding feeding) {
  for (const RequestedChange& each : requested_changes_) {
    const auto* retyped = each.as<RequestedChange::Retyped>();
    for (auto& [name, tensor] : feeding.feeds) {
      if (!retyped || name != origin(retyped->name, each.step)) continue;
      const ir::TensorRef there = converted(tensor, retyped->to);
      if (there) tensor = converted(there, tensor->dtype);
      if (!tensor) throw analysis::RuntimeError("no values suit both types");
    }
  }
  if (!session_) session_ = reference_.load();
  return sample_of(feeding, session_->run(feeding.feeds));
}

/// A batch has to give what its entries give one by one.
void Expectation::add_batch(std::size_t step, const RequestedChange::Freed& freed,
                            const CompareOptions& options) {
  constexpr std::size_t kEntries = 3;
  std::map<std::string, std::size_t> axes;
  for (const auto& [name, axis] : freed.batch_axes) axes.emplace(origin(name, step), axis);
  const Reference::Run& first = reference_.runs().front();
  std::vector<Sample> entries;
  try {
    const Feeder feeder(original_, options);
    for (Recipe recipe = first.recipe; !axes.empty() && recipe.entry < kEntries; ++recipe.entry) {
      Feeding feeding = feeder.make(recipe);
      for (std::size_t i = 0; i < feeding.feeds.size(); ++i) {
        if (!axes.contains(feeding.feeds[i].first)) feeding.feeds[i] = first.feeding.feeds[i];
      }
      entries.push_back(run(std::move(feeding)));
    }
  } catch (const analysis::RuntimeError&) {
    entries.clear();
  }
  std::optional<Sample> batch = entries.empty() ? std::nullopt : stacked(entries, axes);
  if (!batch) {
    notes_.push_back(fmt::format("the original takes only {}={}, so no other size is compared",
                                 freed.name, freed.old_size));
    return;
  }
  batch->sizes +=
      fmt::format("{}{}={}, against {} runs of the original", batch->sizes.empty() ? "" : ", ",
                  freed.name, kEntries * freed.old_size, kEntries);
  samples_.emplace(step, std::move(*batch));
}

Tolerance Expectation::widened(Tolerance tolerance) const {
  for (const RequestedChange& each : requested_changes_) {
    if (each.as<RequestedChange::Halved>()) tolerance.least_fraction = 0.02;
    // The runtime sums in another order at another size.
    if (each.as<RequestedChange::Freed>())
      tolerance.fidelity = std::max(tolerance.fidelity, Fidelity::Rounding);
    const auto* retyped = each.as<RequestedChange::Retyped>();
    if (retyped && !retyped->is_input && ir::is_float(retyped->from) &&
        ir::info(retyped->from).mantissa_bits <
            ir::info(tolerance.widened_from.value_or(ir::DType::Float64)).mantissa_bits)
      tolerance.widened_from = retyped->from;
  }
  return tolerance;
}

std::string Expectation::origin(std::string name, std::size_t step) const {
  for (const RequestedChange& each : requested_changes_ | std::views::reverse) {
    const auto* renamed = each.as<RequestedChange::Renamed>();
    if (!renamed || each.step > step) continue;
    const auto entry = std::ranges::find_if(renamed->new_names,
                                            [&](const auto& pair) { return pair.second == name; });
    if (entry != renamed->new_names.end()) name = entry->first;
  }
  return name;
}

Reference Expectation::after(std::size_t step, const ir::Model& stand_in,
                             const std::map<std::string, std::string>& inner) const {
  std::vector<Reference::Run> runs;
  std::string obstacle = "the original does not run on inputs that suit the new types";
  for (const auto& [first_step, sample] : samples_) {
    // Nothing says where an inner tensor has the batch.
    if (first_step > (inner.empty() ? step : 0)) break;
    const auto tensor_for = [&](const ir::Declaration& port) {
      const std::string& name = port.value->name;
      const auto found =
          sample.tensors.find(inner.contains(name) ? inner.at(name) : origin(name, step));
      if (found == sample.tensors.end()) return ir::TensorRef();
      return has_retyped_ ? converted(found->second, dtype_in(port.body)) : found->second;
    };
    Reference::Run run{.feeding = {.sizes = sample.sizes}};
    const ir::Value* lacking = nullptr;
    for (const ir::Declaration& input : engine::inputs_of(stand_in)) {
      if (ir::TensorRef tensor = tensor_for(input)) {
        run.feeding.feeds.emplace_back(input.value->name, std::move(tensor));
      } else if (!input.value->initializer && !input.value->sparse_initializer) {
        lacking = input.value;
      }
    }
    for (const ir::Declaration& output : engine::outputs_of(stand_in)) {
      if (!run.outputs.emplace_back(tensor_for(output))) lacking = output.value;
    }
    if (lacking) {
      obstacle = fmt::format("the original gives no values for '{}'", lacking->name);
    } else {
      runs.push_back(std::move(run));
    }
  }
  return reference_.restated(stand_in, std::move(runs), std::move(obstacle));
}

}  // namespace regraft::verify
