#include "verify/rules/trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "engine/driver/driver.h"
#include "graph/ir/copy.h"
#include "verify/rules/in_runtime.h"
#include "verify/rules/run_both.h"

namespace regraft::verify {
namespace {

/// The engine's own bound on a run is made for whole models, and takes seconds to reach.
class FiringLimit final : public engine::Listener {
 public:
  void fired(const engine::Author& author, const engine::Outcome& /*outcome*/,
             engine::Editor& /*editor*/) override {
    // A rule may rightly take an axis of some thousands apart.
    constexpr int kMostFirings = 20'000;
    if (++count_ <= kMostFirings) return;
    throw Error("",
                fmt::format("the rewrite would never end: rule '{}' still fires after {} firings",
                            author.id, kMostFirings));
  }

 private:
  int count_ = 0;
};

double input_size(const Sketch& sketch) {
  double size = 0;
  for (const Sketch::Input& input : sketch.inputs)
    size += static_cast<double>(ir::element_count(input.dims()).value_or(0));
  return size;
}

/// Nothing says what such a model should compute, nor which inputs it has to take.
Finding judge_new_ends(const ir::Model& original, const ir::Model& result,
                       analysis::Worker& worker) {
  Meanings meanings(worker);
  if (!meanings.check(original, meanings.encoded(original, "the original")).empty()) return {};
  if (const std::string problem = meanings.check(result, meanings.encoded(result, "the new model"));
      !problem.empty())
    return {Finding::Kind::Wrong, "ONNX's checker refuses the new model: " + problem};
  return {Finding::Kind::Right};
}

}  // namespace

engine::Target alone(const RuleRef& rule) {
  return {.stages = {{.name = "test", .rules = {rule}}}, .rules = {rule}};
}

engine::Audit rewrite_example(const engine::Target& target, ir::Model& model,
                              const WorkerRef& worker, std::optional<std::size_t> stop_after) {
  FiringLimit limit;
  // Whoever writes an example means its names.
  RewriteOptions options{.trust_dim_names = true, .detailed_audit = false};
  options.stop_after = stop_after;
  return engine::run_target(model, target, options, &limit, worker);
}

Finding Referee::try_rule(const Sketch& sketch, std::uint64_t seed) const {
  std::optional<ir::Model> model = sketch.build();
  if (!model) return {};
  Rewritten rewritten{sketch, ir::copy_of(*model), *model};
  Allowance allowance{rule_->author.fidelity, rule_->tolerance};
  try {
    const engine::Audit audit = rewrite_example(alone(rule_), *model, worker_);
    if (!audit.firing_log().requested_changes.empty())
      return judge_new_ends(rewritten.original, *model, *worker_);
    // A tolerance is for one firing.
    if (allowance.stated) *allowance.stated *= static_cast<double>(audit.firing_count());
    // A graph may run at only one size of a symbol, and a shape then changes only in how it is
    // written.
    if (!audit.firing_log().mistake.empty() && sketch.symbols().empty()) {
      rewritten.mistake = "the firing had to be refused: " + audit.firing_log().mistake;
    } else if (audit.firing_count() == 0) {
      return {Finding::Kind::Idle};
    }
  } catch (const Error& error) {
    rewritten.mistake = error.diagnostics().front().message;
  }
  // The runtime takes a time to load a graph that grows faster than its nodes.
  constexpr std::size_t kMostNodes = 600;
  std::size_t node_count = 0;
  model->for_each_node([&](const ir::Node&) { ++node_count; });
  if (node_count > kMostNodes && seed != 0 && rewritten.mistake.empty()) return {};

  constexpr double kLarge = 2048;
  const bool is_large = input_size(sketch) > kLarge;
  int extreme_count = seed == 0 && !is_large ? 24 : 5;
  // A lossy rule that states no tolerance is meant for ordinary values.
  if (allowance.fidelity == Fidelity::Lossy && !allowance.stated) extreme_count = 0;
  Dice dice(seed);
  std::vector<Stimulus> stimuli =
      choose_stimuli(sketch, allowance.fidelity, mentions_.numbers, extreme_count, dice);
  if (is_large && seed != 0) {
    // What goes wrong only in a large graph seldom needs special values too.
    std::swap(stimuli[2], stimuli[dice.between(2, std::ssize(stimuli) - 1)]);
    stimuli.resize(3);
  }
  std::erase_if(stimuli, [&](const Stimulus& stimulus) {
    return stimulus.sizes != sketch.symbols() &&
           input_size(sketch.pinned(stimulus.sizes)) > 4 * std::max(kLarge, input_size(sketch));
  });
  const Finding finding = run_both(rewritten, std::move(stimuli), allowance, *worker_, dice);
  return runtime_
             ? judge_in_runtime(*runtime_, finding, *sketch.build(), *model, allowance.fidelity)
             : finding;
}

Finding Referee::judge(const Sketch& sketch, std::uint64_t seed) const {
  // An earlier graph may have corrupted the worker's memory, so a crash counts only in a new one.
  for (bool is_new_process = false;; is_new_process = true) {
    try {
      return try_rule(sketch, seed);
    } catch (const analysis::Aborted& error) {
      if (is_new_process) return {Finding::Kind::Wrong, error.diagnostics().front().message};
    }
  }
}

}  // namespace regraft::verify
