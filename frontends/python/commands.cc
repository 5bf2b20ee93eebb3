#include "frontends/python/commands.h"

#include <filesystem>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "frontends/library/audit/audit_files.h"
#include "frontends/library/jobs/verdict.h"
#include "frontends/library/state.h"
#include "frontends/python/declarations.h"
#include "frontends/python/keywords.h"
#include "frontends/python/weights.h"
#include "regraft/regraft.h"

namespace regraft::python {
namespace {

namespace fs = std::filesystem;

using frontend::to_json;
using frontend::to_text;

// Each command reads all its arguments first, so that a `TypeError` comes before any work.

/// A path, or a serialized model in pieces.
struct GivenModel {
  explicit GivenModel(const Call& call, const std::string& name = "model")
      : given(call.arguments.at(name)),
        caller(call.caller()),
        path(given.is_array() ? fs::path() : call.get<fs::path>(name)) {}

  Model load() const { return given.is_array() ? load_pieces(given, caller) : Model::load(path); }

  const Json& given;
  Caller& caller;
  fs::path path;
};

struct GivenTarget {
  explicit GivenTarget(const Call& call)
      : caller(call.caller()), name(target_name(call)), options(target_options(call)) {}

  Target load() const {
    Target target = Target::load(name, options);
    caller.warn(target.warnings());
    return target;
  }

