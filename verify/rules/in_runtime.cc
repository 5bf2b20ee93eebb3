#include "verify/rules/in_runtime.h"

#include <string>

#include "verify/runtimes/compare_there.h"

namespace regraft::verify {

Finding judge_in_runtime(UserRuntime& runtime, Finding finding, const ir::Model& original,
                         const ir::Model& result, Fidelity fidelity) try {
  using enum Finding::Kind;
  if (finding.kind != Right && finding.kind != Unchecked) return finding;
  Tolerance tolerance = tolerance_elsewhere(fidelity, runtime.context());
  // A graph's few outputs may all happen to be near 0.
  tolerance.least_scale = 1;
  const RuntimeComparison there = compare_there(runtime, original, result, tolerance);
  if (there.has_passed())
    return there.record.outcome == Attempt::Outcome::Agrees ? Finding{Right} : finding;
  const std::string& log = there.record.log;
  const std::string reason =
      there.reason + (log.empty() ? "" : ": " + log.substr(log.rfind('\n') + 1));
  if (there.regression) return {Wrong, reason};
  return {Unchecked,
          reason + (there.record.fails_on_original ? "; it fails on the original too" : "")};
} catch (const analysis::Aborted& error) {
  return {Finding::Kind::Unchecked, error.diagnostics().front().message};
}

}  // namespace regraft::verify
