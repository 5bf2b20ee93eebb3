#include "verify/verdict/verdict.h"

#include <absl/functional/function_ref.h>
#include <fmt/format.h>

#include <algorithm>

#include "graph/execute/older_opset.h"
#include "graph/io/load.h"
#include "verify/models/reference.h"
#include "verify/ranges/true_float16.h"
#include "verify/runtimes/compare_there.h"
#include "verify/verdict/stages.h"

namespace regraft::verify {
namespace {

/// What `work` finds, or "not verified" if a budget that the user has set does not suffice for it.
Comparison within_budget(Context& context, absl::FunctionRef<Comparison()> work) {
  const auto exhausted = [&](std::string budget) {
    return Comparison{Comparison::Verdict::NotVerified,
                      fmt::format("the budget of {} ran out while {}", budget, context.doing())};
  };
  const CompareOptions& options = context.options();
  try {
    Comparison comparison = work();
    for (std::string& note : context.meanings().notes())
      comparison.notes.push_back(std::move(note));
    if (context.has_simulated())
      comparison.notes.emplace_back(
          "ONNX Runtime lacks kernels for bfloat16, so it is simulated: each node computes in "
          "float32, and its results are rounded");
    if (context.has_omitted() && comparison.verdict != Comparison::Verdict::Differ)
      comparison.notes.emplace_back(
          "some corner cases did not fit the budget; a larger --time-budget tries more");
    return comparison;
  } catch (const OutOfTime&) {
    return exhausted(fmt::format("{:g} s", *options.time_budget));
  } catch (const analysis::Aborted& error) {
    if (!options.memory_budget || !is_for_lack_of_memory(error)) throw;
    return exhausted(fmt::format("{:g} MiB", *options.memory_budget));
  }
}

void note_older_opset(const ir::Model& original, const ir::Model& other, Comparison& comparison) {
  const std::int64_t opset = std::max(original.opset(""), other.opset(""));
  if (!analysis::is_ahead_of_runtime(opset) || comparison.runs.empty()) return;
  comparison.notes.push_back(
      fmt::format("ONNX Runtime does not load opset {}, so that is run as an older one, with new "
                  "ops by their definitions",
                  opset));
}

}  // namespace

Comparison compare_models(Subject original, Subject other, const CompareOptions& options) {
  Context context(options, original.model.source_size);
  return within_budget(context, [&] {
    std::optional<UserRuntime> runtime = UserRuntime::named_in(context);
    Comparison comparison = compare_outputs(context, original, other);
    note_older_opset(original.model, other.model, comparison);
    check_float16(original.model, other.model, context.options(), {}, comparison);
    if (runtime) judge_models(comparison, *runtime, original.model, other.model);
    return comparison;
  });
}

Comparison verify_rewrite(Replay run, const CompareOptions& options) {
  Context context(options, run.result.source_size);
  run.on_wait = context.options().on_wait;
  return within_budget(context, [&] {
    std::optional<UserRuntime> runtime = UserRuntime::named_in(context);
    Comparison comparison = compare_outputs_and_regions(context, run);
    const ir::Model original = ir::reload_model(run.result);
    note_older_opset(original, run.result, comparison);
    check_float16(original, run.result, context.options(), run.options.renames, comparison);
    if (runtime) judge_rewrite(comparison, *runtime, run);
    return comparison;
  });
}

}  // namespace regraft::verify
