#include "regraft/explain.h"

#include "engine/inspect/explain.h"
#include "engine/inspect/search.h"
#include "frontends/library/state.h"

namespace regraft {

SearchResult search(const Model& model, const Query& query) {
  return failing_as<RuleError>(
      [&] { return engine::search_model(Access::state(model).model, query); });
}

Explanation explain(Model model, const Target& target, const Question& question,
                    const RewriteOptions& options) {
  return engine::explain_rule(Access::state(model).model, Access::state(target).target, question,
                              options);
}

}  // namespace regraft
