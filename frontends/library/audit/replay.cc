// Repeats the run of an audit. The audit may be a stranger's: a file that it names is used only if
// it has the recorded hash, and no option that it can have runs a command or writes a file.

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "engine/audit/audit_file.h"
#include "engine/audit/field.h"
#include "engine/audit/file_names.h"
#include "engine/audit/hash.h"
#include "engine/load/library.h"
#include "frontends/library/audit/recorded_options.h"
#include "frontends/library/audit/run_record.h"
#include "frontends/library/jobs/json.h"
#include "frontends/library/jobs/table.h"
#include "frontends/library/state.h"
#include "graph/platform/staged_file.h"
#include "regraft/extend.h"
#include "regraft/jobs.h"
#include "verify/ranges/measure.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;

using frontend::Json;
using report::Field;

bool is_builtin_entry(const Field& file) {
  return file.has("builtin") && file["builtin"].boolean();
}

std::string recorded_release(const Field& file) {
  return file.has("release") ? fmt::format(" The run had release {}.", file["release"].text()) : "";
}

class Replayer {
 public:
  Replayer(const ReplayJob& job, Model& model, JobListener& listener)
      : job_(job),
        model_(model),
        listener_(listener),
        json_(Json::parse(report::read_audit(job.audit).run)),
        run_(json_, job.audit.path) {}

  Replayed replay() && {
    refuse_incomplete_audit();
    compare_program();
    listener_.take(JobListener::Step::Hashing, [&] { compare_input(); });
    try {
      rewrite_as_recorded();
    } catch (const RuleError& error) {
      add_failure(error);
    } catch (const RewriteError& error) {
      add_failure(error);
    }
    if (result_.differences.empty())
      listener_.take(JobListener::Step::Hashing, [&] { compare_output(); });
    auto& of_program = result_.differences.empty() ? result_.notes : result_.differences;
    std::ranges::move(of_program_, std::back_inserter(of_program));
    if (!result_.differences.empty()) return std::move(result_);
    if (run_.has("verification") && run_["verification"]["verdict"].text() != "agree")
      result_.notes.emplace_back("The recorded run failed verifying.");
    if (!job_.output.empty()) write();
    return std::move(result_);
  }

 private:
  template <typename... Parts>
  void differs(fmt::format_string<Parts...> sentence, Parts&&... parts) {
    result_.differences.push_back(fmt::format(sentence, std::forward<Parts>(parts)...));
  }

  void add_failure(const Error& error) {
    const Diagnostic& first =
        *std::ranges::find(error.diagnostics(), Severity::Error, &Diagnostic::severity);
    differs("The run now fails: {}{}", first.file.empty() ? "" : first.file + ": ", first.message);
  }

  void refuse_incomplete_audit() const {
    if (Access::state(model_).rewrite_count > 0)
      throw Error("", "the model has been rewritten; give the replay its original");
    if (run_.has("input") && run_.has("output")) return;
    throw Error(job_.audit.path,
                run_.has("options")
                    ? "the audit cannot be replayed: its model had changed before it was written"
                    : "the audit cannot be replayed: it is from a regraft that did not record its "
                      "options and hashes");
  }

  /// These count only if the result differs.
  void compare_program() {
    const std::string recorded = run_["regraft"].text();
    if (recorded != version()) {
      return of_program_.push_back(
          fmt::format("The run was of regraft {}, and this is {}.", recorded, version()));
    }
    for (const Field& file : recorded_files()) {
      if (!is_builtin_entry(file)) continue;
      const auto ours = engine::find_rule_files("builtin:" + file["path"].text());
      if (ours.size() == 1 && engine::sha256(Bytes(ours[0].read()->text)) == file["hash"].text())
        continue;
      of_program_.push_back(
          fmt::format("The built-in file '{}' differs from that of the run.", file["path"].text()));
    }
  }

  void compare_input() {
    const ir::Model& model = Access::state(model_).model;
    const Json ours = describe_files(ir::source_files(model));
    const Field recorded = run_["input"];
    if (ours["hash"].get<std::string>() != recorded["hash"].text()) {
      return differs("{} is not the input of the run: its SHA-256 is {}, and that of the input {}.",
                     model.source.empty() ? "The model" : "'" + model.source.string() + "'",
                     ours["hash"].get<std::string>(), recorded["hash"].text());
    }
    for (const Json& file : ours.value("data", Json::array())) {
      const auto is_it = [&](const Field& other) { return other["hash"].json() == file["hash"]; };
      if (std::ranges::none_of(recorded.list_at("data"), is_it))
        differs("The model's data '{}' differs from that of the run.",
                file["path"].get<std::string>());
    }
  }

