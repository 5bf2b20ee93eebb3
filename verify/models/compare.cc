#include "verify/models/compare.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "graph/execute/evaluator.h"
#include "graph/ir/declaration.h"
#include "graph/platform/system.h"
#include "graph/support/dice.h"
#include "verify/models/exported.h"
#include "verify/models/interface.h"

namespace regraft::verify {
namespace {

using analysis::RuntimeError;
using analysis::Session;
using Verdict = Comparison::Verdict;

constexpr const char* kOriginal = "the original";

/// The runtime's message on one line, without the places in its own sources.
std::string one_line(const RuntimeError& error) {
  std::string words = error.what();
  RE2::GlobalReplace(&words, R"(\S*/\S+\.(?:cc|h):\d+ .*?\)(?: const)?(?: \[with .*?\])? )", "");
  RE2::GlobalReplace(&words, R"(Load model from \S+ failed:)", "");
  RE2::GlobalReplace(&words, R"(\s+)", " ");
  RE2::Replace(&words, R"([ .]+$)", "");
  return words;
}

std::string find_random_node(const ir::Model& model) {
  const analysis::Facts facts(model, analysis::Basis::Declarations);
  std::string found;
  model.for_each_node([&](const ir::Node& node) {
    if (found.empty() && !node.is_opaque() && !node.has_subgraphs() && !node.is_unused() &&
        !analysis::is_deterministic(node, facts))
      found = fmt::format("{} is random", ir::describe(node));
  });
  return found;
}

bool is_informative(const ir::TensorRef& output) {
  if (!ir::is_float(output->dtype)) return true;
  const ir::Elements elements(*output);
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    if (!std::isnan(ir::to_double(elements[i]))) return true;
  }
  return elements.size() == 0;
}

ir::TensorRef nudged(const ir::TensorRef& tensor, Dice& dice) {
  if (!ir::is_float(tensor->dtype)) return tensor;
  const ir::Elements elements(*tensor);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const double value = ir::to_double(elements[i]);
    const double step = std::isfinite(value) ? ir::float_spacing(tensor->dtype, value) : 0;
    numbers.emplace_back(value + (step * dice.pick({-2, -1, 1, 2})));
  }
  const ir::TensorRef moved = ir::make_tensor(tensor->dtype, tensor->dims, numbers);
  return moved ? moved : tensor;
}

std::string at_sizes(const Feeding& feeding) {
  return feeding.sizes.empty() ? "" : ", with " + feeding.sizes;
}

}  // namespace

analysis::Worker worker_for(const CompareOptions& options) {
  // The work that a model does goes roughly with its weights and its inputs.
  constexpr double kSeconds = 60, kSecondsPerMib = 10;
  return {{.seconds = options.time_limit.value_or(kSeconds),
           .seconds_per_mib = options.time_limit ? 0 : kSecondsPerMib,
           .bytes = total_memory()},
          options.on_wait,
          options.runtime.custom_ops};
}

std::vector<Session::Feeds> sample_inputs(analysis::Worker& worker, const ir::Model& model,
                                          const CompareOptions& options) {
  const Reference reference(worker, model, options);
  std::vector<Session::Feeds> samples;
  for (const Reference::Run& run : reference.runs()) samples.push_back(run.feeding.feeds);
  return samples;
}

Reference::Reference(analysis::Worker& worker, const ir::Model& original, CompareOptions options,
                     std::span<const Recipe> recipes, std::size_t enough)
    : worker_(worker), original_(original), options_(std::move(options)) {
  const Feeder feeder(original, options_);
  const Exported exported(original, kOriginal);
  checker_error_ = worker_.check(exported.encoded());
  obstacle_ = find_random_node(original);
  if (!obstacle_.empty()) return;
  std::unique_ptr<Session> session;
  try {
    session = worker_.load(exported.encoded());
  } catch (const RuntimeError& error) {
    obstacle_ = "ONNX Runtime cannot load the original: " + one_line(error);
    return;
  }
  for (const Recipe& recipe : recipes) {
    try {
      Feeding feeding = feeder.make(recipe);
      std::vector<ir::TensorRef> outputs = session->run(feeding.feeds);
      if (std::ranges::any_of(outputs, is_informative)) {
        runs_.push_back({std::move(feeding), std::move(outputs), recipe});
      } else if (obstacle_.empty()) {
        obstacle_ = "the original gives nothing but NaN on these inputs";
      }
    } catch (const RuntimeError& error) {
      if (obstacle_.empty())
        obstacle_ = "the original does not run on these inputs: " + one_line(error);
    }
    if (runs_.size() == enough) break;
  }
  if (!runs_.empty()) obstacle_.clear();
}

Reference::Reference(const ir::Model& stand_in, const Reference& source)
    : worker_(source.worker_),
      original_(stand_in),
      options_(source.options_),
      checker_error_(source.checker_error_),
      obstacle_(source.obstacle_) {}

std::unique_ptr<Session> Reference::load() const {
  return worker_.load(Exported(original_, kOriginal).encoded());
}

