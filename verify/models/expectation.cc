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

const RequestedChange::Cut* cut_in(std::span<const RequestedChange> changes) {
  return changes.empty() ? nullptr : changes[0].as<RequestedChange::Cut>();
}

}  // namespace

Expectation::Expectation(Context& context, ir::Model original, Form form,
                         std::span<const RequestedChange> requested_changes,
                         const CompareOptions& options)
    : requested_changes_(requested_changes),
      has_retyped_(
          std::ranges::any_of(requested_changes, &RequestedChange::as<RequestedChange::Retyped>)),
      original_(with_inner_outputs(std::move(original))),
      reference_(context, original_, cut_in(requested_changes) ? Form::Any : form, options) {
  if (!obstacle().empty()) return;
  for (const auto& [feeding, outputs] : reference_.runs()) {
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

/// The tensors at a cut are read off the original.
ir::Model Expectation::with_inner_outputs(ir::Model model) const {
  const RequestedChange::Cut* cut = cut_in(requested_changes_);
  if (!cut) return model;
  std::vector<std::string> names = cut->new_inputs;
  names.insert(names.end(), cut->outputs.begin(), cut->outputs.end());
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

Sample Expectation::sample_of(Feeding feeding,
                              std::span<const analysis::RuntimeValue> outputs) const {
  const analysis::Session::Inputs inputs = std::exchange(feeding.inputs, {});
  Sample sample{std::move(feeding), {inputs.begin(), inputs.end()}};
  for (std::size_t i = 0; i < outputs.size(); ++i)
    sample.values.emplace(original_.main_graph().results->inputs[i]->name, outputs[i]);
  return sample;
}

Sample Expectation::run(Feeding feeding) {
  for (const RequestedChange& each : requested_changes_) {
    const auto* retyped = each.as<RequestedChange::Retyped>();
    for (auto& [name, value] : feeding.inputs) {
      if (!retyped || !value.tensor || name != origin(retyped->name, each.step)) continue;
      const ir::TensorRef there = converted(value.tensor, retyped->to);
      if (there) value.tensor = converted(there, value.tensor->dtype);
      if (!value.tensor) throw analysis::RuntimeError("no values suit both types");
    }
  }
  if (!session_) session_ = reference_.load();
  return sample_of(feeding, session_->run_values(feeding.inputs));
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
    const Feeder feeder = Feeder::for_samples(original_, options).front();
    for (Recipe recipe = first.feeding.recipe; !axes.empty() && entries.size() < kEntries;
         ++recipe.seed) {
      Feeding feeding = feeder.make(recipe);
      for (std::size_t i = 0; i < feeding.inputs.size(); ++i) {
        if (!axes.contains(feeding.inputs[i].first)) feeding.inputs[i] = first.feeding.inputs[i];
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
  std::string& sizes = batch->feeding.sizes;
  sizes += fmt::format("{}{}={}, against {} runs of the original", sizes.empty() ? "" : ", ",
                       freed.name, kEntries * freed.old_size, kEntries);
  samples_.emplace(step, std::move(*batch));
}

Tolerance Expectation::widened(Tolerance tolerance) const {
  for (const RequestedChange& each : requested_changes_) {
    if (const auto* precision = each.as<RequestedChange::Precision>())
      tolerance.least_fraction = std::max(tolerance.least_fraction, fraction_for(precision->half));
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

Reference Expectation::after(std::size_t step, const ir::Model& stand_in) const {
  if (std::ranges::none_of(requested_changes_, &RequestedChange::changes_interface))
    return reference_;
  std::vector<Reference::Run> runs;
  std::string obstacle = "the original does not run on inputs that suit the new types";
  for (const auto& [first_step, sample] : samples_) {
    if (first_step > step) break;
    const auto value_for =
        [&](const ir::Declaration& port) -> std::optional<analysis::RuntimeValue> {
      const auto found = sample.values.find(origin(port.value->name, step));
      if (found == sample.values.end()) return std::nullopt;
      if (!has_retyped_ || !found->second.tensor) return found->second;
      ir::TensorRef retyped = converted(found->second.tensor, ir::declared_type(port.body).dtype);
      return retyped ? std::optional<analysis::RuntimeValue>(std::move(retyped)) : std::nullopt;
    };
    Reference::Run run{sample.feeding};
    const ir::Value* lacking = nullptr;
    for (const ir::Declaration& input : engine::inputs_of(stand_in)) {
      if (auto value = value_for(input)) {
        run.feeding.inputs.emplace_back(input.value->name, std::move(*value));
      } else if (!input.value->has_initializer()) {
        lacking = input.value;
      }
    }
    for (const ir::Declaration& output : engine::outputs_of(stand_in)) {
      const auto value = value_for(output);
      if (!value) lacking = output.value;
      run.outputs.push_back(value.value_or(analysis::RuntimeValue()));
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