  std::vector<Field> recorded_files() const {
    std::vector<Field> files;
    for (const char* list : kFileLists)
      std::ranges::copy(run_[list].list(), std::back_inserter(files));
    return files;
  }

  /// Nothing, after saying why, unless there is a file with the recorded hash.
  std::optional<fs::path> find(const Field& file, std::vector<fs::path> places = {}) {
    const fs::path name = file["path"].text();
    std::vector<fs::path> folders = job_.folders;
    folders.push_back(folder_of(job_.audit.path));
    if (file.has("location")) places.push_back(folders.back() / file["location"].text());
    if (const fs::path& source = Access::state(model_).model.source; !source.empty())
      folders.push_back(folder_of(source));
    for (const fs::path& folder : folders) {
      places.push_back(folder / name);
      places.push_back(folder / name.filename());
    }
    std::erase_if(places, [](const fs::path& place) {
      std::error_code absent;
      return !fs::is_regular_file(place, absent);
    });
    for (const fs::path& place : places) {
      if (file["hash"].json() == Json(engine::sha256(File::contents(File::open(place)))))
        return place;
    }
    if (places.empty()) {
      differs("'{}' is missing; give its folder with --files.{}", name.string(),
              recorded_release(file));
    } else {
      differs("'{}' differs from the file of the run.{}", places[0].lexically_normal().string(),
              recorded_release(file));
    }
    return std::nullopt;
  }

  /// The same for rules and arrays, which the audit itself holds if they were in no file.
  std::optional<Source> find_source(const Field& file) {
    const fs::path name = fs::path(file["path"].text()).filename();
    if (file.has("text")) return Source::in_memory(name, file["text"].text());
    if (!file.has("base64")) return find(file);
    std::string bytes;
    file.expect(absl::Base64Unescape(file["base64"].text(), &bytes), "have base64 as 'base64'");
    return Source::in_memory(name, std::move(bytes));
  }

  std::string find_target(const Field& reference) {
    const std::vector<Field> files = run_["target_files"].list();
    run_["target_files"].expect(!files.empty(), "have the target's file");
    if (is_builtin_entry(files[0])) {
      if (std::ranges::count(engine::builtin_target_names(), reference.text()) == 0)
        differs("This regraft has no target '{}'.", reference.text());
      return reference.text();
    }
    std::vector<fs::path> installed;
    if (reference.text() != files[0]["path"].text()) {
      for (const auto& [name, location] : engine::named_targets(job_.installed_targets)) {
        if (name == reference.text() && !location.is_builtin) installed.push_back(location.path);
      }
    }
    return find(files[0], installed).value_or("").string();
  }

  std::optional<Source> find_rules(const Field& reference) {
    std::string name = reference.text();
    if (name.starts_with("builtin:")) return name;
    for (const Field& file : run_["rule_files"].list()) {
      if (!is_builtin_entry(file) && file["path"].text() == name) return find_source(file);
    }
    reference.expect(false, "be among the rule files");
    return std::nullopt;
  }

