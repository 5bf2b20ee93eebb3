#include "verify/rules/run_both.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "verify/models/reference.h"
#include "verify/models/sensitivity.h"
#include "verify/rules/runtime_quirks.h"

namespace regraft::verify {
namespace {

using analysis::RuntimeError;
using analysis::Session;

/// Such a model may be right, on a runtime that has the op for those types and attributes.
/// Unlike `is_for_lack_of_kernel`, it includes a kernel that refuses them.
bool is_unsupported(const RuntimeError& error) {
  static const RE2 kWords(
      "(?i)not a registered function/op|no op registered|could not find an implementation|"
      "kernel not found|not[ _](yet )?(implemented|supported)|unsupported|only supports?|"
      "InsertedPrecisionFreeCast");
  return RE2::PartialMatch(error.what(), kWords);
}

template <typename Test>
bool any_float(const ir::TensorRef& tensor, Test test) {
  if (!tensor || !ir::is_float(tensor->dtype)) return false;
  const ir::Elements elements(*tensor);
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    if (test(ir::to_double(elements[i]))) return true;
  }
  return false;
}

class PairedRuns {
 public:
  PairedRuns(const Rewritten& rewritten, Allowance allowance, analysis::Worker& worker, Dice& dice)
      : rewritten_(rewritten),
        sketch_(rewritten.sketch),
        allowance_(allowance),
        worker_(worker),
        dice_(dice) {}

  Finding run(std::vector<Stimulus> stimuli) {
    const std::vector<Run> runs = run_original(std::move(stimuli));
    if (runs.empty()) return {};
    if (!rewritten_.mistake.empty()) return blame(runs[0], rewritten_.mistake);
    const analysis::EncodedModel result = meanings_.encoded(rewritten_.result, "the new model");
    if (const std::string problem = meanings_.check(rewritten_.result, result); !problem.empty())
      return blame(runs[0], "ONNX's checker refuses the new model: " + problem);
    try {
      result_ = worker_.load(result);
    } catch (const RuntimeError& error) {
      return blame(runs[0], "ONNX Runtime cannot load the new model: " + one_line(error),
                   /*is_sure=*/!is_unsupported(error));
    }
    Finding outcome{Finding::Kind::Right};
    for (const Run& each : runs) {
      Finding finding = compare(each);
      if (finding.kind == Finding::Kind::Wrong) return finding;
      if (&each == runs.data() && finding.kind != Finding::Kind::Right)
        outcome = std::move(finding);
    }
    return outcome;
  }

 private:
  struct Run {
    Stimulus stimulus;
    Draw draw;
  };

  analysis::EncodedModel encoded_original() const {
    return meanings_.encoded(rewritten_.original, "the original");
  }

  /// A graph need not take every size and value.
  std::vector<Run> run_original(std::vector<Stimulus> stimuli) try {
    if (is_undefined(sketch_)) return {};
    original_ = worker_.load(encoded_original());
    const bool has_integers = std::ranges::any_of(sketch_.inputs, [](const Sketch::Input& input) {
      return !input.constant && ir::is_integer(input.dtype);
    });
    std::vector<Run> runs;
    for (Stimulus& stimulus : stimuli) {
      std::optional<Draw> draw = draw_original(stimulus);
      // They may be indices.
      for (const std::int64_t bound : {3, 2, 1}) {
        if (draw || !has_integers) break;
        stimulus.integer_bound = bound;
        draw = draw_original(stimulus);
      }
      if (!draw && runs.empty() && &stimulus == &stimuli[1]) break;
      if (draw) runs.push_back({std::move(stimulus), std::move(*draw)});
    }
    return runs;
  } catch (const RuntimeError&) {
    return {};
  } catch (const analysis::Aborted&) {
    return {};
  }

  std::optional<Draw> draw_original(const Stimulus& stimulus) try {
    Draw draw{draw_feeds(sketch_, stimulus, dice_)};
    draw.expected = original_->run(draw.feeds);
    return draw;
  } catch (const RuntimeError&) {
    return std::nullopt;
  }

