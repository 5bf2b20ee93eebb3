#include "frontends/library/jobs/json.h"
#include "frontends/library/state.h"
#include "regraft/jobs.h"

namespace regraft {

std::vector<Diagnostic> apply_requests(Model& model, RewriteOptions options) {
  options.detailed_audit = false;
  return rewrite(model, Target::load("none"), options).warnings();
}

Checked run_job(const CheckJob& job, Model model, const Target& target, JobListener& listener) {
  Checked checked{job.model, target.name()};
  Access::state(model).model.declare(Access::state(target).target.declared_ops);
  listener.warn(apply_requests(model, job.options));
  listener.take(JobListener::Step::Checking, [&] {
    checked.result = check(model, target);
    if (checked.result.coverage.unsupported == 0) return;
    model = model.original();
    checked.forecasts = forecast(model, target, job.options);
  });
  return checked;
}

std::string Checked::to_json() const { return frontend::to_text(frontend::to_json(*this)); }

}  // namespace regraft
