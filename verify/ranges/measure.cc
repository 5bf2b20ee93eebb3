#include "verify/ranges/measure.h"

#include <algorithm>
#include <utility>

#include "graph/io/save.h"
#include "graph/platform/signals.h"
#include "verify/models/reference.h"
#include "verify/ranges/probes.h"

namespace regraft::verify {
namespace {

engine::Ranges float32_ranges(const ir::Model& model, const CompareOptions& options,
                              const Renames& renames) try {
  analysis::Worker worker = worker_for(options);
  const analysis::Facts facts(model, analysis::Basis::Declarations);
  const Samples samples = range_samples(model, facts, options, renames);
  return measure_ranges(worker, model, facts, ir::DType::Float32, samples, Rounding::None).ranges;
} catch (const analysis::RuntimeError& error) {
  return {.obstacle = std::string("the model cannot be run: ") + error.what()};
} catch (const analysis::Aborted& error) {
  return {.obstacle = error.diagnostics().front().message};
}

}  // namespace

std::vector<const ir::Value*> variables_of(const ir::Model& model, const analysis::Facts& facts,
                                           ir::DType dtype) {
  std::vector<const ir::Value*> variables;
  const auto add = [&](const ir::Value* value) {
    if (!value || !value->graph || facts.of(*value).constant) return;
    const ir::Type& type = facts.of(*value).type;
    if (type.kind == ir::Type::Kind::Tensor && type.dtype == dtype) variables.push_back(value);
  };
  const auto add_inputs = [&](const ir::Graph& graph) {
    for (const ir::Declaration& input : graph.inputs) add(input.value);
  };
  add_inputs(model.main_graph());
  ir::for_each_node(model.main_graph(), [&](const ir::Node& node) {
    ir::for_each_subgraph(node, add_inputs);
    std::ranges::for_each(node.outputs, add);
  });
  return variables;
}

Measurement measure_ranges(analysis::Worker& worker, const ir::Model& model,
                           const analysis::Facts& facts, ir::DType dtype, const Samples& samples,
                           Rounding rounding) {
  if (samples.empty()) throw analysis::RuntimeError("it runs on none of the samples");
  Widened wide = widen(model, facts, rounding);
  std::vector<const ir::Value*> probed;
  absl::flat_hash_map<const ir::Value*, std::uint32_t> source_ids;
  for (const ir::Value* value : variables_of(model, facts, dtype))
    source_ids[probed.emplace_back(wide.copies.at(value))] = value->id;
  wide.model.declare(model.declared_ops());
  Meanings(worker).substitute(wide.model);
  probed = add_probes(wide.model, probed);

  constexpr std::uint64_t kLargestFile = 256U << 20U;  // The runtime maps the rest from disk.
  const TemporaryFolder folder;
  analysis::EncodedModel encoded{.file = folder.path() / "model.onnx"};
  encoded.file_size = ir::save_model(wide.model, encoded.file, kLargestFile).size;
  const std::unique_ptr<analysis::Session> session = worker.load(encoded);

  Measurement result;
  for (const analysis::Session::Feeds& sample : samples) {
    std::vector<ir::TensorRef>& outputs = result.outputs.emplace_back();
    try {
      outputs = session->run(sample);
    } catch (const analysis::RuntimeError&) {
      if (result.ranges.runs == 0) throw;
      continue;
    }
    ++result.ranges.runs;
    if (probed.empty()) continue;
    const ir::Elements report(*outputs.back());
    outputs.pop_back();
    for (std::int64_t i = 0; i < report.size(); ++i) {
      const double peak = ir::to_double(report[i]);
      if (!(peak > 0)) continue;
      engine::Peaks& peaks = result.ranges.by_value[source_ids.at(probed.at(i))];
      peaks = {std::min(peaks.lowest, peak), std::max(peaks.highest, peak)};
    }
  }
  return result;
}

engine::Ranges SampledRanges::measure(const ir::Model& model, std::size_t step) {
  if (options_ && !by_step_.contains(step))
    by_step_.emplace(step, float32_ranges(model, *options_, renames_));
  const auto found = by_step_.find(step);
  return found == by_step_.end() ? engine::Ranges() : found->second;
}

}  // namespace regraft::verify
