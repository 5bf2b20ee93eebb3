#include "verify/ranges/true_float16.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "verify/models/reference.h"

namespace regraft::verify {
namespace {

/// What true float16 does to a model.
struct Float16Finding {
  Comparison::Verdict verdict = Comparison::Verdict::Agree;
  std::string text;
};

bool has_float16(const ir::Model& model, const analysis::Facts& facts) {
  return !variables_of(model, facts, ir::DType::Float16).empty();
}

/// The first few tensors that float16 cannot hold; empty if there is none.
std::string out_of_range(const ir::Model& model, const analysis::Facts& facts,
                         const engine::Ranges& ranges) {
  constexpr std::size_t kMostNamed = 5;
  const double largest = ir::largest_float(ir::DType::Float16);
  std::vector<std::string> named;
  std::size_t count = 0;
  for (const ir::Value* value : variables_of(model, facts, ir::DType::Float16)) {
    const engine::Peaks peaks = ranges.of(value);
    if (peaks.are_within(engine::kSmallestHalf, largest) || ++count > kMostNamed) continue;
    const std::string who =
        value->producer ? ir::describe(*value->producer) : fmt::format("input '{}'", value->name);
    named.push_back(peaks.highest > largest
                        ? fmt::format("{} overflows at {:.3g}", who, peaks.highest)
                        : fmt::format("{} vanishes at {:.3g}", who, peaks.lowest));
  }
  if (count > kMostNamed) named.push_back(fmt::format("and so do {} more", count - kMostNamed));
  return fmt::to_string(fmt::join(named, ", "));
}

bool is_all_finite(const ir::TensorRef& tensor) {
  if (!ir::is_float(tensor->dtype)) return true;
  const ir::Elements elements(*tensor);
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    if (!std::isfinite(ir::to_double(elements[i]))) return false;
  }
  return true;
}

/// What rounding has done to an output; empty if nothing much. Mere rounding errors count only
/// with `counts_errors`, since the comparison itself judges those.
std::string damage(const ir::Tensor& wide, const ir::Tensor& rounded, bool counts_errors) {
  constexpr double kAllowed = 0.02;
  if (wide.dims != rounded.dims) return counts_errors ? "has another shape" : "";
  if (!ir::Elements::readable(wide.dtype)) return {};
  const ir::Elements wanted(wide);
  const ir::Elements got(rounded);
  // What lies beyond this is a mask, which may as well be infinite.
  const double limit = ir::largest_float(ir::DType::Float16) / 2;
  double scale = 0, error = 0;
  for (std::int64_t i = 0; i < wanted.size(); ++i) {
    const double want = ir::to_double(wanted[i]), found = ir::to_double(got[i]);
    if (!std::isfinite(want) || (want < -limit && found < -limit)) continue;
    if (!std::isfinite(found)) return std::isnan(found) ? "has NaN" : "has infinities";
    scale = std::max(scale, std::abs(want));
    error = std::max(error, std::abs(found - want));
  }
  if (!counts_errors || error <= kAllowed * scale) return {};
  return fmt::format("is off by {:.3g}", error);
}

std::string damage_to_outputs(const ir::Model& model, const analysis::Facts& facts,
                              const Measurement& wide, const Measurement& rounded,
                              bool counts_errors) {
  ir::Values outputs = model.main_graph().results->inputs;
  const auto is_left_out = [&](const ir::Value* output) {
    return facts.of(*output).type.kind != ir::Type::Kind::Tensor;
  };
  outputs.erase(std::ranges::remove_if(outputs, is_left_out).begin(), outputs.end());
  for (std::size_t run = 0; run < wide.outputs.size(); ++run) {
    if (wide.outputs[run].empty()) continue;
    if (rounded.outputs[run].empty()) return "the model does not run";
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::string text =
          damage(*wide.outputs[run][i], *rounded.outputs[run][i], counts_errors);
      if (!text.empty()) return fmt::format("output '{}' {}", outputs[i]->name, text);
    }
  }
  return {};
}

Float16Finding try_float16(const ir::Model& model, const analysis::Facts& facts,
                           const CompareOptions& options, const Renames& renames) try {
  analysis::Worker worker = worker_for(options);
  const Samples samples = range_samples(model, facts, options, renames);
  const auto run = [&](Rounding rounding) {
    return measure_ranges(worker, model, facts, ir::DType::Float16, samples, rounding);
  };
  const Measurement rounded = run(Rounding::ToHalf);
  const auto are_finite = [](const auto& all) { return std::ranges::all_of(all, is_all_finite); };
  if (rounded.ranges.runs == samples.size() && out_of_range(model, facts, rounded.ranges).empty() &&
      std::ranges::all_of(rounded.outputs, are_finite))
    return {};

  // After the first overflow, only this run has the ranges.
  const Measurement wide = run(Rounding::None);
  const std::string causes = out_of_range(model, facts, wide.ranges);
  const std::string effect = damage_to_outputs(model, facts, wide, rounded, !causes.empty());
  if (!effect.empty()) {
    return {Comparison::Verdict::Differ,
            fmt::format("in true float16, {}{}{}", effect, causes.empty() ? "" : ": ", causes)};
  }
  if (causes.empty()) return {};
  return {.text = fmt::format("in true float16, {}, but the outputs stay right", causes)};
} catch (const analysis::RuntimeError& error) {
  return {Comparison::Verdict::NotVerified,
          fmt::format("the model cannot be tried in true float16: {}", error.what())};
}

}  // namespace

void check_float16(const ir::Model& original, const ir::Model& other, const CompareOptions& options,
                   const Renames& renames, Comparison& comparison) {
  using Verdict = Comparison::Verdict;
  if (comparison.outputs.empty() || comparison.verdict == Verdict::NotVerified) return;
  const analysis::Facts facts(other, analysis::Basis::Declarations);
  if (!has_float16(other, facts)) return;
  auto [verdict, text] = try_float16(other, facts, options, renames);
  if (text.empty()) return;
  if (verdict != Verdict::Agree) {
    const analysis::Facts before(original, analysis::Basis::Declarations);
    if (has_float16(original, before) &&
        try_float16(original, before, options, {}).verdict == verdict) {
      verdict = Verdict::Agree;
      text = "as with the original, " + text;
    }
  }
  if (verdict == Verdict::Agree || comparison.verdict != Verdict::Agree) {
    comparison.notes.push_back(std::move(text));
    return;
  }
  comparison.verdict = verdict;
  comparison.reason = std::move(text);
}

}  // namespace regraft::verify
