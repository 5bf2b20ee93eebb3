#include "verify/models/reference.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "verify/inputs/search.h"
#include "verify/models/interface.h"
#include "verify/models/joined_outputs.h"
#include "verify/models/widen.h"

namespace regraft::verify {
namespace {

using analysis::RuntimeError;
using analysis::RuntimeValue;
using analysis::Session;
using Verdict = Comparison::Verdict;

constexpr const char* kOriginal = "the original";

bool is_all_nan(const RuntimeValue& output) {
  return output.tensor && output.tensor->size() > 0 && !is_informative(output);
}

/// That says nothing of the model.
void rethrow_if_for_memory(const RuntimeError& error) {
  if (is_for_lack_of_memory(error)) throw analysis::Aborted("", "ONNX Runtime ran out of memory");
}

}  // namespace

Tolerance adapted(Tolerance tolerance, Values values) {
  tolerance.growth = error_growth(values);
  tolerance.only_loosens |= !is_ordinary(values);
  return tolerance;
}

std::string at_sizes(const Feeding& feeding) {
  constexpr std::array kCorners{"inputs at the model's constants",
                                "inputs near the model's constants",
                                "a row that is all masked",
                                "tiny inputs",
                                "whole numbers and thirds",
                                "inputs in the hundreds",
                                "nearly equal inputs"};
  std::string words = feeding.sizes;
  if (const Values values = feeding.recipe.values; !is_ordinary(values)) {
    const int corner = static_cast<int>(values) - static_cast<int>(Values::AtThresholds);
    words += fmt::format("{}{}", words.empty() ? "" : " and ", kCorners.at(corner));
  }
  return words.empty() ? "" : ", with " + words;
}

std::string one_line(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  std::string words = ours ? ours->diagnostics().front().message : error.what();
  RE2::GlobalReplace(&words, R"(\S*/\S+\.(?:cc|h):\d+ .*?\)(?: const)?(?: \[with .*?\])? )", "");
  RE2::GlobalReplace(&words, R"(\S*\\\S+\.(?:cc|h):\d+ \S+ )", "");  // The same, on Windows.
  RE2::GlobalReplace(&words, R"(Load model from .*? failed:)", "");
  RE2::GlobalReplace(&words, R"(\s+)", " ");
  RE2::Replace(&words, R"([ .]+$)", "");
  return words;
}

bool is_for_lack_of_kernel(const RuntimeError& error) {
  return RE2::PartialMatch(
      error.what(),
      "not a registered function/op|No Op registered for|Could not find an implementation");
}

bool is_for_lack_of_memory(const std::exception& error) {
  return RE2::PartialMatch(error.what(), "bad_alloc|Failed to allocate|out of memory");
}

std::vector<Session::Feeds> sample_inputs(const ir::Model& model, const CompareOptions& options) {
  Context context(options, model.source_size);
  const Reference reference(context, model, Form::Any, options, Reference::Runs::Required);
  std::vector<Session::Feeds> samples;
  for (const Reference::Run& run : reference.runs()) {
    Session::Feeds& feeds = samples.emplace_back();
    for (const auto& [name, value] : run.feeding.inputs) {
      if (value.tensor) feeds.emplace_back(name, value.tensor);
    }
  }
  return samples;
}

Reference::Reference(Context& context, const ir::Model& original, Form form, CompareOptions options,
                     Runs wanted)
    : context_(&context),
      original_(&original),
      interface_(&original),
      // From its file, the runtime refuses a model whose shapes are in external data.
      form_(original.source_data.empty() ? form : Form::Any),
      options_(std::move(options)),
      noise_(original) {
  const std::vector<Feeder> feeders = Feeder::for_samples(original, options_);
  context.begin("running the original");
  make_runs(feeders, wanted);
}

void Reference::make_runs(const std::vector<Feeder>& feeders, Runs wanted) {
  std::unique_ptr<Session> session;
  try {
    session = load();
  } catch (const RuntimeError& error) {
    rethrow_if_for_memory(error);
    obstacle_ = "ONNX Runtime cannot load the original: " + one_line(error);
    return;
  }
  // Each run is repeated in the new model, and then region by region.
  constexpr double kOptionalShare = 1.0 / 15, kLongestOptionalRun = 1.0 / 6, kSlowRun = 1.0 / 100;
  double optional_time = 0, quickest = 1, kept_bytes = 0;
  std::string latest;
  const auto fail = [&](std::string why) {
    latest = std::move(why);
    if (obstacle_.empty()) obstacle_ = latest;
  };
  const auto run = [&](const Feeding& feeding) {
    const double start = context_->time_used();
    if (!session) session = load();
    std::vector<RuntimeValue> outputs;
    const auto work = [&] { outputs = session->run_values(feeding.inputs); };
    try {
      if (feeding.is_required) {
        work();
      } else if (!context_->until(start + kLongestOptionalRun, work)) {
        session.reset();
      }
    } catch (const RuntimeError& error) {
      if (feeding.is_required) rethrow_if_for_memory(error);
      fail("the original does not run on these inputs: " + one_line(error));
    } catch (const analysis::Aborted&) {
      // Some kernels crash on an empty tensor.
      if (feeding.is_required) throw;
      session.reset();
    }
    if (!feeding.is_required) optional_time += context_->time_used() - start;
    if (outputs.empty()) return false;
    if (std::ranges::all_of(outputs, is_all_nan)) {
      fail("the original gives nothing but NaN on these inputs");
      return false;
    }
    quickest = std::min(quickest, context_->time_used() - start);
    for (const RuntimeValue& output : outputs) kept_bytes += static_cast<double>(output.size());
    runs_.push_back({feeding, std::move(outputs)});
    return true;
  };
  const auto may_go_on = [&](Need need) {
    const bool has_time =
        optional_time + quickest < kOptionalShare * (need == Need::Wanted ? 3 : 1);
    if (wanted == Runs::All && has_time && kept_bytes < context_->bytes() / 16) return true;
    if (wanted == Runs::All) context_->note_omission();
    return false;
  };
  const auto is_slow = [&] { return quickest > kSlowRun; };
  try {
    const Feeder* failed =
        search_inputs(feeders, {run, may_go_on, is_slow, context_->bytes() / 16});
    if (failed) runs_.clear();
    if (failed && feeders.size() > 1)
      obstacle_ = fmt::format("on {}, {}", failed->source().string(), latest);
  } catch (const RuntimeError& error) {
    if (obstacle_.empty()) obstacle_ = one_line(error);
  }
  std::ranges::stable_partition(runs_, [](const Run& each) { return each.feeding.is_required; });
  if (!runs_.empty()) obstacle_.clear();
  if (runs_.empty() && obstacle_.empty()) obstacle_ = "the original has no outputs";
}

std::unique_ptr<Session> Reference::load() const {
  return load(*original_, context_->meanings().exported(*original_, kOriginal, form_));
}

std::unique_ptr<Session> Reference::load(const ir::Model& model, const Exported& exported) const
    try {
  return noise_.load(context_->worker(), model, exported);
} catch (const RuntimeError& error) {
  const std::optional<ir::Model> simulation =
      is_for_lack_of_kernel(error) ? simulate_bfloat16(model) : std::nullopt;
  if (!simulation) throw;
  std::unique_ptr<Session> session =
      noise_.load(context_->worker(), *simulation,
                  context_->meanings().exported(*simulation, exported.encoded().name));
  context_->note_simulation();
  return session;
}

Reference Reference::restated(const ir::Model& stand_in, std::vector<Run> runs,
                              std::string obstacle) const {
  Reference other = *this;
  other.interface_ = &stand_in;
  other.runs_ = std::move(runs);
  if (other.runs_.empty() && obstacle_.empty()) other.obstacle_ = std::move(obstacle);
  return other;
}

/// Empty if the checker refuses the original too.
std::string Reference::checker_error(const ir::Model& other, const Exported& exported,
                                     Comparison& comparison) const {
  Meanings& meanings = context_->meanings();
  std::string error = meanings.check(other, exported.encoded());
  if (error.empty()) return error;
  const std::string own =
      meanings.check(*original_, meanings.exported(*original_, kOriginal, form_).encoded());
  if (own.empty()) return error;
  comparison.notes.push_back(
      "ONNX's checker refuses the original, so the new model is not checked: " + own);
  return {};
}

OutputCheck Reference::compare(const ir::Model& other, Form form, const Tolerance& tolerance,
                               bool is_rewrite) const {
  OutputCheck check;
  const auto conclude = [&](Verdict verdict, std::string reason) {
    check.comparison.verdict = verdict;
    check.comparison.reason = std::move(reason);
    return check;
  };
  const Exported exported = context_->meanings().exported(other, "the new model", form);
  if (const std::string error = checker_error(other, exported, check.comparison); !error.empty())
    return conclude(Verdict::Differ, "ONNX's checker refuses the new model: " + error);
  std::string changed = interface_difference(*interface_, other, options_, is_rewrite);
  if (!changed.empty()) return conclude(Verdict::Differ, std::move(changed));
  if (!obstacle_.empty()) return conclude(Verdict::NotVerified, obstacle_);

  std::unique_ptr<Session> session;
  try {
    session = load(other, exported);
  } catch (const RuntimeError& error) {
    rethrow_if_for_memory(error);
    check.lacks_kernel = is_for_lack_of_kernel(error);
    return conclude(check.lacks_kernel ? Verdict::NotVerified : Verdict::Differ,
                    "ONNX Runtime cannot load the new model: " + one_line(error));
  }
  run_all(*session, tolerance, is_rewrite, check);
  const bool has_ended = !check.comparison.outputs.empty();
  if (!has_ended) check.differences.clear();
  check.fails_only_if_empty = check.failed_run && has_ended;
  if (!check.differences.empty())
    return conclude(Verdict::Differ, check.differences.front().reason);
  if (check.failed_run) return conclude(Verdict::Differ, check.failure);
  check.blank_output = blank_output();
  return check;
}

void Reference::run_all(Session& session, const Tolerance& tolerance, bool is_rewrite,
                        OutputCheck& check) const {
  const ir::Values& outputs = interface_->main_graph().results->inputs;
  std::vector<Deviation> worst(outputs.size());
  std::vector<double> scales(outputs.size()), snrs(outputs.size(), Deviation().snr);
  const std::vector<std::optional<JoinedParts>> parts = joined_parts(*interface_);
  const bool is_lossy = tolerance.fidelity == Fidelity::Lossy;
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    const auto& [feeding, expected] = runs_[run];
    if (is_rewrite && is_lossy && !is_ordinary(feeding.recipe.values)) continue;
    std::vector<RuntimeValue> found;
    const auto fail = [&](const std::exception& error) {
      check.failed_run = run;
      check.failure =
          fmt::format("the new model does not run{}: {}", at_sizes(feeding), one_line(error));
    };
    try {
      found = session.run_values(feeding.inputs);
    } catch (const RuntimeError& error) {
      rethrow_if_for_memory(error);
      if (!feeding.is_empty) return fail(error);
      if (!check.failed_run) fail(error);
      continue;
    } catch (const analysis::Aborted& error) {
      if (feeding.is_required || is_for_lack_of_memory(error)) throw;
      return fail(error);
    }
    check.comparison.runs.push_back(feeding.sizes);
    Tolerance own = adapted(tolerance, feeding.recipe.values);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // Where values happen to cancel, errors still go with the size that they usually have.
      own.least_scale = std::max(tolerance.least_scale, std::min(scales[i], 1.0));
      const Deviation deviation = parts[i] ? measure_apart(expected[i], found[i], *parts[i], own)
                                           : measure(expected[i], found[i], own);
      scales[i] = std::max(scales[i], deviation.scale);
      if (is_ordinary(feeding.recipe.values) || !deviation.fault.empty()) {
        snrs[i] = std::min(snrs[i], deviation.snr);
        if (run == 0 || deviation.is_worse_than(worst[i])) worst[i] = deviation;
      }
      if (deviation.fault.empty()) continue;
      check.differences.push_back(
          {run, i, deviation,
           fmt::format("output '{}' {}{}", outputs[i]->name, deviation.fault, at_sizes(feeding))});
    }
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    check.comparison.outputs.push_back(
        {outputs[i]->name, worst[i].error, worst[i].allowed, worst[i].fault.empty(), snrs[i]});
  }
}

std::optional<std::string> Reference::blank_output() const {
  const ir::Values& outputs = interface_->main_graph().results->inputs;
  std::optional<analysis::Facts> facts;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto shows = [&](const Run& run) { return is_informative(run.outputs[i]); };
    if (std::ranges::any_of(runs_, shows)) continue;
    if (!facts) facts.emplace(*interface_);
    if (!is_blank_by_design(facts->of(*outputs[i]))) return outputs[i]->name;
  }
  return std::nullopt;
}

}  // namespace regraft::verify
