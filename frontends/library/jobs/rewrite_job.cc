#include "regraft/jobs.h"

namespace regraft {
namespace {

using Change = Summary::Change;
using Step = JobListener::Step;

std::map<std::string, Change> changed_ops(const Statistics& before, const Statistics& after) {
  std::map<std::string, Change> ops;
  for (const auto& [op, count] : before.ops) ops[op].before = count;
  for (const auto& [op, count] : after.ops) ops[op].after = count;
  std::erase_if(ops, [](const auto& entry) { return entry.second.before == entry.second.after; });
  return ops;
}

/// What `check` would count with the same requests, of the input and of the result.
std::vector<std::pair<std::string, Change>> coverage_rows(const Model& result, const Target& target,
                                                          const RewriteOptions& requests) {
  const std::optional<Coverage> after = coverage(result, target);
  if (!after) return {};
  Model input = result.original();
  apply_requests(input, requests);  // The rewrite itself has given these warnings.
  const Coverage before = *coverage(input, target);
  return {{"unsupported", {before.unsupported, after->unsupported}},
          {"adapters", {before.adapters, after->adapters}},
          {"partitions", {before.partitions, after->partitions}}};
}

SavedFiles write_files(const RewriteJob& job, const Model& model, const Audit& audit) {
  if (!job.dry_run && !job.output.empty()) return model.save(job.output, audit, job.audit_paths);
  SavedFiles unsaved{.bytes = model.saved_bytes(job.output)};
  audit.save(job.audit_paths);
  return unsaved;
}

}  // namespace

Rewritten run_job(const RewriteJob& job, Model& model, const Target& target, JobListener& listener,
                  Timings timings) {
  const Statistics before = model.statistics();
  if (job.external_data) model.set_external_data(job.external_data);
  RewriteOptions options = job.options;
  options.timings |= job.timings || !job.audit_paths.report.empty();
  std::optional<Audit> audit;
  listener.take(Step::Rewriting, [&] { audit = rewrite(model, target, options, job.compare); });
  timings.end_step("rewrite");
  timings.stages = audit->timings();
  listener.warn(audit->warnings());

  Summary summary{.model = job.model,
                  .dry_run = job.dry_run,
                  .write_anyway = job.write_anyway,
                  .target = target.name(),
                  .release = target.release()};
  if (job.verify) {
    try {
      listener.take(Step::Verifying,
                    [&] { summary.comparison = verify_rewrite(model, *audit, job.compare); });
    } catch (const Error&) {
      audit->save(job.audit_paths);
      throw;
    }
    timings.end_step("verify");
    if (summary.has_failed() && !job.write_anyway) {
      audit->save(job.audit_paths);
      return {*audit, std::move(summary)};
    }
  }

  listener.take(Step::Checking, [&] { summary.coverage = coverage_rows(model, target, options); });
  if (!summary.coverage.empty()) timings.end_step("check");

  SavedFiles saved;
  listener.take(Step::Writing, [&] { saved = write_files(job, model, *audit); });
  timings.end_step("write");
  listener.warn(saved.warnings);

  const Statistics after = model.statistics();
  summary.output = job.dry_run ? "" : job.output;
  summary.data_file = saved.data_file;
  summary.nodes = {before.nodes, after.nodes};
  summary.bytes = {model.loaded_bytes(), saved.bytes};
  summary.changed_ops = changed_ops(before, after);
  summary.rules = audit->summary();
  summary.has_detailed_audit = options.detailed_audit;
  summary.interface_changes = audit->interface_changes();
  summary.notes = audit->notes();
  summary.never_fired = audit->never_fired();
  if (job.timings) summary.timings = std::move(timings);
  return {*audit, std::move(summary)};
}

}  // namespace regraft
