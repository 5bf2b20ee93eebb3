#include "regraft/check.h"

#include "engine/inspect/check.h"
#include "engine/inspect/coverage.h"
#include "engine/inspect/forecast.h"
#include "frontends/library/state.h"

namespace regraft {

CheckResult check(const Model& model, const Target& target) {
  return engine::check_model(Access::state(model).model,
                             engine::supports_of(Access::state(target).target));
}

std::optional<Coverage> coverage(const Model& model, const Target& target) {
  const auto& supports = Access::state(target).target.supports;
  if (!supports) return std::nullopt;
  return engine::coverage_of(Access::state(model).model, *supports);
}

std::vector<Forecast> forecast(const Model& model, const Target& target,
                               const RewriteOptions& options) {
  if (Access::state(model).rewrite_count > 0)
    throw Error("", "the model has been rewritten; give 'forecast' its original");
  return engine::forecast_rewrites(Access::state(model).model, Access::state(target).target,
                                   options);
}

}  // namespace regraft
