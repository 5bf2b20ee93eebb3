#include "regraft/compare.h"

#include <fmt/format.h>

#include "engine/passes/option.h"
#include "frontends/library/state.h"
#include "graph/io/load.h"
#include "verify/bisect/bisect.h"
#include "verify/models/compare.h"
#include "verify/ranges/true_float16.h"
#include "verify/runtimes/compare_there.h"
#include "verify/runtimes/first_failure.h"

namespace regraft {
namespace {

void check_options(const CompareOptions& options) {
  engine::check_sizes(options.dims, options.shapes);
  for (const std::optional<double> tolerance : {options.atol, options.rtol}) {
    if (tolerance && !(*tolerance >= 0))
      throw Error("", fmt::format("a tolerance cannot be {}", *tolerance));
  }
  if (options.time_limit && !(*options.time_limit > 0))
    throw Error("", fmt::format("a time limit cannot be {}", *options.time_limit));
}

}  // namespace

std::vector<std::string> runtime_names() { return verify::known_runtimes(); }

Comparison compare(const Model& original, const Model& other, const CompareOptions& options) {
  check_options(options);
  std::optional<verify::UserRuntime> runtime = verify::UserRuntime::named_in(options);
  analysis::Worker worker = verify::worker_for(options);
  Comparison comparison =
      verify::Reference(worker, Access::state(original).model, options)
          .compare(Access::state(other).model, {options.fidelity, options.atol, options.rtol});
  verify::check_float16(Access::state(original).model, Access::state(other).model, options, {},
                        comparison);
  if (runtime) {
    verify::judge_models(comparison, *runtime, Access::state(original).model,
                         Access::state(other).model, options);
  }
  return comparison;
}

Comparison verify_rewrite(const Model& rewritten, const Audit& audit,
                          const CompareOptions& options) {
  check_options(options);
  const auto& result = Access::state(rewritten);
  const auto& run = Access::state(audit);
  if (result.rewrite_count != 1 || run.model_file.lock() != result.model.source_file)
    throw Error("", "the audit is not that of the model's only rewrite; use 'compare' instead");
  std::optional<verify::UserRuntime> runtime = verify::UserRuntime::named_in(options);
  Comparison comparison = verify::verify_rewrite(result.model, Access::state(run.target).target,
                                                 run.options, run.audit, options);
  verify::check_float16(ir::reload_model(result.model), result.model, options, run.options.renames,
                        comparison);
  if (runtime) {
    verify::judge_rewrite(comparison, *runtime, result.model, Access::state(run.target).target,
                          run.options, run.audit, options);
  }
  return comparison;
}

}  // namespace regraft
