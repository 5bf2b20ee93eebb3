#include "engine/inspect/forecast.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/driver/driver.h"
#include "engine/inspect/check.h"
#include "engine/inspect/coverage.h"
#include "engine/load/loader.h"
#include "graph/io/load.h"

namespace regraft::engine {
namespace {

/// Only the user knows the real sizes. These stand in for a batch, and for a length or a width.
constexpr std::int64_t kLeadingSize = 1, kOtherSize = 64;

class Forecaster {
 public:
  explicit Forecaster(const ir::Model& original) : original_(original) {}

  bool is_done() const {
    return !forecasts_.empty() && forecasts_.back().coverage.unsupported == 0;
  }
  std::vector<Forecast> finish() && { return std::move(forecasts_); }

  /// Whether it does better than every trial so far.
  bool attempt(const Target& target, FlaggedOptions trial) try {
    if (is_done()) return false;
    ir::Model model = ir::reload_model(original_);
    run_target(model, target, trial.options);
    const Coverage coverage = coverage_of(model, *target.supports);
    if (!forecasts_.empty() && coverage.unsupported >= forecasts_.back().coverage.unsupported)
      return false;
    forecasts_.push_back({std::move(trial.flags), coverage});
    return true;
  } catch (const Error&) {  // The model may not work at the sizes that were made up.
    return false;
  }

 private:
  const ir::Model& original_;
  std::vector<Forecast> forecasts_;
};

}  // namespace

FlaggedOptions pin_inputs(const ir::Model& original, const RewriteOptions& options) {
  ir::Model model = ir::reload_model(original);
  run_target(model, Target(), options);
  analysis::Facts facts(model, analysis::Basis::Declarations);
  FlaggedOptions trial{options};
  for (const auto& [input, declaration] : model.main_graph().inputs) {
    const ir::Type type = facts.declared(declaration);
    if (!input->graph || model.is_fixed(*input) || !type.shape) continue;
    std::vector<std::int64_t> sizes;
    bool has_unnamed = false;
    for (const ir::Dim dim : *type.shape) {
      const std::int64_t guess = sizes.empty() ? kLeadingSize : kOtherSize;
      if (!dim.is_symbol()) {
        has_unnamed |= !dim.is_constant();
        sizes.push_back(dim.is_constant() ? dim.value() : guess);
        continue;
      }
      const auto [pinned, is_new] = trial.options.dims.emplace(facts.dims().name_of(dim), guess);
      if (is_new)
        trial.flags.insert(trial.flags.end(),
                           {"--dim", fmt::format("{}={}", pinned->first, guess)});
      sizes.push_back(pinned->second);
    }
    if (!has_unnamed) continue;
    trial.flags.insert(trial.flags.end(),
                       {"--shape", fmt::format("{}={}", input->name, fmt::join(sizes, ","))});
    trial.options.shapes[input->name] = std::move(sizes);
  }
  return trial;
}

std::vector<Forecast> forecast_rewrites(const ir::Model& model, const Target& target,
                                        const RewriteOptions& options) {
  supports_of(target);  // Throws if there are none.
  FlaggedOptions given{options};
  given.options.detailed_audit = false;
  Forecaster forecaster(model);
  forecaster.attempt(target, given);
  if (forecaster.is_done()) return std::move(forecaster).finish();

  std::vector<FlaggedOptions> trials{given};
  if (FlaggedOptions pinned = pin_inputs(model, given.options); !pinned.flags.empty()) {
    if (forecaster.attempt(target, pinned)) trials.clear();
    trials.push_back(std::move(pinned));
  }
  std::set<Fidelity> levels;
  for (const auto& rule : target.rules) levels.insert(rule->author.fidelity);
  for (const Fidelity level : levels) {
    if (level <= target.limit || forecaster.is_done()) continue;
    TargetOptions laxer = target.options;
    laxer.fidelity = level;
    const Target lax = load_target(target.reference, laxer, target.additions, target.precompiled);
    for (FlaggedOptions trial : trials) {
      trial.flags.insert(trial.flags.end(), {"--fidelity", std::string(to_string(level))});
      forecaster.attempt(lax, std::move(trial));
    }
  }
  return std::move(forecaster).finish();
}

}  // namespace regraft::engine
