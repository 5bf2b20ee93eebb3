#include "regraft/explain.h"

#include "engine/questions/explain.h"
#include "engine/questions/search.h"
#include "state.h"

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
