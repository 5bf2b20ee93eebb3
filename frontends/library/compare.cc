#include "regraft/compare.h"

#include <fmt/format.h>

#include "engine/passes/option.h"
#include "frontends/library/audit/run_record.h"
#include "frontends/library/state.h"
#include "graph/ir/copy.h"
#include "verify/runtimes/user_runtime.h"
#include "verify/verdict/verdict.h"

namespace regraft {
namespace {

verify::Subject subject_of(const Model& model, const std::optional<ir::Model>& copy = {}) {
  const auto& state = Access::state(model);
  return {copy ? *copy : state.model,
          state.rewrite_count == 0 ? verify::Form::Read : verify::Form::Saved};
}

}  // namespace

void check_compare_options(const CompareOptions& options) {
  engine::check_sizes(options.dims, options.shapes);
  for (const std::optional<double> tolerance : {options.atol, options.rtol}) {
    if (tolerance && !(*tolerance >= 0))
      throw Error("", fmt::format("a tolerance cannot be {}", *tolerance));
  }
  for (const auto& [limit, name] : {std::pair(options.time_limit, "time limit"),
                                    {options.time_budget, "time budget"},
                                    {options.memory_budget, "memory budget"}}) {
    if (limit && !(*limit > 0)) throw Error("", fmt::format("a {} cannot be {}", name, *limit));
  }
}

std::vector<std::string> runtime_names() { return verify::known_runtimes(); }

Comparison compare(const Model& original, const Model& other, const CompareOptions& options) {
  check_compare_options(options);
  return verify::compare_models(subject_of(original), subject_of(other), options);
}

Comparison compare(const Model& original, const Model& other, const Target& target,
                   const CompareOptions& options) {
  check_compare_options(options);
  const auto declaring = [&](const Model& model) {
    return ir::copy_declaring(Access::state(model).model,
                              Access::state(target).target.declared_ops);
  };
  const std::optional<ir::Model> first = declaring(original), second = declaring(other);
  return verify::compare_models(subject_of(original, first), subject_of(other, second), options);
}

Comparison verify_rewrite(const Model& rewritten, const Audit& audit,
                          const CompareOptions& options) {
  check_compare_options(options);
  const ir::Model& result = Access::state(rewritten).model;
  const auto& run = Access::state(audit);
  if (Access::state(rewritten).rewrite_count != 1 ||
      run.model.lock().get() != &Access::state(rewritten))
    throw Error("", "the audit is not that of the model's only rewrite; use 'compare' instead");
  Comparison comparison = verify::verify_rewrite(
      {result, Access::state(run.target).target, run.options, run.audit}, options);
  run.verification.set(describe_verification(comparison, options));
  return comparison;
}

}  // namespace regraft