Reference Reference::restated(const ir::Model& stand_in, std::vector<Run> runs,
                              std::string obstacle) const {
  Reference other(stand_in, *this);
  other.runs_ = std::move(runs);
  if (other.runs_.empty() && obstacle_.empty()) other.obstacle_ = std::move(obstacle);
  return other;
}

Comparison Reference::compare(const ir::Model& other, const Tolerance& tolerance,
                              bool may_lose_defaults) const {
  Comparison result;
  const auto conclude = [&](Verdict verdict, std::string reason) {
    result.verdict = verdict;
    result.reason = std::move(reason);
    return result;
  };
  const Exported exported(other, "the new model");
  if (!checker_error_.empty()) {
    result.notes.push_back(
        "ONNX's checker refuses the original, so the new model is not checked: " + checker_error_);
  } else if (const std::string problem = worker_.check(exported.encoded()); !problem.empty()) {
    return conclude(Verdict::Differ, "ONNX's checker refuses the new model: " + problem);
  }
  std::string changed = interface_difference(original_, other, options_, may_lose_defaults);
  if (!changed.empty()) return conclude(Verdict::Differ, std::move(changed));
  if (!obstacle_.empty()) return conclude(Verdict::NotVerified, obstacle_);

  std::unique_ptr<Session> session;
  try {
    session = worker_.load(exported.encoded());
  } catch (const RuntimeError& error) {
    // It may be right, on a runtime that has the op.
    const bool lacks_op = RE2::PartialMatch(
        error.what(), "not a registered function/op|Could not find an implementation");
    return conclude(lacks_op ? Verdict::NotVerified : Verdict::Differ,
                    "ONNX Runtime cannot load the new model: " + one_line(error));
  }
  run_all(*session, tolerance, result);
  if (!result.reason.empty()) result.verdict = Verdict::Differ;
  return result;
}

void Reference::run_all(Session& session, const Tolerance& tolerance, Comparison& result) const {
  for (const ir::Value* output : original_.main_graph().results->inputs)
    result.outputs.push_back({.name = output->name});
  for (const auto& [feeding, expected, recipe] : runs_) {
    result.runs.push_back(feeding.sizes);
    std::vector<ir::TensorRef> found;
    try {
      found = session.run(feeding.feeds);
    } catch (const RuntimeError& error) {
      result.outputs.clear();
      result.reason =
          fmt::format("the new model does not run{}: {}", at_sizes(feeding), one_line(error));
      return;
    }
    for (std::size_t i = 0; i < expected.size(); ++i) {
      Comparison::Output& output = result.outputs[i];
      const auto [error, allowed, fault] = measure(*expected[i], *found[i], tolerance);
      if (std::pair(!fault.empty(), error) >= std::pair(!output.agrees, output.largest_error))
        output = {output.name, error, allowed, fault.empty()};
      if (!fault.empty() && result.reason.empty())
        result.reason = fmt::format("output '{}' {}{}", output.name, fault, at_sizes(feeding));
    }
  }
}

bool Reference::is_as_declared() const {
  const ir::Graph& graph = original_.main_graph();
  return std::ranges::all_of(runs_, [&](const Run& run) {
    std::map<std::string, std::int64_t> sizes;
    bool fits = true;
    const auto check_shape = [&](std::string_view declaration, const ir::Tensor& tensor) {
      const std::string pinned =
          ir::pin_dimensions(declaration, [&](std::size_t axis, std::string_view name) {
            const std::int64_t size = axis < tensor.dims.size() ? tensor.dims[axis] : 0;
            return name.empty() ? size : sizes.emplace(name, size).first->second;
          });
      const auto shape =
          ir::declared_type(pinned, [](std::string_view) { return ir::Dim(); }).shape;
      fits =
          fits && (!shape || std::ranges::equal(*shape, tensor.dims, {}, {},
                                                [](std::int64_t size) { return ir::Dim(size); }));
    };
    for (const auto& [value, declaration] : graph.inputs) {
      for (const auto& [name, tensor] : run.feeding.feeds) {
        if (name == value->name) check_shape(declaration, *tensor);
      }
    }
    for (std::size_t i = 0; i < run.outputs.size(); ++i)
      check_shape(graph.output_declarations[i], *run.outputs[i]);
    return fits;
  });
}

bool Reference::is_well_conditioned(const Tolerance& tolerance) const try {
  const std::unique_ptr<Session> session = load();
  Dice dice(0);
  constexpr int kRounds = 4;
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& [feeding, expected, recipe] : runs_) {
      Session::Feeds feeds = feeding.feeds;
      for (auto& [name, tensor] : feeds) tensor = nudged(tensor, dice);
      const auto stays = [&](const ir::TensorRef& before, const ir::TensorRef& after) {
        const Deviation moved = measure(*before, *after, tolerance);
        return moved.error <= moved.allowed / 2;
      };
      if (!std::ranges::equal(expected, session->run(feeds), stays)) return false;
    }
  }
  return true;
} catch (const RuntimeError&) {
  return false;
}

}  // namespace regraft::verify
