#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "frontends/library/audit/audit_files.h"
#include "frontends/library/jobs/table.h"
#include "frontends/library/state.h"
#include "graph/io/save.h"
#include "graph/platform/staged_file.h"
#include "graph/support/numbered_files.h"
#include "regraft/adapt.h"
#include "verify/adapt/adapter.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;
using Outcome = Adapted::Outcome;

fs::path beside(const fs::path& file, std::string_view suffix) {
  return file.parent_path() / fmt::format("{}.{}", file.stem().string(), suffix);
}

std::string name_for(const AdaptJob& job) {
  std::string name = job.save_target.empty() ? "adapted" : job.save_target.stem().string();
  std::ranges::replace_if(
      name, [](char each) { return !absl::ascii_isalnum(each) && each != '_' && each != '.'; },
      '-');
  return name;
}

/// The flags that a target file has no key for.
std::string history_of(const AdaptJob& job) {
  const RewriteOptions& options = job.rewrite.options;
  std::string flags;
  for (const auto& [name, size] : options.dims)
    flags += " --dim " + frontend::shell_word(fmt::format("{}={}", name, size));
  for (const auto& [name, sizes] : options.shapes)
    flags += " --shape " + frontend::shell_word(fmt::format("{}={}", name, fmt::join(sizes, ",")));
  const fs::path& model = job.rewrite.model;
  return fmt::format("Learnt on {}{}{}.", model.empty() ? "a model" : model.filename().string(),
                     flags.empty() ? "" : ", with", flags);
}

class AdaptRun {
 public:
  AdaptRun(AdaptJob job, Model& model, const Target& target, JobListener& listener)
      : job_(std::move(job)),
        model_(model),
        base_(Access::state(target).target),
        listener_(listener) {
    const RewriteJob& rewrite = job_.rewrite;
    if (rewrite.compare.runtime.name.empty() && rewrite.compare.runtime.runner.empty())
      throw Error("", "name the converter, with --runner COMMAND or --runtime NAME");
    if (Access::state(model).rewrite_count > 0)
      throw Error("", "the model has been rewritten already");
    check_compare_options(rewrite.compare);
    if (job_.answers.empty() && !rewrite.output.empty())
      job_.answers = rewrite.output.string() + ".answers";
  }

  Adapted run() && {
    const adapt::Draft start = first_draft();
    check_paths(start);
    adapt::Adapter adapter(job_, Access::state(model_).model, base_, start, users_files_);
    std::optional<Rewritten> verified;
    do {
      listener_.take(JobListener::Step::Adapting, [&] { adapted_.outcome = adapter.run(); });
    } while (adapted_.outcome == Outcome::Taken &&
             bans_culprit(verified.emplace(verify(adapter)), adapter));

    adapted_.converter = adapter.converter().name();
    adapted_.calls = adapter.converter().calls();
    adapted_.recalled = adapter.converter().recalled();
    adapted_.limits = adapter.limits();
    adapted_.fixes = adapter.fixes();
    if (std::error_code absent; fs::exists(job_.answers, absent))
      adapted_.answers_file = job_.answers;
    failing_as<OutputError>([&] {
      if (adapted_.outcome == Outcome::Taken) return write_result(adapter, std::move(*verified));
      if (adapted_.outcome == Outcome::NotFixed) save_target(adapter.draft());
      save_obstacles(adapter);
    });
    return std::move(adapted_);
  }

 private:
  adapt::Draft first_draft() {
    adapt::Draft draft = adapt::Draft::of(base_, job_.rewrite.options);
    draft.name = name_for(job_);
    if (std::ranges::count(draft.history, history_of(job_)) == 0)
      draft.history.push_back(history_of(job_));
    for (const std::size_t place : base_.given_rules)
      users_files_.push_back(path_of(base_.loaded[place].location));

    // Some of the user's rules are no lowerings: they change the interface, or replace a built-in
    // rule.
    bool is_needed = base_.declared_ops || !base_.options.parameters.empty();
    for (const engine::Stage& stage : base_.stages) {
      const bool is_given = !users_files_.empty() && (&stage == &base_.stages.front() ||
                                                      stage.name == engine::kUserLastStage);
      for (const auto& rule : stage.rules) {
        if (is_given && rule->is_at_ends()) adapt::add_item(draft.lowerings, rule->author.id);
        is_needed |=
            rule->author.kind == engine::Author::Kind::Rule && (!is_given || rule->is_at_ends());
      }
    }
    for (const std::string& file : is_needed ? users_files_ : std::vector<std::string>())
      adapt::add_item(draft.rule_files, file);
    return draft;
  }

  /// A target file can name only files, so rules that were given as text get one.
  std::string path_of(const engine::Location& location) {
    if (location.is_builtin) return "builtin:" + location.path.string();
    if (!location.text) return location.path.lexically_normal().generic_string();
    const fs::path stem =
        job_.save_target.empty() ? scratch().path() / "rules" : beside(job_.save_target, "rules");
    return fs::absolute(NumberedFiles{stem, ".yaml"}.store(*location.text))
        .lexically_normal()
        .generic_string();
  }

  const TemporaryFolder& scratch() { return scratch_ ? *scratch_ : scratch_.emplace(); }

