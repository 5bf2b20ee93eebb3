#include "frontends/python/keywords.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "engine/passes/option.h"
#include "graph/support/fidelity.h"
#include "graph/support/text.h"

namespace regraft::python {
namespace {

namespace fs = std::filesystem;

/// For a string that may hold file names, and so is given as a path is.
void read_names(const Call& call, const std::string& name, std::string& value) {
  if (call.arguments.contains(name)) value = call.get<fs::path>(name).string();
}

std::optional<Fidelity> read_fidelity(const Call& call) {
  std::optional<std::string> name;
  call.read("fidelity", name);
  if (!name) return std::nullopt;
  if (const auto level = parse_fidelity(*name)) return level;
  throw Error("",
              fmt::format("fidelity takes {}, not '{}'", fmt::join(kFidelityNames, "|"), *name));
}

std::function<void()> polling(const Call& call) {
  return [&caller = call.caller()] { caller.poll(); };
}

/// What pip has installed.
InstalledTargets installed_targets(const Call& call) {
  return [&caller = call.caller()] {
    std::vector<fs::path> files;
    for (const std::string_view name :
         absl::StrSplit(caller.send("installed_targets"), '\0', absl::SkipEmpty())) {
      files.emplace_back(name);
    }
    return files;
  };
}

}  // namespace

std::string target_name(const Call& call) {
  std::string name = "default";
  read_names(call, "target", name);
  return name;
}

TargetOptions target_options(const Call& call) {
  TargetOptions options{.fidelity = read_fidelity(call),
                        .installed_targets = installed_targets(call)};
  call.read("rules", options.rules);
  for (const bool enabled : {true, false}) {
    std::vector<std::string> patterns;
    call.read(enabled ? "enable" : "disable", patterns);
    for (std::string& ids : patterns) options.switches.push_back({std::move(ids), enabled});
  }
  call.read("parameters", options.parameters);
  call.read("expect", options.expect);
  return options;
}

RewriteOptions rewrite_options(const Call& call) {
  RewriteOptions options;
  for (const engine::Option* declared : engine::flag_options()) {
    const std::string name(declared->keyword);
    OptionValue value = declared->get(options);
    std::visit([&](auto& each) { call.read(name, each); }, value);
    declared->set(options, std::move(value));
  }
  call.read("trust_dim_names", options.trust_dim_names);
  call.read("provenance", options.provenance);
  call.read("stop_after", options.stop_after);
  options.on_progress = [poll = polling(call)](auto... /*progress*/) { poll(); };
  options.on_wait = polling(call);
  return options;
}

CompareOptions compare_options(const Call& call) {
  CompareOptions options;
  options.fidelity = read_fidelity(call).value_or(options.fidelity);
  call.read("feeds", options.feeds);
  call.read("samples", options.samples);
  call.read("test_dims", options.dims);
  call.read("test_shapes", options.shapes);
  call.read("atol", options.atol);
  call.read("rtol", options.rtol);
  call.read("time_limit", options.time_limit);
  call.read("runtime", options.runtime.name);
  read_names(call, "runner", options.runtime.runner);
  read_names(call, "python", options.runtime.python);
  call.read("custom_ops", options.runtime.custom_ops);
  call.read("time_budget", options.time_budget);
  call.read("memory_budget", options.memory_budget);
  options.on_wait = polling(call);
  return options;
}

RewriteJob rewrite_job(const Call& call) {
  RewriteJob job{.options = rewrite_options(call), .compare = compare_options(call)};
  call.read("output", job.output);
  call.read("dry_run", job.dry_run);
  call.read("audit", job.audit_paths.json);
  call.read("report", job.audit_paths.report);
  call.read("verify", job.verify);
  call.read("write_anyway", job.write_anyway);
  call.read("timings", job.timings);
  call.read("external_data", job.external_data);
  return job;
}

AdaptJob adapt_job(const Call& call) {
  AdaptJob job{.rewrite = rewrite_job(call)};
  call.read("save_target", job.save_target);
  call.read("answers", job.answers);
  call.read("max_calls", job.max_calls);
  job.on_news = [&caller = call.caller()](std::string_view sentence) {
    caller.send("progress", printable(sentence));
  };
  return job;
}

TestJob test_job(const Call& call) {
  const CompareOptions running = compare_options(call);
  TestJob job{.target_options = target_options(call),
              .options = {.runtime = running.runtime, .time_limit = running.time_limit}};
  read_names(call, "target", job.target);
  call.read("only", job.only);
  call.read("fuzz", job.options.fuzz);
  call.read("seed", job.options.seed);
  call.read("strict", job.options.strict);
  return job;
}

ReplayJob replay_job(const Call& call) {
  ReplayJob job{.audit = call.get<Source>("audit"),
                .installed_targets = installed_targets(call),
                .on_wait = polling(call)};
  call.read("output", job.output);
  call.read("files", job.folders);
  return job;
}

}  // namespace regraft::python