  Finding compare(const Run& run) try {
    std::vector<Draw> draws{run.draw};
    draws[0].found = result_->run(draws[0].feeds);
    const Distribution& values = run.stimulus.values;
    const bool is_ordinary = values.kind == Distribution::Kind::Ordinary && values.step == 0;
    Allowance allowance = allowance_;
    allowance.rounding_factor = is_ordinary ? 1 : 10;
    allowance.least_exact_scale = !is_ordinary && has_approximate_kernel(sketch_) ? 1 : 0;
    for (std::size_t output = 0; output < draws[0].expected.size(); ++output) {
      Errors errors = find_errors(draws, output, allowance);
      if (errors.wrong_draws == 0) continue;
      if (!errors.has_other_shape) {
        if (!draw_again(run.stimulus, draws)) break;
        errors = find_errors(draws, output, allowance);
        if (!is_systematic(errors, is_ordinary) ||
            agrees_if_rounded(draws, output, allowance, is_ordinary) ||
            is_unsteady(draws, output, allowance))
          continue;
      }
      const std::string reason =
          fmt::format("output '{}' {}, {}{}", sketch_.outputs[output], errors.fault,
                      run.stimulus.describe(), advice(draws, output, errors));
      if (is_random(rewritten_.result)) return {Finding::Kind::Unchecked, "the result is random"};
      return blame(run, reason, /*is_sure=*/errors.has_other_shape || !mistreats_empty(run));
    }
    return {Finding::Kind::Right};
  } catch (const RuntimeError& error) {
    return blame(
        run,
        fmt::format("the new model does not run {}: {}", run.stimulus.describe(), one_line(error)),
        /*is_sure=*/!is_unsupported(error) && !mistreats_empty(run));
  }

  /// False if the rule promises nothing for such inputs.
  bool draw_again(const Stimulus& stimulus, std::vector<Draw>& draws) {
    if (draws.size() > 1) return true;
    const bool needs_finite = allowance_.fidelity >= Fidelity::Finite ||
                              (allowance_.fidelity == Fidelity::Rounding &&
                               stimulus.values.kind != Distribution::Kind::Ordinary);
    constexpr int kDraws = 24;
    for (int i = 0; i < kDraws; ++i) {
      std::optional<Draw> draw = i == 0 ? draws[0] : draw_original(stimulus);
      if (!draw) continue;
      if (needs_finite && !stays_finite(*draw)) return false;
      if (i == 0) continue;
      draw->found = result_->run(draw->feeds);
      draws.push_back(std::move(*draw));
    }
    return true;
  }

  /// Any other order of operations is unlucky now and then: a sum comes out near 0, or two scores
  /// tie. Among extreme values that is more common, so it takes more to count.
  bool is_systematic(const Errors& errors, bool is_ordinary) const {
    constexpr std::size_t kFewestDraws = 4;
    constexpr double kLeastShare = 0.05;
    if (allowance_.fidelity == Fidelity::Exact) return errors.wrong_draws > 0;
    return errors.wrong_draws >= kFewestDraws && (is_ordinary || errors.wrong_share >= kLeastShare);
  }

  /// Whether no node of the original makes a NaN, or an infinity but inside it, from a mask.
  bool stays_finite(const Draw& draw) try {
    if (!with_inner_outputs_) {
      const std::optional<ir::Model> model = with_inner_outputs(sketch_);
      with_inner_outputs_ = worker_.load(model ? meanings_.encoded(*model) : encoded_original());
    }
    const bool has_mask = std::ranges::any_of(sketch_.inputs, [](const Sketch::Input& input) {
      return any_float(input.constant, [](double number) { return std::isinf(number); });
    });
    const auto is_nan = [](double number) { return std::isnan(number); };
    const auto is_non_finite = [](double number) { return !std::isfinite(number); };
    const auto has_non_finite = [&](const ir::TensorRef& tensor) {
      return any_float(tensor, is_non_finite);
    };
    return std::ranges::none_of(draw.expected, has_non_finite) &&
           std::ranges::none_of(with_inner_outputs_->run(draw.feeds), [&](const auto& tensor) {
             return has_mask ? any_float(tensor, is_nan) : has_non_finite(tensor);
           });
  } catch (const RuntimeError&) {
    return true;
  }

  /// The runtime rounds to float16 between some nodes and not between others, and either is right.
  bool agrees_if_rounded(std::vector<Draw> draws, std::size_t output, const Allowance& allowance,
                         bool is_ordinary) const try {
    const std::optional<ir::Model> model = with_forced_rounding(sketch_);
    if (!model) return false;
    const std::unique_ptr<Session> session = worker_.load(meanings_.encoded(*model));
    for (Draw& draw : draws) draw.expected = session->run(draw.feeds);
    return !is_systematic(find_errors(draws, output, allowance), is_ordinary);
  } catch (const RuntimeError&) {
    return false;
  }

