// `regraft._core`. Each function reads its arguments, works without the GIL, and answers in the
// JSON that the command would print.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "frontends/library/audit/audit_files.h"
#include "frontends/library/jobs/json.h"
#include "frontends/library/jobs/verdict.h"
#include "frontends/library/state.h"
#include "frontends/python/declarations.h"
#include "frontends/python/keywords.h"
#include "frontends/python/weights.h"
#include "graph/platform/process.h"
#include "regraft/regraft.h"

namespace regraft::python {
namespace {

namespace fs = std::filesystem;
namespace nb = nanobind;

using frontend::Json;
using frontend::to_json;
using frontend::to_text;

nb::object errors_module() { return nb::module_::import_("regraft._errors"); }

class Caller final : public TestListener {
 public:
  void warn(const std::vector<Diagnostic>& warnings) override {
    for (const Diagnostic& warning : warnings) {
      const nb::gil_scoped_acquire held;
      const nb::object category = errors_module().attr("RegraftWarning");
      const nb::str text(category.attr("_text")(to_string(warning)));
      if (PyErr_WarnEx(category.ptr(), text.c_str(), /*stack_level=*/2) != 0)
        throw nb::python_error();
    }
  }

  void take(Step /*step*/, const std::function<void()>& work) override {
    feel_signals();
    work();
  }
};

const char* kind_of(const Error& error) {
  if (dynamic_cast<const ModelError*>(&error)) return "ModelError";
  if (dynamic_cast<const RuleError*>(&error)) return "RuleError";
  if (dynamic_cast<const ExpectationError*>(&error)) return "ExpectationError";
  if (dynamic_cast<const RewriteError*>(&error)) return "RewriteError";
  return dynamic_cast<const OutputError*>(&error) ? "OutputError" : "Error";
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const Error& error) {
  Json diagnostics = Json::array();
  for (const Diagnostic& each : error.diagnostics()) {
    diagnostics.push_back({{"severity", each.severity == Severity::Error ? "error" : "warning"},
                           {"message", each.message},
                           {"file", frontend::text_or_null(each.file)},
                           {"line", each.line > 0 ? Json(each.line) : Json()},
                           {"column", each.line > 0 ? Json(each.column) : Json()}});
  }
  const nb::object raised =
      errors_module().attr(kind_of(error)).attr("_of")(error.what(), to_text(diagnostics));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

/// A path, bytes that the caller keeps alive, or a `ModelProto` in pieces. Only making one needs
/// the GIL.
struct GivenModel {
  explicit GivenModel(nb::handle model) {
    if (nb::isinstance<nb::bytes>(model)) {
      const auto given = nb::borrow<nb::bytes>(model);
      bytes.emplace(given.c_str(), given.size());
    } else if (nb::isinstance<nb::list>(model)) {
      pieces = pieces_from(nb::borrow<nb::list>(model));
    } else {
      path = nb::cast<fs::path>(model);
    }
  }

  Model load() const {
    if (!pieces.empty()) return load_pieces(pieces);
    return bytes ? Model::from_bytes(*bytes) : Model::load(path);
  }

  fs::path path;
  std::optional<std::string_view> bytes;
  std::vector<Bytes> pieces;
};

struct GivenTarget {
  explicit GivenTarget(const nb::dict& keywords)
      : name(target_name(keywords)), options(target_options(keywords)) {}

  Target load() const {
    Target target = Target::load(name, options);
    Caller().warn(target.warnings());
    return target;
  }

  std::string name;
  TargetOptions options;
};

struct Run {
  Model model;
  Rewritten rewritten;
};

/// A failure to verify in words, and the culprit's example.
using Failure = std::optional<std::pair<std::string, std::string>>;

Failure failure_of(const Summary& summary) {
  if (!summary.has_failed() || summary.write_anyway) return std::nullopt;
  const Comparison& comparison = *summary.comparison;
  return std::pair(frontend::explain_failure(summary),
                   to_text(Json(comparison.culprit ? comparison.culprit->example : "")));
}

Run run_rewrite(nb::handle model, const nb::dict& keywords) {
  const GivenModel given(model);
  const GivenTarget given_target(keywords);
  RewriteJob job = rewrite_job(keywords);
  job.model = given.path;
  const nb::gil_scoped_release released;
  Timings timings;
  const Target target = given_target.load();
  timings.end_step("target");
  Model loaded = given.load();
  timings.end_step("read");
  Caller caller;
  Rewritten rewritten = run_job(job, loaded, target, caller, std::move(timings));
  return {std::move(loaded), std::move(rewritten)};
}

/// The summary as JSON and as text, and the first model that is not verified.
std::tuple<std::string, std::string, Failure> run_rewrite_folder(const fs::path& folder,
                                                                 const nb::dict& keywords) {
  const GivenTarget given_target(keywords);
  RewriteJob job = rewrite_job(keywords);
  job.model = folder;
  const nb::gil_scoped_release released;
  Caller caller;
  const FolderSummary summary = run_folder_job(job, given_target.load(), caller);
  const Summary* failed = summary.failure();
  return {summary.to_json(), summary.to_text(), failed ? failure_of(*failed) : Failure()};
}

/// The findings in JSON and in words, and the run that has made a model, if one has.
std::tuple<std::string, std::string, std::optional<Run>> run_adapt(nb::handle model,
                                                                   const nb::dict& keywords) {
  const GivenModel given(model);
  const GivenTarget given_target(keywords);
  AdaptJob job = adapt_job(keywords);
  job.rewrite.model = given.path;
  const nb::gil_scoped_release released;
  const Target target = given_target.load();
  Model loaded = given.load();
  Caller caller;
  const Adapted adapted = run_job(job, loaded, target, caller);
  std::optional<Run> run;
  if (adapted.rewritten && (!adapted.rewritten->summary.has_failed() || job.rewrite.write_anyway))
    run.emplace(std::move(loaded), *adapted.rewritten);
  return {to_text(to_json(adapted)), adapted.to_text(), std::move(run)};
}

std::string run_check(nb::handle model, const nb::dict& keywords) {
  const GivenModel given(model);
  const GivenTarget given_target(keywords);
  const RewriteOptions requests = rewrite_options(keywords);
  const nb::gil_scoped_release released;
  const Target target = given_target.load();
  Caller caller;
  return run_job(CheckJob{given.path, requests}, given.load(), target, caller).to_json();
}

std::string run_explain(nb::handle model, std::string rule, std::string at,
                        const nb::dict& keywords) {
  const GivenModel given(model);
  const GivenTarget given_target(keywords);
  const RewriteOptions requests = rewrite_options(keywords);
  const nb::gil_scoped_release released;
  const Target target = given_target.load();
  const Question question{std::move(rule), std::move(at)};
  const Explanation explanation = explain(given.load(), target, question, requests);
  Caller().warn(explanation.warnings);
  return to_text(to_json(frontend::ExplainResult{question.rule, explanation}));
}

std::string run_search(nb::handle model, std::string pattern, std::vector<std::string> where,
                       std::vector<fs::path> use, const nb::dict& keywords) {
  const GivenModel given(model);
  const RewriteOptions requests = rewrite_options(keywords);
  const nb::gil_scoped_release released;
  Model loaded = given.load();
  Caller caller;
  caller.warn(apply_requests(loaded, requests));
  const SearchResult result =
      search(loaded, {std::move(pattern), std::move(where), std::move(use)});
  caller.warn(result.warnings);
  return to_text(to_json(result));
}

std::string run_info(nb::handle model, const std::optional<std::string>& pattern) {
  const GivenModel given(model);
  const nb::gil_scoped_release released;
  const Model loaded = given.load();
  const auto tensors = pattern ? std::optional(find_tensors(loaded, *pattern)) : std::nullopt;
  return to_text(to_json(frontend::InfoResult{given.path, info(loaded), tensors}));
}

std::string run_verify(nb::handle original, nb::handle other, const nb::dict& keywords) {
  const GivenModel first(original), second(other);
  const CompareOptions options = compare_options(keywords);
  GivenTarget given(keywords);
  given.options.fidelity = Fidelity::Lossy;  // Only its declarations count.
  const nb::gil_scoped_release released;
  const Target target = given.load();
  const Model reference = first.load();
  return to_text(to_json(compare(reference, second.load(), target, options)));
}

std::string run_test(const nb::dict& keywords) {
  const TestJob job = test_job(keywords);
  const nb::gil_scoped_release released;
  Caller caller;
  return to_text(to_json(run_job(job, caller)));
}

std::string run_list(std::string_view what, const nb::dict& keywords) {
  const GivenTarget given(keywords);
  const nb::gil_scoped_release released;
  if (what == "builtins") return to_text(to_json(builtins()));
  if (what == "passes") return to_text(to_json(passes()));
  if (what == "targets") return to_text(to_json(targets(installed_targets)));
  const Target target = given.load();
  if (what == "ops") return to_text(to_json(target.ops()));
  return to_text(what == "rules" ? to_json(target.rules()) : to_json(target.parameters()));
}

std::string run_audit(nb::handle audit, std::optional<std::string> rule,
                      std::optional<std::string> node) {
  const Source source = given_source(audit);
  const nb::gil_scoped_release released;
  return query_audit(source, {std::move(rule), std::move(node)}).to_json();
}

std::string run_replay(nb::handle audit, nb::handle model, const nb::dict& keywords) {
  const GivenModel given(model);
  ReplayJob job = replay_job(keywords);
  job.audit = given_source(audit);
  const nb::gil_scoped_release released;
  Model loaded = given.load();
  Caller caller;
  return run_job(job, loaded, caller).to_json();
}

std::string run_diff(nb::handle first, nb::handle second) {
  const GivenModel a(first), b(second);
  const nb::gil_scoped_release released;
  const Model loaded = a.load();
  return diff(loaded, b.load()).to_json();
}

std::string run_diff_audits(nb::handle first, nb::handle second) {
  const Source a = given_source(first), b = given_source(second);
  const nb::gil_scoped_release released;
  return diff_audits(a, b).to_json();
}

// These two write what has come out of a pickle. `inputs` are the files that its run read.

void save_model_bytes(const nb::bytes& bytes, const fs::path& path, std::vector<fs::path> inputs) {
  const std::string_view serialized(bytes.c_str(), bytes.size());
  const nb::gil_scoped_release released;
  const Model model = Model::from_bytes(serialized);
  Access::state(model).inputs = std::move(inputs);
  Caller().warn(model.save(path).warnings);
}

void save_record(std::string_view text, const fs::path& path, std::string_view what,
                 const std::vector<fs::path>& inputs) {
  failing_as<OutputError>([&] {
    check_record_path(path, what, inputs);
    StagedFile file(path);
    file.write(text);
    file.commit();
  });
}

nb::bytes serialize(const Run& run) {
  const std::string bytes = [&] {
    const nb::gil_scoped_release released;
    return run.model.to_bytes();
  }();
  return nb::bytes(bytes.data(), bytes.size());
}

void define(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = version();
  nb::class_<Bytes>(module, "Weight").def(nb::new_(&raw_data_of)).def("__len__", &Bytes::size);
  nb::class_<Detached>(module, "Detached")
      .def("__len__", &Detached::size)
      .def_prop_ro("source", &Detached::source)
      .def("read", &Detached::read)
      .def("share", &Detached::share, nb::arg(), nb::arg().none());
  nb::class_<Run>(module, "Run")
      .def("summary_json", [](const Run& run) { return run.rewritten.summary.to_json(); })
      .def("summary_text", [](const Run& run) { return run.rewritten.summary.to_text(); })
      .def("failure", [](const Run& run) { return failure_of(run.rewritten.summary); })
      .def("to_bytes", serialize)
      .def("detach_weights", [](const Run& run) { return detach_weights(run.model); })
      .def("target_files", [](const Run& run) { return Access::state(run.model).inputs; })
      .def(
          "audit_json",
          [](const Run& run, const fs::path& folder) {
            return run.rewritten.audit.to_json(folder);
          },
          Released())
      .def(
          "changes_json",
          [](const Run& run) { return audit_json(run.rewritten.audit, Json::object()); },
          Released())
      .def(
          "report_html", [](const Run& run) { return report_html(run.rewritten.audit); },
          Released())
      .def(
          "save",
          [](const Run& run, const fs::path& path) {
            Caller().warn(run.model.save(path).warnings);
          },
          Released())
      .def(
          "save_audit",
          [](const Run& run, const fs::path& json, const fs::path& report) {
            run.rewritten.audit.save({json, report});
          },
          Released());
  module.def("rewrite", run_rewrite)
      .def("rewrite_folder", run_rewrite_folder)
      .def("adapt", run_adapt)
      .def("check", run_check)
      .def("explain", run_explain)
      .def("search", run_search)
      .def("info", run_info)
      .def("verify", run_verify)
      .def("test", run_test)
      .def("describe", run_list)
      .def("audit", run_audit)
      .def("replay", run_replay)
      .def("diff", run_diff)
      .def("diff_audits", run_diff_audits)
      .def("is_audit", is_audit)
      .def("save_model_bytes", save_model_bytes)
      .def("save_record", save_record, Released())
      .def("declared_passes", declared_passes)
      .def("declared_results", declared_results);
}

}  // namespace
}  // namespace regraft::python

/// The package has the program in a folder of its own.
std::filesystem::path regraft::program_location() { return "bin/regraft"; }

// NOLINTNEXTLINE(*): the macro is nanobind's.
NB_MODULE(_core, module) {
  // A program may well end while it holds a result.
  nanobind::set_leak_warnings(false);
  regraft::python::define(module);
}
