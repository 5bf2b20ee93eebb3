#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "engine/load/loader.h"
#include "frontends/library/folders/folder_writer.h"
#include "frontends/library/folders/requests.h"
#include "frontends/library/state.h"
#include "regraft/jobs.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;

std::vector<Diagnostic> naming(const fs::path& model, std::vector<Diagnostic> diagnostics) {
  for (Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.file.empty()) {
      diagnostic.file = model.string();
    } else if (diagnostic.line > 0) {
      diagnostic.message += " (in " + model.string() + ")";
    }
  }
  return diagnostics;
}

/// Makes each warning say which model it is about.
class ModelListener final : public JobListener {
 public:
  ModelListener(fs::path model, JobListener& listener)
      : model_(std::move(model)), listener_(listener) {}

  void warn(const std::vector<Diagnostic>& warnings) override {
    listener_.warn(naming(model_, warnings));
  }
  void take(Step step, const std::function<void()>& work) override { listener_.take(step, work); }

 private:
  fs::path model_;
  JobListener& listener_;
};

/// `--expect` counts over the whole folder, so any count will do in one model.
Target for_one_model(const Target& target) {
  const engine::Target& loaded = Access::state(target).target;
  if (loaded.options.expect.empty()) return target;
  TargetOptions options = loaded.options;
  for (auto& [id, count] : options.expect) count = ">=0";
  return Access::make<Target>(
      engine::load_target(loaded.reference, options, loaded.additions, loaded.precompiled));
}

Summary rewrite_one(const fs::path& path, RewriteJob job, const Target& target,
                    frontend::FolderWriter& writer, JobListener& outer) try {
  ModelListener listener(job.model, outer);
  Timings timings;
  Model model = Model::load(job.model);
  timings.end_step("read");
  const fs::path output = std::exchange(job.output, {});
  const AuditPaths records = std::exchange(job.audit_paths, {});
  job.options.detailed_audit = !records.json.empty() || !records.report.empty();
  job.options.timings |= !records.report.empty();
  Rewritten rewritten = run_job(job, model, target, listener, std::move(timings));

  Summary& summary = rewritten.summary;
  SavedFiles saved;
  listener.take(JobListener::Step::Writing, [&] {
    failing_as<OutputError>([&] {
      if (!summary.has_failed() || job.write_anyway) saved = writer.write_model(path, model);
      writer.write_audit(path, rewritten.audit);
    });
  });
  listener.warn(saved.warnings);
  if (!job.dry_run && !output.empty()) summary.output = output / path;
  summary.data_file = saved.data_file;
  summary.bytes.after = saved.bytes;
  if (summary.timings) {
    summary.timings->steps.pop_back();  // That step has written nothing.
    summary.timings->end_step("write");
  }
  return std::move(summary);
} catch (const ExpectationError& error) {
  throw ExpectationError(naming(job.model, error.diagnostics()));
} catch (const RewriteError& error) {
  throw RewriteError(naming(job.model, error.diagnostics()));
}

void add_change(Summary::Change& sum, const Summary::Change& change) {
  sum.before += change.before;
  sum.after += change.after;
}

void add_summary(Summary& total, const fs::path& path, const Summary& model) {
  add_change(total.nodes, model.nodes);
  total.bytes.after += model.bytes.after;
  for (const auto& [op, change] : model.changed_ops) add_change(total.changed_ops[op], change);
  total.coverage.resize(model.coverage.size());
  for (std::size_t i = 0; i < model.coverage.size(); ++i) {
    total.coverage[i].first = model.coverage[i].first;
    add_change(total.coverage[i].second, model.coverage[i].second);
  }
  for (const auto& [id, tally] : model.rules) {
    total.rules[id].fired += tally.fired;
    total.rules[id].refused += tally.refused;
  }
  for (const std::string& sentence : model.interface_changes)
    total.interface_changes.push_back(path.generic_string() + ": " + sentence);
  for (const std::string& sentence : model.notes)
    total.notes.push_back(path.generic_string() + ": " + sentence);
  total.never_fired = model.never_fired;
  std::erase_if(total.never_fired, [&](const std::string& id) {
    return total.rules.contains(id) && total.rules.at(id).fired > 0;
  });
  total.has_detailed_audit = model.has_detailed_audit;
}

/// A data file counts once, however many models have it.
std::uint64_t bytes_of_models(const fs::path& folder, const frontend::Listing& listing) {
  using Kind = frontend::Listing::Kind;
  std::uint64_t bytes = 0;
  for (const auto& [path, kind] : listing.entries) {
    if (kind == Kind::Model || kind == Kind::Data) bytes += File::open(folder / path)->size();
  }
  return bytes;
}

}  // namespace

FolderSummary run_folder_job(const RewriteJob& job, const Target& target, JobListener& listener) {
  const frontend::Listing listing =
      frontend::list_folder(job.model, frontend::canonical_output(job));
  listener.warn(listing.warnings);
  const auto models = std::views::keys(listing.models);
  const auto jobs = frontend::jobs_by_model(job, {models.begin(), models.end()});
  std::optional<frontend::FolderWriter> writer;
  failing_as<OutputError>([&] { writer.emplace(job, listing, target); });

  FolderSummary folder{.total = {.model = job.model,
                                 .dry_run = job.dry_run,
                                 .write_anyway = job.write_anyway,
                                 .target = target.name(),
                                 .bytes = {.before = bytes_of_models(job.model, listing)},
                                 .release = target.release()}};
  const Target lenient = for_one_model(target);
  for (const auto& [path, own] : jobs) {
    const Summary& summary = folder.models[path.generic_string()] =
        rewrite_one(path, own, lenient, *writer, listener);
    if (summary.has_failed() && !job.write_anyway) {
      for (auto& [name, unwritten] : folder.models) unwritten.output = unwritten.data_file = "";
      return folder;
    }
    add_summary(folder.total, path, summary);
  }

  // The target's own expectations have been met by each model.
  std::vector<Diagnostic> unmet = Access::state(target).target.expectations.unmet(
      [&](const std::string& id) {
        return folder.total.rules.contains(id) ? folder.total.rules.at(id).fired : 0;
      },
      /*is_whole_run=*/false);
  if (!unmet.empty()) throw ExpectationError(std::move(unmet));
  failing_as<OutputError>([&] {
    folder.copied = writer->copy_the_rest(listener);
    listener.take(JobListener::Step::Writing, [&] { writer->commit(); });
  });
  if (!job.dry_run) folder.total.output = job.output;
  return folder;
}

}  // namespace regraft
