#include "verify/verdict/new_ends.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/edit/ports.h"
#include "engine/passes/named_tensors.h"
#include "graph/facts/thresholds.h"
#include "verify/models/appender.h"

namespace regraft::verify {
namespace {

bool takes(const ir::Model& model, const CompareOptions& given) try {
  Feeder::for_samples(model, given);
  return true;
} catch (const Error&) {
  return false;
}

/// Shows each array, sample and size to `is_dropped` alone. Returns the names of those that go.
std::set<std::string> drop_given(CompareOptions& options,
                                 absl::FunctionRef<bool(const CompareOptions&)> is_dropped) {
  std::set<std::string> names;
  const auto drop_from = [&](auto member, auto name_of) {
    std::erase_if(options.*member, [&](const auto& entry) {
      CompareOptions alone;
      alone.*member = {entry};
      if (!is_dropped(alone)) return false;
      names.insert(name_of(entry));
      return true;
    });
  };
  const auto key = [](const auto& entry) { return entry.first; };
  drop_from(&CompareOptions::feeds, key);
  drop_from(&CompareOptions::dims, key);
  drop_from(&CompareOptions::shapes, key);
  drop_from(&CompareOptions::samples, [](const Source& sample) { return sample.path.string(); });
  return names;
}

/// A Cast at the graph's end, which takes the value's name.
const ir::Value& cast_to(ir::DType dtype, const ir::Value& value, ir::Model& model) {
  const ir::Graph& graph = model.main_graph();
  const ir::Value& result = *Appender(model, graph).cast(&value, dtype);
  model.set_name(result, value.name, graph);
  model.set_name(value, model.value_names.fresh(value.name), graph);
  return result;
}

void replace_outputs(ir::Model& model, const std::vector<ir::Declaration>& outputs) {
  ir::Graph& graph = model.edit(model.main_graph());
  model.drop_inputs(*graph.results);
  graph.output_declarations.clear();
  for (const auto& [value, body] : outputs) {
    model.take_value_info(*value);
    model.add_input(*graph.results, value);
    graph.output_declarations.push_back(body);
  }
}

/// Gives both models those of the tensors as their outputs that they have alike, and that a step
/// reads. False if there is none.
bool expose(const std::vector<std::string>& names, ir::Model& before, ir::Model& after) {
  const engine::NamedTensors old_tensors(before), new_tensors(after);
  const analysis::Facts old_facts(before), new_facts(after);
  const auto sizes_differ = [](ir::Dim a, ir::Dim b) {
    return a.is_constant() && b.is_constant() && a != b;
  };
  std::vector<ir::Declaration> old_outputs, new_outputs;
  for (const std::string& name : names) {
    const ir::Value* old = old_tensors.find(name);
    const ir::Value* heir = new_tensors.find(name);
    if (!old || !heir || old->graph->owner || heir->graph->owner || !heir->producer ||
        engine::find_named(old_outputs, name) || !analysis::is_thresholded(*old, old_facts))
      continue;
    const ir::Type& type = old_facts.of(*old).type;
    const ir::Type& now = new_facts.of(*heir).type;
    // A pass may have given the tensor another rank, or another precision.
    if (!type.shape || !now.shape || !ir::is_float(type.dtype) || !ir::is_float(now.dtype) ||
        analysis::differs(type, ir::Type::tensor(type.dtype, now.shape), sizes_differ))
      continue;
    const std::string body =
        old_facts.declaration(ir::Type::tensor(type.dtype, ir::Shape(type.shape->size())));
    old_outputs.push_back({old, body});
    new_outputs.push_back(
        {now.dtype == type.dtype ? heir : &cast_to(type.dtype, *heir, after), body});
  }
  replace_outputs(before, old_outputs);
  replace_outputs(after, new_outputs);
  return !old_outputs.empty();
}

}  // namespace

NewEnds::NewEnds(const Replay& run) : run_(run) {
  for (const engine::RequestedChange& each : run.audit.firing_log().requested_changes) {
    const auto* ends = each.as<engine::RequestedChange::Ends>();
    if (ends) firings_.push_back({each.step, ends});
    if (ends && ends->changes_inputs) input_steps_.push_back(each.step);
  }
}

void NewEnds::disclose(Comparison& comparison) const {
  std::vector<std::string>& rules = comparison.trusted;
  for (const auto& [step, ends] : firings_) {
    if (std::ranges::count(rules, ends->rule) == 0) rules.push_back(ends->rule);
  }
  if (rules.empty()) return;
  comparison.notes.push_back(fmt::format(
      "what '{}' {} at the model's ends is taken on trust; all between the new ends is compared",
      fmt::join(rules, "' and '"), rules.size() == 1 ? "does" : "do"));
}

bool NewEnds::has_made(const std::string& output, std::size_t step) const {
  return std::ranges::any_of(firings_, [&](const Firing& firing) {
    return firing.step <= step && std::ranges::count(firing.ends->new_outputs, output) > 0;
  });
}

bool NewEnds::has_changed_inputs(std::size_t step) const {
  return !input_steps_.empty() && input_steps_.front() <= step;
}

std::vector<std::string> NewEnds::former_outputs(std::size_t step) const {
  std::vector<std::string> names;
  for (const Firing& firing : firings_) {
    if (firing.step <= step)
      std::ranges::copy(firing.ends->former_outputs, std::back_inserter(names));
  }
  return names;
}

void NewEnds::fit(CompareOptions& options, const ir::Model& model, std::size_t step,
                  std::vector<std::string>& notes) const {
  if (input_steps_.empty() || (options.feeds.empty() && options.dims.empty() &&
                               options.shapes.empty() && options.samples.empty()))
    return;
  const ir::Model before = run_.after(input_steps_.front() - 1).model;
  const ir::Model after = run_.after(input_steps_.back()).model;
  if (!has_changed_inputs(step)) {
    drop_given(options, [&](const auto& one) { return takes(after, one) && !takes(before, one); });
    return;
  }
  // What no model takes is a mistake, which the comparison reports.
  const ir::Model loaded = run_.after(0).model;
  std::set<std::string> unused = drop_given(options, [&](const CompareOptions& one) {
    return !takes(model, one) && (takes(loaded, one) || takes(before, one) || takes(after, one));
  });
  if (step < input_steps_.back()) return;
  const std::vector<std::string> inputs = engine::names_of(engine::inputs_of(model));
  const std::vector<GivenSample> samples = given_samples(options, inputs);
  for (const auto& [name, array] : samples.front()) {
    if (std::ranges::count(inputs, name) == 0) unused.insert(name);
  }
  if (unused.empty()) return;
  notes.push_back(
      fmt::format("what is given as '{}' does not fit the new inputs ({}), and is not "
                  "used for them; --input takes those too",
                  fmt::join(unused, "', '"), fmt::join(inputs, ", ")));
}

std::optional<FormerOutputs> NewEnds::compare_former_outputs(Context& context,
                                                             const Reference& reference,
                                                             std::size_t first_step,
                                                             ir::Model before, ir::Model after,
                                                             const Tolerance& tolerance) const try {
  if (!expose(former_outputs(first_step), before, after)) return std::nullopt;
  context.begin("comparing the former outputs");
  std::vector<Reference::Run> runs;
  {
    const auto session = Noise(before).load(context.worker(), before,
                                            context.meanings().exported(before, "the original"));
    for (const Reference::Run& run : reference.runs())
      runs.push_back({run.feeding, session->run_values(run.feeding.inputs)});
  }
  const Reference inner = reference.restated(before, std::move(runs), "");
  const OutputCheck check = inner.compare(after, Form::Any, tolerance, /*is_rewrite=*/true);
  if (check.comparison.outputs.empty()) return std::nullopt;
  if (!check.differences.empty()) {
    const auto left = inner.beyond_sensitivity(check.differences, tolerance);
    if (left.empty()) return std::nullopt;
    return FormerOutputs{.difference = "the former " + left.front().reason};
  }
  std::vector<std::string> errors;
  for (const Comparison::Output& output : check.comparison.outputs)
    errors.push_back(fmt::format("'{}' within {:.2g}", output.name, output.largest_error));
  return FormerOutputs{
      .agreement = fmt::format("the former outputs agree too: {}", fmt::join(errors, ", "))};
} catch (const analysis::RuntimeError&) {
  return std::nullopt;
}

}  // namespace regraft::verify