  Caller& caller;
  std::string name;
  TargetOptions options;
};

/// A failure to verify in words, and the culprit's example. Null if there is none.
Json failure_of(const Summary* summary) {
  if (!summary || !summary->has_failed() || summary->write_anyway) return nullptr;
  const Comparison& comparison = *summary->comparison;
  return {{"text", frontend::explain_failure(*summary)},
          {"example", comparison.culprit ? comparison.culprit->example : ""}};
}

/// Leaves a run in the session, and answers with its failure.
std::string run_rewrite(const Call& call) {
  const GivenModel given(call);
  const GivenTarget given_target(call);
  RewriteJob job = rewrite_job(call);
  job.model = given.path;
  Timings timings;
  const Target target = given_target.load();
  timings.end_step("target");
  Model model = given.load();
  timings.end_step("read");
  Rewritten rewritten = run_job(job, model, target, call.caller(), std::move(timings));
  call.session.run = Run{std::move(model), std::move(rewritten)};
  return to_text(failure_of(&call.run().rewritten.summary));
}

std::string run_rewrite_folder(const Call& call) {
  const GivenTarget target(call);
  RewriteJob job = rewrite_job(call);
  job.model = call.get<fs::path>("model");
  const FolderSummary summary = run_folder_job(job, target.load(), call.caller());
  return to_text({{"summary", summary.to_json()},
                  {"text", summary.to_text()},
                  {"failure", failure_of(summary.failure())}});
}

/// Leaves the run that has made a model, if one has.
std::string run_adapt(const Call& call) {
  const GivenModel given(call);
  const GivenTarget given_target(call);
  AdaptJob job = adapt_job(call);
  job.rewrite.model = given.path;
  const Target target = given_target.load();
  Model model = given.load();
  const Adapted adapted = run_job(job, model, target, call.caller());
  if (adapted.rewritten && (!adapted.rewritten->summary.has_failed() || job.rewrite.write_anyway))
    call.session.run = Run{std::move(model), *adapted.rewritten};
  return to_text({{"findings", to_json(adapted)},
                  {"report", adapted.to_text()},
                  {"has_run", call.session.run.has_value()}});
}

std::string run_check(const Call& call) {
  const GivenModel given(call);
  const GivenTarget given_target(call);
  const CheckJob job{given.path, rewrite_options(call)};
  const Target target = given_target.load();
  return run_job(job, given.load(), target, call.caller()).to_json();
}

std::string run_explain(const Call& call) {
  const GivenModel given(call);
  const GivenTarget given_target(call);
  const RewriteOptions requests = rewrite_options(call);
  const Question question{call.get<std::string>("rule"), call.get<std::string>("at")};
  const Target target = given_target.load();
  const Explanation explanation = explain(given.load(), target, question, requests);
  call.caller().warn(explanation.warnings);
  return to_text(to_json(frontend::ExplainResult{question.rule, explanation}));
}

std::string run_search(const Call& call) {
  const GivenModel given(call);
  const RewriteOptions requests = rewrite_options(call);
  Query query{.pattern = call.get<std::string>("pattern")};
  call.read("where", query.where);
  call.read("use", query.use);
  Model model = given.load();
  call.caller().warn(apply_requests(model, requests));
  const SearchResult result = search(model, query);
  call.caller().warn(result.warnings);
  return to_text(to_json(result));
}

std::string run_info(const Call& call) {
  const GivenModel given(call);
  const auto pattern = call.get<std::optional<std::string>>("tensors");
  const Model model = given.load();
  const auto tensors = pattern ? std::optional(find_tensors(model, *pattern)) : std::nullopt;
  return to_text(to_json(frontend::InfoResult{given.path, info(model), tensors}));
}

std::string run_verify(const Call& call) {
  const GivenModel original(call, "original"), other(call, "other");
  const CompareOptions options = compare_options(call);
  GivenTarget given(call);
  given.options.fidelity = Fidelity::Lossy;  // Only its declarations count.
  const Target target = given.load();
  const Model reference = original.load();
  return to_text(to_json(compare(reference, other.load(), target, options)));
}

std::string run_test(const Call& call) {
  return to_text(to_json(run_job(test_job(call), call.caller())));
}

std::string run_list(const Call& call) {
  const auto what = call.get<std::string>("what");
  const GivenTarget given(call);
  if (what == "builtins") return to_text(to_json(builtins()));
  if (what == "passes") return to_text(to_json(passes()));
  if (what == "targets") return to_text(to_json(targets(given.options.installed_targets)));
  const Target target = given.load();
  if (what == "ops") return to_text(to_json(target.ops()));
  return to_text(what == "rules" ? to_json(target.rules()) : to_json(target.parameters()));
}

std::string run_audit(const Call& call) {
  AuditQuery query;
  call.read("rule", query.rule);
  call.read("node", query.node);
  return query_audit(call.get<Source>("audit"), query).to_json();
}

std::string run_replay(const Call& call) {
  const GivenModel given(call);
  const ReplayJob job = replay_job(call);
  Model model = given.load();
  return run_job(job, model, call.caller()).to_json();
}

std::string run_diff(const Call& call) {
  const GivenModel first(call, "first"), second(call, "second");
  const Model model = first.load();
  return diff(model, second.load()).to_json();
}

std::string run_diff_audits(const Call& call) {
  return diff_audits(call.get<Source>("first"), call.get<Source>("second")).to_json();
}

std::string run_is_audit(const Call& call) { return to_text(is_audit(call.get<fs::path>("path"))); }

// These use the session's run.

std::string run_audit_json(const Call& call) {
  return call.run().rewritten.audit.to_json(call.get<fs::path>("folder"));
}

std::string run_changes_json(const Call& call) {
  return audit_json(call.run().rewritten.audit, Json::object());
}

/// A NUL ends each.
std::string run_target_files(const Call& call) {
  std::string names;
  for (const fs::path& path : Access::state(call.run().model).inputs) names += path.string() + '\0';
  return names;
}

std::string run_save(const Call& call) {
  call.caller().warn(call.run().model.save(call.get<fs::path>("path")).warnings);
  return {};
}

std::string run_save_audit(const Call& call) {
  call.run().rewritten.audit.save({call.get<fs::path>("json"), call.get<fs::path>("report")});
  return {};
}

// These write what has come out of a pickle. `inputs` are the files that its run read.

std::string run_save_stored_model(const Call& call) {
  const Model model = Model::from_bytes(call.get<std::string_view>("contents"));
  call.read("inputs", Access::state(model).inputs);
  call.caller().warn(model.save(call.get<fs::path>("path")).warnings);
  return {};
}

std::string run_save_stored_record(const Call& call) {
  const auto path = call.get<fs::path>("path");
  failing_as<OutputError>([&] {
    check_record_path(path, call.get<std::string>("what"),
                      call.get<std::vector<fs::path>>("inputs"));
    StagedFile file(path);
    file.write(call.get<std::string_view>("contents"));
    file.commit();
  });
  return {};
}

}  // namespace

std::string run_command(std::string_view name, const Call& call) {
  static const std::map<std::string_view, std::string (*)(const Call&)> kCommands{
      {"rewrite", run_rewrite},
      {"rewrite_folder", run_rewrite_folder},
      {"adapt", run_adapt},
      {"check", run_check},
      {"explain", run_explain},
      {"search", run_search},
      {"info", run_info},
      {"verify", run_verify},
      {"test", run_test},
      {"list", run_list},
      {"audit", run_audit},
      {"replay", run_replay},
      {"diff", run_diff},
      {"diff_audits", run_diff_audits},
      {"is_audit", run_is_audit},
      {"summary_json", [](const Call& each) { return each.run().rewritten.summary.to_json(); }},
      {"summary_text", [](const Call& each) { return each.run().rewritten.summary.to_text(); }},
      {"report_html", [](const Call& each) { return report_html(each.run().rewritten.audit); }},
      {"to_bytes", [](const Call& each) { return each.run().model.to_bytes(); }},
      {"audit_json", run_audit_json},
      {"changes_json", run_changes_json},
      {"target_files", run_target_files},
      {"save", run_save},
      {"save_audit", run_save_audit},
      {"save_stored_model", run_save_stored_model},
      {"save_stored_record", run_save_stored_record},
      {"detach_weights", detach_weights},
      {"list_detached", list_detached},
      {"read_detached", read_detached},
      {"share_detached", share_detached},
      {"version", [](const Call& /*call*/) { return std::string(version()); }},
      {"declared_passes", [](const Call& /*call*/) { return declared_passes(); }},
      {"declared_results", [](const Call& /*call*/) { return declared_results(); }},
  };
  return kCommands.at(name)(call);
}

}  // namespace regraft::python
