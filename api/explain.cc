#include "regraft/explain.h"

#include "engine/explain.h"
#include "engine/search.h"
#include "state.h"

namespace regraft {

SearchResult search(const Model& model, const Query& query) {
  return engine::search_model(Access::state(model).model, query);
}

Explanation explain(Model model, const Target& target, const Question& question,
                    const RewriteOptions& options) {
  return engine::explain_rule(Access::state(model).model, Access::state(target).target, question,
                              options);
}

}  // namespace regraft
