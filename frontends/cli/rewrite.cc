// `regraft rewrite`

#include <absl/base/no_destructor.h>
#include <fmt/format.h>

#include "frontends/cli/commands.h"
#include "frontends/library/jobs/verdict.h"
#include "graph/platform/staged_file.h"
#include "graph/support/numbered_files.h"

namespace regraft::cli {
namespace {

struct RewriteFlags : RewriteJob {
  TargetFlags target;
};

/// Beside where the output would have gone. Empty if there is no example.
std::filesystem::path save_example(const Comparison::Culprit& culprit, const RewriteFlags& flags) {
  if (culprit.example.empty()) return {};
  const std::filesystem::path base = flags.output.empty() ? flags.model.filename() : flags.output;
  const NumberedFiles files{
      base.parent_path() / fmt::format("{}.{}", base.stem().string(), culprit.rule), ".onnxtxt"};
  const auto has_it = [&](const std::filesystem::path& path) {
    return read_file(path) == culprit.example;
  };
  if (const auto same = files.find(has_it)) return *same;
  std::filesystem::path path = files.first_free();
  StagedFile file(path, /*like=*/flags.output);
  file.write(culprit.example);
  file.commit();
  return path;
}

/// `announced` has been printed already.
void report_failure(const Summary& summary, const RewriteFlags& flags, std::string_view announced,
                    const Console& console) {
  const Comparison& comparison = *summary.comparison;
  const std::filesystem::path example =
      comparison.culprit ? save_example(*comparison.culprit, flags) : "";
  const auto as_json = [&] {
    Json json = flags.write_anyway ? frontend::to_json(summary)
                                   : Json{{"model", flags.model.string()}, {"output", nullptr}};
    json["verification"] = frontend::to_json(comparison);
    if (comparison.culprit)
      json["verification"]["culprit"]["example"] = frontend::text_or_null(example);
    return json;
  };
  const std::string text = frontend::explain_failure(summary, example);
  console.answer(as_json, [&] {
    fmt::print("{}", text.substr(text.starts_with(announced) ? announced.size() : 0));
  });
  // What was asked for is missing, so even --quiet says why.
  if (console.quiet && !console.json) fmt::print(stderr, "{}", text);
}

bool run_rewrite(RewriteFlags flags, Console& console) {
  if (flags.output.empty() && !flags.dry_run)
    throw Error("", "give the output with -o FILE, or pass --dry-run");
  const CompareOptions& given = flags.compare;
  if (!flags.verify && !flags.options.precision) {
    if (!given.feeds.empty() || !given.samples.empty())
      throw Error("", "--input requires --verify or --precision");
    if (!given.dims.empty() || !given.shapes.empty())
      throw Error("", "--test-dim and --test-shape require --verify or --precision");
  }
  Timings timings;
  const Target target = console.load_target(flags.target.target, flags.target.options);
  timings.end_step("target");
  Model model = console.with_progress("reading " + flags.model.string(),
                                      [&] { return Model::load(flags.model); });
  timings.end_step("read");

  flags.options = console.following(flags.options);
  flags.compare = console.following(flags.compare);
  std::string announced;
  flags.compare.on_difference = [&](const Comparison& comparison) {
    if (console.shows_text()) console.print_now(announced = frontend::verdict_of(comparison));
  };
  flags.options.detailed_audit =
      !flags.audit_paths.json.empty() || !flags.audit_paths.report.empty();
  const auto [audit, summary] = run_job(flags, model, target, console, std::move(timings));
  if (summary.has_failed()) {
    report_failure(summary, flags, announced, console);
    return false;
  }
  console.answer([&] { return frontend::to_json(summary); },
                 [&] { fmt::print("{}", summary.to_text()); });
  // The process is about to end, and freeing these piece by piece would take a tenth of its time.
  static const absl::NoDestructor<std::pair<Model, Target>> kLeft(std::move(model), target);
  return true;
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
  add_model(flags, given.model);
  flags.path({"-o,--output", "FILE", "Where the result goes; it may be MODEL itself"},
             given.output);
  add_target_flags(flags, given.target);
  add_interface_flags(flags, given.options);
  const auto add_file = [&](const char* name, const char* help, std::filesystem::path& file) {
    flags.each({name, "FILE", help}, [&file](const std::string& path) {
      file = path;
      return true;
    });
  };
  add_file("--audit", "Write every firing and refusal there, as JSON", given.audit_paths.json);
  add_file("--report", "Write a page there that shows the run, in HTML", given.audit_paths.report);
  flags.each(
      {"--expect", "ID=N|ID>=N|ID<=N", "Write nothing unless this rule or pass fires so often"},
      [&given](const std::string& argument) {
        return add_expectation(argument, given.target.options.expect);
      });
  flags.toggle("--provenance", "Say in the metadata which rules made the model and each new node",
               given.options.provenance);
  flags.value({"--stop-after", "N", "Stop after this many firings"}, given.options.stop_after,
              parse_size);
  flags.toggle("--verify", "Run both models first, and name the rule at fault if they differ",
               given.verify);
  add_compare_flags(flags, given.compare, /*pins=*/true);
  flags.toggle("--write-anyway", "Write the model even if it is not verified", given.write_anyway);
  for (const char* name : {"--atol", "--rtol", "--time-limit", "--time-budget", "--memory-budget",
                           "--write-anyway", "--runtime", "--runner", "--custom-ops"})
    flags.needs(name, "--verify");
  flags.toggle("--dry-run", "Do everything but write the model", given.dry_run);
  flags.toggle("--timings", "Show the time by stage, pass and rule", given.timings);
}

}  // namespace

Command rewrite_command() {
  return make_command("rewrite", "Rewrite a model, and say what changed",
                      "model.onnx -o out.onnx --rules mine.yaml --audit audit.json",
                      declare_rewrite, run_rewrite);
}

}  // namespace regraft::cli
