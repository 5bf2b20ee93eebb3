#include "regraft/check.h"

#include "engine/check.h"
#include "engine/coverage.h"
#include "engine/forecast.h"
#include "state.h"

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

std::vector<Forecast> forecast(const std::filesystem::path& model, const Target& target,
                               const RewriteOptions& options) {
  return engine::forecast_rewrites(model, Access::state(target).target, options);
}

}  // namespace regraft
