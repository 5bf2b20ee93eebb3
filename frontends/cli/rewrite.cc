// `regraft rewrite`

#include <absl/base/no_destructor.h>
#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "frontends/cli/commands.h"
#include "frontends/library/audit/audit_files.h"
#include "frontends/library/jobs/verdict.h"
#include "graph/io/model_files.h"
#include "graph/platform/file_system.h"
#include "graph/platform/standard_streams.h"
#include "graph/support/numbered_files.h"

namespace regraft::cli {
namespace {

struct RewriteFlags : RewriteJob {
  TargetFlags target;
  std::filesystem::path second;  ///< The output, if it comes without `-o`.
};

/// Beside where the output would have gone. Empty if there is no example.
std::filesystem::path save_example(const Comparison::Culprit& culprit, const RewriteFlags& flags) {
  if (culprit.example.empty()) return {};
  std::filesystem::path base = flags.output.empty() ? flags.model.filename() : flags.output;
  if (!base.has_filename()) base = base.parent_path();
  if (base.empty() || is_stream(base)) base = "model";
  const NumberedFiles files{
      base.parent_path() / fmt::format("{}.{}", base.stem().string(), culprit.rule), ".onnxtxt"};
  std::error_code absent;
  const bool is_folder = std::filesystem::is_directory(flags.output, absent);
  return files.store(culprit.example, /*like=*/is_folder ? "" : flags.output);
}

/// `announced` has been printed already. `folder` is null for a model alone.
void report_failure(const Summary& summary, const FolderSummary* folder, const RewriteFlags& flags,
                    std::string_view announced, const Console& console) {
  const Comparison& comparison = *summary.comparison;
  const std::filesystem::path example =
      comparison.culprit ? save_example(*comparison.culprit, flags) : "";
  const auto as_json = [&] {
    Json json{{"model", summary.model.string()}, {"output", nullptr}};
    if (flags.write_anyway) json = folder ? frontend::to_json(*folder) : frontend::to_json(summary);
    json["verification"] = frontend::to_json(comparison);
    if (comparison.culprit)
      json["verification"]["culprit"]["example"] = frontend::text_or_null(example.string());
    return json;
  };
  std::string text = frontend::explain_failure(summary, example);
  if (folder) {
    text = flags.write_anyway ? folder->to_text()
                              : frontend::line_of(summary.model.string() + ":") + text;
  }
  console.answer(as_json, [&] {
    fmt::print("{}", text.substr(text.starts_with(announced) ? announced.size() : 0));
  });
  console.tell_failure(text);
}

/// A second word may be a slip, as in `--rules a.yaml b.yaml`, so it replaces nothing but a model.
void settle_output(RewriteFlags& flags) {
  if (flags.second.empty()) return require_output(flags.output, flags.dry_run);
  if (!flags.output.empty()) {
    throw Error("",
                fmt::format("unexpected '{}'; -o gives the output already", flags.second.string()));
  }
  if (std::error_code absent; std::filesystem::is_regular_file(flags.second, absent) &&
                              !std::filesystem::is_empty(flags.second, absent) &&
                              !ir::is_named_like_model(flags.second) && !is_stream(flags.second) &&
                              !same_file(flags.second, flags.model)) {
    throw Error(flags.second, "it is not named like a model; to replace it, put -o before it");
  }
  flags.output = flags.second;
}

/// What goes to standard output.
enum class Streamed : std::uint8_t { Nothing, Model, Audit, Report };

/// Takes that file out of the job.
Streamed take_streamed(RewriteJob& job) {
  Streamed streamed = Streamed::Nothing;
  for (const auto& [path, kind] : {std::pair(&job.output, Streamed::Model),
                                   {&job.audit_paths.json, Streamed::Audit},
                                   {&job.audit_paths.report, Streamed::Report}}) {
    if (!is_stream(*path)) continue;
    path->clear();
    if (kind == Streamed::Model && job.dry_run) continue;
    if (std::exchange(streamed, kind) != Streamed::Nothing)
      throw Error("", "only one of the model, the audit and the report can go to standard output");
  }
  if (streamed == Streamed::Model && std::exchange(job.external_data, false) == true)
    throw Error("", "--external-data needs a file as the output");
  job.options.timings |= streamed == Streamed::Report;
  return streamed;
}

bool rewrite_folder(const RewriteFlags& flags, Console& console) {
  const Target target = console.load_target(flags.target.target, flags.target.options);
  const FolderSummary folder = run_folder_job(flags, target, console);
  if (const Summary* failed = folder.failure()) {
    report_failure(*failed, &folder, flags, {}, console);
    return false;
  }
  console.answer(folder);
  return true;
}

bool rewrite_model(RewriteFlags flags, Streamed streamed, Console& console) {
  std::optional<ReservedOutput> stream;
  if (streamed != Streamed::Nothing) stream.emplace();
  Timings timings;
  const Target target = console.load_target(flags.target.target, flags.target.options);
  timings.end_step("target");
  Model model = console.load_model(flags.model);
  timings.end_step("read");

  std::string announced;
  flags.compare.on_difference = [&](const Comparison& comparison) {
    if (console.shows_text()) console.print_now(announced = frontend::verdict_of(comparison));
  };
  auto rewritten = run_job(flags, model, target, console, std::move(timings));
  Summary& summary = rewritten.summary;
  if (streamed == Streamed::Audit) stream->write(rewritten.audit.to_json());
  if (streamed == Streamed::Report) stream->write(report_html(rewritten.audit));
  if (streamed == Streamed::Model && (!summary.has_failed() || flags.write_anyway)) {
    stream->write(model.to_bytes());
    summary.output = "-";
  }
  if (summary.has_failed()) {
    report_failure(summary, nullptr, flags, announced, console);
    return false;
  }
  console.answer(summary);
  // The process is about to end, and freeing these piece by piece would take a tenth of its time.
  static const absl::NoDestructor<std::pair<Model, Target>> kLeft(std::move(model), target);
  return true;
}

bool run_rewrite(RewriteFlags flags, Console& console) {
  settle_output(flags);
  const CompareOptions& given = flags.compare;
  if (!flags.verify && !flags.options.precision) {
    if (!given.feeds.empty() || !given.samples.empty())
      throw Error("", "--input requires --verify or --precision");
    if (!given.dims.empty() || !given.shapes.empty())
      throw Error("", "--test-dim and --test-shape require --verify or --precision");
  }
  flags.options = console.following(flags.options);
  flags.compare = console.following(flags.compare);
  flags.options.detailed_audit =
      !flags.audit_paths.json.empty() || !flags.audit_paths.report.empty();
  const Streamed streamed = take_streamed(flags);
  if (std::error_code absent;
      is_stream(flags.model) || !std::filesystem::is_directory(flags.model, absent))
    return rewrite_model(std::move(flags), streamed, console);
  if (streamed != Streamed::Nothing)
    throw Error(flags.model, "the files of a folder cannot go to standard output");
  return rewrite_folder(flags, console);
}

bool add_expectation(const std::string& argument, std::map<std::string, std::string>& counts) {
  const std::size_t end = argument.find_first_of("<>=");
  if (end == 0 || end == std::string::npos) return false;
  const bool has_equals = argument[end] == '=' && !argument.substr(end).starts_with("==");
  const std::string id = argument.substr(0, end),
                    count = argument.substr(end + (has_equals ? 1 : 0));
  if (counts.emplace(id, count).first->second != count) Flags::refuse_two_values("--expect", id);
  return true;
}

void declare_rewrite(Flags& flags, RewriteFlags& given) {
  flags.path({"MODEL", "", "A .onnx or .onnxtxt file, a folder of them, or - for standard input"},
             given.model);
  flags.optional_path({"OUT", "", "The same as -o"}, given.second);
  flags.path({"-o,--output", "FILE|DIR", "Where the result goes; it may be MODEL itself, or -"},
             given.output);
  add_rewrite_flags(flags, given, given.target);
  for (const char* name : {"--atol", "--rtol", "--time-limit", "--time-budget", "--memory-budget",
                           "--write-anyway", "--runtime", "--runner", "--custom-ops"})
    flags.needs(name, "--verify");
}

}  // namespace

void add_rewrite_flags(Flags& flags, RewriteJob& given, TargetFlags& target) {
  flags.toggle("--external-data", "Put the weights in a data file beside the output",
               [&given] { given.external_data = true; });
  flags.toggle("--no-external-data", "Put them inside the model",
               [&given] { given.external_data = false; });
  flags.excludes("--external-data", "--no-external-data");
  add_target_flags(flags, target);
  add_interface_flags(flags, given.options);
  flags.last({"--audit", "FILE", "Write every firing and refusal there, as JSON"},
             given.audit_paths.json);
  flags.last({"--report", "FILE", "Write a page there that shows the run, in HTML"},
             given.audit_paths.report);
  flags.each(
      {"--expect", "ID=N|ID>=N|ID<=N", "Write nothing unless this rule or pass fires so often"},
      [&target](const std::string& argument) {
        return add_expectation(argument, target.options.expect);
      });
  flags.toggle("--provenance", "Say in the metadata which rules made the model and each new node",
               given.options.provenance);
  flags.value({"--stop-after", "N", "Stop after this many firings"}, given.options.stop_after,
              parse_size);
  flags.toggle("--verify", "Run both models first, and name the rule at fault if they differ",
               given.verify);
  add_compare_flags(flags, given.compare, /*pins=*/true);
  flags.toggle("--write-anyway", "Write the model even if it is not verified", given.write_anyway);
  flags.toggle("--dry-run", "Do everything but write the model", given.dry_run);
  flags.toggle("--timings", "Show the time by stage, pass and rule", given.timings);
}

Command rewrite_command() {
  return make_command("rewrite", "Rewrite a model or a folder of them, and say what changed",
                      "model.onnx -o out.onnx --rules mine.yaml --audit audit.json",
                      declare_rewrite, run_rewrite);
}

}  // namespace regraft::cli
