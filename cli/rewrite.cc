// `regraft rewrite`

#include <absl/base/no_destructor.h>
#include <fmt/format.h>

#include <array>
#include <map>

#include "commands.h"
#include "crash_notice.h"
#include "head_start.h"
#include "output.h"
#include "progress.h"
#include "regraft/check.h"
#include "regraft/regraft.h"
#include "support/staged_file.h"
#include "support/text.h"
#include "timings.h"
#include "verify.h"

namespace regraft::cli {
namespace {

struct RewriteFlags {
  std::filesystem::path model, output, audit, report;
  TargetFlags target;
  RewriteOptions options;
  bool verify = false;
  CompareOptions compare;
  bool dry_run = false;
  bool timings = false;
  bool json = false;
};

/// Before and after.
using Counts = std::array<std::uint64_t, 2>;

struct Summary {
  std::string target;
  Counts nodes, bytes;
  std::map<std::string, Counts> changed_ops;
  std::vector<std::pair<std::string, Counts>> coverage;  ///< Of a target with `supports`.
  std::map<std::string, Audit::Tally> rules;
  std::vector<std::string> interface_changes;
  std::filesystem::path data_file;
  std::optional<Comparison> comparison;
  Timings timings;
};

std::map<std::string, Counts> changed_ops(const Statistics& before, const Statistics& after) {
  std::map<std::string, Counts> ops;
  for (const auto& [op, count] : before.ops) ops[op][0] = count;
  for (const auto& [op, count] : after.ops) ops[op][1] = count;
  std::erase_if(ops, [](const auto& entry) { return entry.second[0] == entry.second[1]; });
  return ops;
}

/// What `check` would count with the same flags, of the input file and of the result.
std::vector<std::pair<std::string, Counts>> coverage_rows(const Model& result, const Target& target,
                                                          const RewriteFlags& flags) {
  const std::optional<Coverage> after = coverage(result, target);
  if (!after) return {};
  Model input = Model::load(flags.model);
  rewrite(input, Target::load("none"), flags.options);
  const Coverage before = *coverage(input, target);
  return {{"unsupported", {before.unsupported, after->unsupported}},
          {"adapters", {before.adapters, after->adapters}},
          {"partitions", {before.partitions, after->partitions}}};
}

void print_as_json(const Summary& summary, const RewriteFlags& flags) {
  const auto change = [](const Counts& counts) {
    return Json{{"before", counts[0]}, {"after", counts[1]}};
  };
  const auto path_or_null = [](const std::filesystem::path& path) {
    return path.empty() ? Json() : Json(path.string());
  };
  Json json{{"model", flags.model.string()},
            {"output", flags.dry_run ? Json() : path_or_null(flags.output)},
            {"data_file", path_or_null(summary.data_file)},
            {"target", summary.target},
            {"nodes", change(summary.nodes)},
            {"bytes", change(summary.bytes)},
            {"ops", Json::object()},
            {"summary", Json::object()},
            {"interface_changes", summary.interface_changes}};
  for (const auto& [op, counts] : summary.changed_ops) json["ops"][op] = change(counts);
  for (const auto& [name, counts] : summary.coverage) json[name] = change(counts);
  for (const auto& [id, tally] : summary.rules)
    json["summary"][id] = {{"fired", tally.fired}, {"refused", tally.refused}};
  if (summary.comparison) json["verification"] = to_json(*summary.comparison);
  if (flags.timings) json["timings"] = to_json(summary.timings);
  print_json(json);
}

void print_as_text(const Summary& summary, const RewriteFlags& flags) {
  const std::string data = summary.data_file.empty() ? "" : " and " + summary.data_file.string();
  const std::string output =
      flags.dry_run ? "(dry run: no model is written)" : "-> " + flags.output.string() + data;
  fmt::print("{}\n\n", printable(fmt::format("{} {}, target {}", flags.model.string(), output,
                                             summary.target)));

  Table table{{"", "before", "after"}};
  const auto add = [&](std::string label, const Counts& counts) {
    table.push_back({std::move(label), std::to_string(counts[0]), std::to_string(counts[1])});
  };
  add("bytes", summary.bytes);
  add("nodes", summary.nodes);
  for (const auto& [op, counts] : summary.changed_ops) add("  " + op, counts);
  for (const auto& [name, counts] : summary.coverage) add(name, counts);
  print_table(table, "<>>");

  if (!summary.interface_changes.empty()) fmt::print("\n");
  for (const std::string& sentence : summary.interface_changes)
    fmt::print("{}\n", printable(sentence));

  if (summary.rules.empty()) return fmt::print("\nNothing fired.\n");
  const bool has_refusals =
      std::ranges::any_of(summary.rules, [](const auto& rule) { return rule.second.refused > 0; });
  table = {{"rule or pass", "fired", has_refusals ? "refused" : ""}};
  for (const auto& [id, tally] : summary.rules) {
    table.push_back(
        {id, std::to_string(tally.fired), tally.refused > 0 ? std::to_string(tally.refused) : ""});
  }
  fmt::print("\n");
  print_table(table, "<>>");
  if (has_refusals && !flags.options.detailed_audit)
    fmt::print("\nAdd --audit FILE.json to see why firings were refused.\n");
}

/// Beside where the output would have gone. Empty if there is no example.
std::filesystem::path save_example(const Comparison::Culprit& culprit, const RewriteFlags& flags) {
  if (culprit.example.empty()) return {};
  const std::filesystem::path base = flags.output.empty() ? flags.model.filename() : flags.output;
  std::filesystem::path path =
      base.parent_path() / fmt::format("{}.{}.onnxtxt", base.stem().string(), culprit.rule);
  if (same_file(path, flags.model)) return {};
  StagedFile file(path);
  file.write(culprit.example);
  file.commit();
  return path;
}

void report_failure(const Comparison& comparison, const RewriteFlags& flags) {
  const std::optional<Comparison::Culprit>& culprit = comparison.culprit;
  const std::string example = culprit ? save_example(*culprit, flags).string() : "";
  if (flags.json) {
    Json verification = to_json(comparison);
    if (culprit) verification["culprit"]["example"] = example.empty() ? Json() : Json(example);
    return print_json(
        {{"model", flags.model.string()}, {"output", nullptr}, {"verification", verification}});
  }
  print_comparison(comparison);
  if (!culprit)
    return print_line("No model is written. Without --verify, it is written unchecked.");
  print_line("");
  print_line(fmt::format("The first firing that breaks it is step {}, of '{}' ({}), at",
                         culprit->step, culprit->rule, culprit->source));
  for (const std::string& node : culprit->nodes) print_line("  " + node);
  if (!example.empty()) {
    print_line(
        fmt::format(culprit->example_fails
                        ? fmt::runtime("The rule is wrong on {} too; paste that into its examples.")
                        : fmt::runtime("That part of the graph is in {}."),
                    example));
  }
  print_line("");
  if (culprit->remedy.empty()) return print_line("No model is written.");
  print_line(fmt::format("No model is written. To go on without {}, add",
                         culprit->remedy.starts_with("--disable") ? "the rule" : "that"));
  print_line("  " + culprit->remedy);
}

bool run(RewriteFlags flags) {
  if (flags.output.empty() && !flags.dry_run)
    throw Error("", "give the output with -o FILE, or pass --dry-run");
  Timings timings;
  std::future<Model> reading = start_reading(flags.model, flags.target.target != "none");
  const Target target = Target::load(flags.target.target, flags.target.options);
  timings.end_step("target");
  print_diagnostics(target.warnings());
  Model model = with_progress("reading " + flags.model.string(), [&] { return reading.get(); });
  const Statistics before = model.statistics();
  timings.end_step("read");

  flags.options.detailed_audit = !flags.audit.empty() || !flags.report.empty();
  flags.options.timed = flags.timings || !flags.report.empty();
  const Audit audit = rewrite(model, target, Progress("rewriting").following(flags.options));
  timings.end_step("rewrite");
  timings.stages = audit.timings();
  print_diagnostics(audit.warnings());

  std::optional<Comparison> comparison;
  if (flags.verify) {
    const CrashNotice notice;
    const Progress progress("verifying");
    comparison = check_rewrite(model, target, flags.options, audit, flags.compare);
    timings.end_step("verify");
  }
  if (comparison && comparison->verdict != Comparison::Verdict::Agree) {
    report_failure(*comparison, flags);
    return false;
  }

  // The output may be about to replace the input.
  auto covered = coverage_rows(model, target, flags);
  if (!covered.empty()) timings.end_step("check");

  SavedFiles saved;
  if (const Progress progress("writing"); !flags.dry_run) {
    saved = model.save(flags.output, audit, {flags.audit, flags.report});
  } else {
    saved.bytes = model.saved_bytes(flags.output);
    audit.save({flags.audit, flags.report});
  }
  timings.end_step("write");
  print_diagnostics(saved.warnings);

  const Statistics after = model.statistics();
  const Summary summary{.target = target.name(),
                        .nodes = {before.nodes, after.nodes},
                        .bytes = {model.loaded_bytes(), saved.bytes},
                        .changed_ops = changed_ops(before, after),
                        .coverage = std::move(covered),
                        .rules = audit.summary(),
                        .interface_changes = audit.interface_changes(),
                        .data_file = saved.data_file,
                        .comparison = comparison,
                        .timings = std::move(timings)};
  (flags.json ? print_as_json : print_as_text)(summary, flags);
  if (comparison && !flags.json) {
    print_line("");
    print_comparison(*comparison);
  }
  if (flags.timings && !flags.json) {
    print_line("");
    print_timings(summary.timings);
  }
  // The process is about to end, and freeing these piece by piece would take a tenth of its time.
  static const absl::NoDestructor<std::pair<Model, Target>> kLeft(std::move(model), target);
  return true;
}

void declare(Flags& flags, RewriteFlags& given) {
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
  add_file("--audit", "Write every firing and refusal there, as JSON", given.audit);
  add_file("--report", "Write a page there that shows the run, in HTML", given.report);
  flags.value({"--stop-after", "N", "Stop after this many firings"}, given.options.stop_after,
              parse_size);
  flags.toggle("--verify", "Run both models first, and name the rule at fault if they differ",
               given.verify);
  add_compare_flags(flags, given.compare);
  for (const char* name : {"--input", "--atol", "--rtol"}) flags.needs(name, "--verify");
  flags.toggle("--dry-run", "Do everything but write the model", given.dry_run);
  flags.toggle("--timings", "Show the time by stage, pass and rule", given.timings);
  flags.toggle("--json", "Print the summary as JSON", given.json);
}

}  // namespace

Command rewrite_command() {
  return make_command("rewrite", "Rewrite a model, and say what changed",
                      "model.onnx -o out.onnx --rules mine.yaml --audit audit.json", declare, run);
}

}  // namespace regraft::cli