  /// Whether the original differs from itself too, if its inputs are off by a rounding error.
  /// The runtime's GroupNormalization does so far from 0, where its variance cancels.
  bool is_unsteady(std::vector<Draw> draws, std::size_t output, const Allowance& allowance) const
      try {
    // Elsewhere it would excuse a threshold on the wrong side.
    const auto normalizes = [](const Sketch::Node& node) {
      return record_of(node.op).traits.has_any(ops::kNormalization);
    };
    if (allowance_.fidelity != Fidelity::Rounding ||
        std::ranges::none_of(sketch_.nodes, normalizes))
      return false;
    Dice dice(0);
    for (Draw& draw : draws) {
      for (auto& [name, tensor] : draw.feeds) tensor = nudged(tensor, dice);
      draw.found = original_->run(draw.feeds);
    }
    return find_errors(draws, output, allowance).wrong_draws > 0;
  } catch (const RuntimeError&) {
    return false;
  }

  std::string advice(std::span<const Draw> draws, std::size_t output, const Errors& errors) const {
    if (!std::isfinite(errors.largest)) return {};
    if (allowance_.fidelity == Fidelity::Lossy) {
      return fmt::format("; that is an error of {:.2g}, {}", errors.largest,
                         allowance_.stated
                             ? "which is beyond the rule's tolerance"
                             : "so if it is meant, the rule must state a 'tolerance'");
    }
    const bool may_be_rounding = allowance_.fidelity == Fidelity::Exact &&
                                 find_errors(draws, output, {Fidelity::Rounding}).wrong_draws == 0;
    return may_be_rounding ? "; if that is only rounding, the rule must say 'fidelity: rounding'"
                           : "";
  }

  bool mistreats_empty(const Run& run) const {
    const Inferred inferred = infer(sketch_.pinned(run.stimulus.sizes)).value_or(Inferred());
    const bool has_empty = std::ranges::any_of(inferred.tensors, [](const auto& entry) {
      return std::ranges::count(entry.second.shape, 0) > 0;
    });
    return has_empty && !(is_safe_on_empty(rewritten_.result) && is_safe_on_empty(sketch_.draft()));
  }

  /// The runtime takes some graphs that break the specification, such as a PRelu whose slope is
  /// larger than its data. Their outputs then have other shapes than are inferred.
  bool is_valid(const Run& run) const try {
    const Sketch pinned = sketch_.pinned(run.stimulus.sizes);
    const std::optional<Inferred> inferred = infer(pinned);
    if (!inferred || inferred->invalid_node || is_undefined(pinned) ||
        may_be_undefined(pinned, *inferred) || normalizes_one_element(pinned, *inferred))
      return false;
    const auto is_as_inferred = [&](const std::string& name, const ir::TensorRef& tensor) {
      const auto found = inferred->tensors.find(name);
      return found == inferred->tensors.end() ||
             std::ranges::equal(found->second.shape, tensor->dims,
                                [](auto known, auto size) { return known < 0 || known == size; });
    };
    return std::ranges::equal(sketch_.outputs, run.draw.expected, is_as_inferred) &&
           meanings_.check(rewritten_.original, encoded_original()).empty();
  } catch (const analysis::Aborted&) {
    return false;
  }

  Finding blame(const Run& run, std::string reason, bool is_sure = true) const {
    if (!is_valid(run)) return {};
    return {is_sure ? Finding::Kind::Wrong : Finding::Kind::Unchecked, std::move(reason)};
  }

  const Rewritten& rewritten_;
  const Sketch& sketch_;
  Allowance allowance_;
  analysis::Worker& worker_;
  mutable Meanings meanings_{worker_};
  Dice& dice_;
  std::unique_ptr<Session> original_, result_, with_inner_outputs_;
};

}  // namespace

Finding run_both(const Rewritten& rewritten, std::vector<Stimulus> stimuli, Allowance allowance,
                 analysis::Worker& worker, Dice& dice) {
  return PairedRuns(rewritten, allowance, worker, dice).run(std::move(stimuli));
}

}  // namespace regraft::verify