  /// Before the first call, since the converter may take hours.
  void check_paths(const adapt::Draft& draft) const {
    const ir::Model& model = Access::state(model_).model;
    std::vector<fs::path> others = model.source_data;
    others.push_back(model.source);
    // The file that this run adds to is the first.
    std::ranges::copy(std::span(base_.files).subspan(draft.is_continued ? 1 : 0),
                      std::back_inserter(others));
    const RewriteJob& rewrite = job_.rewrite;
    others.insert(others.end(),
                  {rewrite.output, rewrite.audit_paths.json, rewrite.audit_paths.report});
    std::erase(others, fs::path());
    failing_as<OutputError>([&] {
      if (!rewrite.dry_run && !rewrite.output.empty()) {
        refuse_to_replace(rewrite.output, base_.files, "model");
        const StagedFile trial(rewrite.output);
      }
      if (!job_.answers.empty()) refuse_to_replace(job_.answers, others, "answers");
      if (job_.save_target.empty()) return;
      if (!job_.answers.empty()) others.push_back(job_.answers);
      check_record_path(job_.save_target, "target", others);
      const StagedFile trial(job_.save_target);
    });
  }

  /// The converter has had its say, so this is for the built-in runtime alone.
  RewriteJob job_without_converter() const {
    RewriteJob job = job_.rewrite;
    job.compare.runtime.name.clear();
    job.compare.runtime.runner.clear();
    return job;
  }

  Rewritten verify(const adapt::Adapter& adapter) {
    const RewriteJob given = job_without_converter();
    const RewriteJob job{.model = given.model,
                         .dry_run = true,
                         .options = given.options,
                         .verify = true,
                         .compare = given.compare};
    Model copy = model_.original();
    WithoutWarnings listener(listener_);
    return run_job(job, copy, Access::make<Target>(adapter.rewriter().load(adapter.draft())),
                   listener);
  }

  static bool bans_culprit(const Rewritten& verified, adapt::Adapter& adapter) {
    const std::optional<Comparison::Culprit>& culprit = verified.summary.comparison->culprit;
    return culprit && culprit->remedy.starts_with("--disable") && adapter.ban(culprit->rule);
  }

  void save_target(const adapt::Draft& draft) {
    adapted_.target = draft.text(
        job_.save_target.empty() ? fs::path() : fs::absolute(job_.save_target).parent_path());
    if (job_.save_target.empty()) return;
    StagedFile file(job_.save_target);
    file.write(adapted_.target);
    file.commit();
    adapted_.target_file = job_.save_target;
  }

  /// It is made by the saved file, so that an audit names that.
  void write_result(const adapt::Adapter& adapter, Rewritten verified) {
    RewriteJob job = job_without_converter();
    job.verify = false;
    if (verified.summary.has_failed()) adapted_.outcome = Outcome::NotVerified;
    if (verified.summary.has_failed() && !job.write_anyway) {
      adapted_.rewritten = std::move(verified);
      return;
    }
    save_target(adapter.draft());
    const Target target = Access::make<Target>(adapter.rewriter().load(
        adapter.draft(), {.expect = base_.options.expect}, job_.save_target));
    const AuditPaths audit_paths = std::exchange(job.audit_paths, {});
    job.options.timings |= !audit_paths.report.empty();
    Rewritten& result = adapted_.rewritten.emplace(run_job(job, model_, target, listener_));
    result.summary.comparison = verified.summary.comparison;
    Access::state(result.audit).verification.set(Access::state(verified.audit).verification.get());
    result.audit.save(audit_paths);
  }

  void save_obstacles(const adapt::Adapter& adapter) {
    adapted_.advice = adapter.advice();
    const fs::path& output = job_.rewrite.output;
    for (const auto& [record, smallest] : adapter.obstacles()) {
      Adapted::Obstacle& obstacle = adapted_.obstacles.emplace_back(record);
      if (output.empty()) continue;
      const NumberedFiles models{beside(output, "refused"), ".onnx"};
      constexpr std::uint64_t kLargestCompared = 64U << 20U;
      if (ir::saved_size(smallest->model(), models.at(0), {}) <= kLargestCompared) {
        obstacle.model_file = models.store(ir::save_model_bytes(smallest->model()));
      } else {
        ir::save_model(smallest->model(), obstacle.model_file = models.first_free());
      }
      if (!obstacle.rule.empty())
        obstacle.rule_file = NumberedFiles{beside(output, "rule"), ".yaml"}.store(obstacle.rule);
    }
  }

  /// The last run gives the same warnings.
  class WithoutWarnings final : public JobListener {
   public:
    explicit WithoutWarnings(JobListener& listener) : listener_(listener) {}
    void warn(const std::vector<Diagnostic>& /*warnings*/) override {}
    void take(Step step, const std::function<void()>& work) override { listener_.take(step, work); }

   private:
    JobListener& listener_;
  };

  AdaptJob job_;
  Model& model_;
  const engine::Target& base_;
  JobListener& listener_;
  std::optional<TemporaryFolder> scratch_;
  std::vector<std::string> users_files_;
  Adapted adapted_;
};

}  // namespace

Adapted run_job(const AdaptJob& job, Model& model, const Target& target, JobListener& listener) {
  return AdaptRun(job, model, target, listener).run();
}

}  // namespace regraft
