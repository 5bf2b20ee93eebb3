#include "verify/ranges/measure.h"

#include <algorithm>
#include <utility>

#include "engine/edit/ports.h"
#include "graph/io/load.h"
#include "graph/io/save.h"
#include "graph/platform/signals.h"
#include "verify/models/compare.h"
#include "verify/ranges/probes.h"

namespace regraft::verify {
namespace {

using Feeds = analysis::Session::Feeds;

/// Null if the tensor has another shape, or elements that the declared type lacks.
ir::TensorRef fitted(const ir::TensorRef& tensor, std::string_view declaration) {
  const ir::Type type = ir::declared_type(declaration, [](std::string_view) { return ir::Dim(); });
  const auto takes = [](ir::Dim dim, std::int64_t size) { return !dim.is_known() || dim == size; };
  if (type.shape && !std::ranges::equal(*type.shape, tensor->dims, takes)) return nullptr;
  if (type.dtype == tensor->dtype) return tensor;
  if (!ir::Elements::readable(tensor->dtype) || !ir::Elements::readable(type.dtype)) return nullptr;
  const ir::Elements elements(*tensor);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) numbers.push_back(elements[i]);
  return ir::make_tensor(type.dtype, tensor->dims, numbers);
}

/// A sample of the model as it was loaded, for the model as it is.
std::optional<Feeds> carried_over(const Feeds& sample, const ir::Model& model,
                                  const Renames& renames) {
  std::map<std::string, ir::TensorRef> given;
  for (const auto& [name, tensor] : sample)
    given[renames.contains(name) ? renames.at(name) : name] = tensor;
  Feeds feeds;
  for (const auto& [input, declaration] : engine::inputs_of(model)) {
    const auto found = given.find(input->name);
    if (found == given.end() && (input->initializer || input->sparse_initializer)) continue;
    ir::TensorRef tensor = found == given.end() ? nullptr : fitted(found->second, declaration);
    if (!tensor) return std::nullopt;
    feeds.emplace_back(input->name, std::move(tensor));
  }
  return feeds;
}

engine::Ranges float32_ranges(const ir::Model& model, const CompareOptions& options,
                              const Renames& renames) try {
  analysis::Worker worker = worker_for(options);
  const Samples samples = samples_for(worker, model, options, renames);
  if (samples.empty()) return {.obstacle = "ONNX Runtime does not run the model on the samples"};
  const analysis::Facts facts(model, analysis::Basis::Declarations);
  return measure_ranges(worker, model, facts, ir::DType::Float32, samples, Rounding::None).ranges;
} catch (const analysis::RuntimeError& error) {
  return {.obstacle = std::string("ONNX Runtime does not run the model: ") + error.what()};
} catch (const analysis::Aborted& error) {
  return {.obstacle = error.diagnostics().front().message};
}

}  // namespace

Samples samples_for(analysis::Worker& worker, const ir::Model& model, const CompareOptions& options,
                    const Renames& renames) {
  try {
    if (renames.empty()) return sample_inputs(worker, model, options);
  } catch (const analysis::Aborted&) {
    throw;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): they may fit the inputs as they were.
  }
  Samples samples;
  for (const Feeds& sample : sample_inputs(worker, ir::reload_model(model), options)) {
    if (auto feeds = carried_over(sample, model, renames)) samples.push_back(std::move(*feeds));
  }
  if (!samples.empty()) return samples;
  return sample_inputs(worker, model, {.on_wait = options.on_wait});
}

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
  Widened wide = widen(model, facts, rounding);
  std::vector<const ir::Value*> probed;
  absl::flat_hash_map<const ir::Value*, std::uint32_t> source_ids;
  for (const ir::Value* value : variables_of(model, facts, dtype))
    source_ids[probed.emplace_back(wide.copies.at(value))] = value->id;
  probed = add_probes(wide.model, probed);

  constexpr std::uint64_t kLargestFile = 256U << 20U;  // The runtime maps the rest from disk.
  const TemporaryFolder folder;
  analysis::EncodedModel encoded{.file = folder.path() / "model.onnx"};
  encoded.file_size = ir::save_model(wide.model, encoded.file, kLargestFile).size;
  const std::unique_ptr<analysis::Session> session = worker.load(encoded);

  Measurement result{.ranges = {.runs = samples.size()}};
  for (const Feeds& sample : samples) {
    std::vector<ir::TensorRef>& outputs = result.outputs.emplace_back(session->run(sample));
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