  /// The files that those of the options name in turn are known only once they are loaded.
  void compare_files(const engine::Target& target) {
    const std::vector<std::string> names = engine::audit_names(target.loaded);
    std::multimap<std::string, std::size_t> ours;  // By hash.
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!target.loaded[i].location.is_builtin)
        ours.emplace(engine::sha256(target.loaded[i].contents()), i);
    }
    std::map<std::string, Field> missing;
    for (const Field& file : recorded_files()) {
      if (!is_builtin_entry(file) && !(file.has("hash") && ours.extract(file["hash"].text())))
        missing.emplace(file["path"].text(), file);
    }
    for (const auto& [hash, i] : ours) {
      const std::string path = target.loaded[i].location.path.lexically_normal().generic_string();
      if (const auto entry = missing.extract(names[i])) {
        differs("'{}' differs from the file of the run.{}", path, recorded_release(entry.mapped()));
      } else {
        differs("'{}' is loaded, and the run did not have it.", path);
      }
    }
    for (const auto& [name, file] : missing)
      differs("'{}' is missing.{}", name, recorded_release(file));
  }

  void rewrite_as_recorded() {
    const Field recorded = run_["options"];
    TargetOptions of_target{.installed_targets = job_.installed_targets};
    RewriteOptions options{.detailed_audit = false, .on_wait = job_.on_wait};
    if (job_.on_wait) options.on_progress = [&](auto... /*progress*/) { job_.on_wait(); };
    read_options(recorded, of_target, options);
    const std::string reference = find_target(recorded["target"]);
    for (const Field& each : recorded.list_at("rules")) {
      if (const auto found = find_rules(each)) of_target.rules.push_back(*found);
    }
    for (const Field& file : run_["data_files"].list()) {
      const auto given = of_target.parameters.find(file["parameter"].text());
      if (given == of_target.parameters.end()) continue;
      if (const auto found = find(file)) given->second = found->string();
    }
    if (recorded.has("arrays")) {
      for (const auto& [tensor, file] : recorded["arrays"].entries()) {
        if (const auto found = find_source(file)) options.constant_arrays.emplace(tensor, *found);
      }
    }
    if (!result_.differences.empty()) return;

    const Target target =
        Target::load(reference, of_target, job_.extensions ? *job_.extensions : Extensions());
    compare_files(Access::state(target).target);
    if (!result_.differences.empty()) return;
    const auto ranges = std::make_shared<verify::SampledRanges>(read_ranges(run_["ranges"]));
    std::vector<Diagnostic> warnings;
    listener_.take(JobListener::Step::Rewriting,
                   [&] { warnings = rewrite_with(model_, target, options, ranges).warnings(); });
    listener_.warn(warnings);
  }

  ir::FileForm recorded_form() const {
    const Field output = run_["output"];
    ir::FileForm form{.is_text = output.has("text") && output["text"].boolean()};
    if (output.has("external_data")) form.external_data = output["external_data"].boolean();
    for (const Field& file : output.list_at("data")) form.data_name = file["path"].text();
    return form;
  }

  void compare_output() {
    const Json ours =
        describe_files(ir::files_to_save(Access::state(model_).model, recorded_form()));
    const Json& recorded = run_["output"].json();
    if (ours["hash"].get<std::string>() != run_["output"]["hash"].text()) {
      differs("The result differs: its SHA-256 is {}, and that of the run's output {}.",
              ours["hash"].get<std::string>(), run_["output"]["hash"].text());
    } else if (ours.value("data", Json()) != recorded.value("data", Json())) {
      differs("The result's data differs from that of the run's output.");
    }
  }

  void write() {
    if (!job_.audit.contents) Access::state(model_).inputs.push_back(job_.audit.path);
    model_.set_external_data(recorded_form().external_data);
    SavedFiles saved;
    listener_.take(JobListener::Step::Writing, [&] { saved = model_.save(job_.output); });
    listener_.warn(saved.warnings);
    result_.output = job_.output;
    result_.data_file = saved.data_file;
    const ir::FileForm ours = Access::state(model_).form.get(), recorded = recorded_form();
    if (ours.is_text != recorded.is_text) {
      result_.notes.push_back(
          fmt::format("The run wrote a {} file, so the bytes of this one differ.",
                      recorded.is_text ? "text" : "binary"));
    } else if (!saved.data_file.empty() && ours.data_name != recorded.data_name) {
      result_.notes.push_back(fmt::format(
          "The run's data file was called '{}', and the model's own file differs by that name.",
          recorded.data_name));
    }
  }

  const ReplayJob& job_;
  Model& model_;
  JobListener& listener_;
  const Json json_;
  const Field run_;
  std::vector<std::string> of_program_;
  Replayed result_;
};

}  // namespace

Replayed run_job(const ReplayJob& job, Model& model, JobListener& listener) {
  return Replayer(job, model, listener).replay();
}

std::string Replayed::to_json() const { return frontend::to_text(frontend::to_json(*this)); }

std::string Replayed::to_text() const {
  std::string text;
  for (const std::string& sentence : differences) text += frontend::line_of(sentence);
  if (!differences.empty()) return text + "The run cannot be repeated, so nothing is written.\n";
  text = frontend::line_of(fmt::format("The result is the same as that of the run{}{}.",
                                       output.empty() ? "" : ", and is in " + output.string(),
                                       data_file.empty() ? "" : " and " + data_file.string()));
  for (const std::string& sentence : notes) text += frontend::line_of(sentence);
  return text;
}

}  // namespace regraft
