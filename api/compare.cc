#include "regraft/compare.h"

#include "state.h"
#include "verify/bisect.h"
#include "verify/compare.h"

namespace regraft {

Comparison compare(const Model& original, const Model& other, const CompareOptions& options) {
  return verify::Reference(Access::state(original).model, options)
      .compare(Access::state(other).model, {options.fidelity, options.atol, options.rtol});
}

Comparison check_rewrite(const Model& rewritten, const Target& target,
                         const RewriteOptions& rewrite_options, const Audit& audit,
                         const CompareOptions& options) {
  return verify::check_rewrite(Access::state(rewritten).model, Access::state(target).target,
                               rewrite_options, Access::state(audit).audit, options);
}

}  // namespace regraft
