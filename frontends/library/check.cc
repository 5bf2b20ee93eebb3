#include "regraft/check.h"

#include "engine/inspect/check.h"
#include "engine/inspect/coverage.h"
#include "engine/inspect/forecast.h"
#include "frontends/library/state.h"
#include "graph/ir/copy.h"

namespace regraft {

CheckResult check(const Model& model, const Target& target) {
  const ir::Model& own = Access::state(model).model;
  const engine::Target& loaded = Access::state(target).target;
  const std::optional<ir::Model> copy = ir::copy_declaring(own, loaded.declared_ops);
  return engine::check_model(copy ? *copy : own, engine::supports_of(loaded));
}

std::optional<Coverage> coverage(const Model& model, const Target& target) {
  const ir::Model& own = Access::state(model).model;
  const engine::Target& loaded = Access::state(target).target;
  if (!loaded.supports) return std::nullopt;
  const std::optional<ir::Model> copy = ir::copy_declaring(own, loaded.declared_ops);
  return engine::coverage_of(copy ? *copy : own, *loaded.supports);
}

std::vector<Forecast> forecast(const Model& model, const Target& target,
                               const RewriteOptions& options) {
  if (Access::state(model).rewrite_count > 0)
    throw Error("", "the model has been rewritten; give 'forecast' its original");
  return engine::forecast_rewrites(Access::state(model).model, Access::state(target).target,
                                   options);
}

}  // namespace regraft
