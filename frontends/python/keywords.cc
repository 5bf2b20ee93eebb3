#include "frontends/python/keywords.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "engine/passes/option.h"
#include "graph/support/fidelity.h"
#include "graph/support/text.h"

namespace regraft::python {
namespace {

namespace nb = nanobind;

/// A path, and the contents if they are in memory.
using GivenSource = std::pair<std::filesystem::path, std::optional<nb::bytes>>;

template <typename Value>
void read(const nb::dict& keywords, const char* name, Value& value) {
  if (!keywords.contains(name) || keywords[name].is_none()) return;
  if (nb::try_cast(keywords[name], value)) return;
  throw nb::type_error(fmt::format("'{}' cannot be {:.200}; help(regraft.rewrite) gives its type",
                                   name, nb::repr(keywords[name]).c_str())
                           .c_str());
}

Source source_of(const GivenSource& given) {
  const auto& [path, contents] = given;
  return contents ? Source::in_memory(path, {contents->c_str(), contents->size()}) : Source(path);
}

std::map<std::string, Source> read_sources(const nb::dict& keywords, const char* name) {
  std::map<std::string, GivenSource> given;
  read(keywords, name, given);
  std::map<std::string, Source> sources;
  for (const auto& [tensor, each] : given) sources.emplace(tensor, source_of(each));
  return sources;
}

void read(const nb::dict& /*keywords*/, const char* /*name*/, engine::option::Custom& /*value*/) {}

void read(const nb::dict& keywords, const char* name, Constants& constants) {
  if (!keywords.contains(name)) return;
  const auto parts = nb::cast<nb::dict>(keywords[name]);
  read(parts, "json", constants.json);
  constants.arrays = read_sources(parts, "arrays");
}

std::optional<Fidelity> read_fidelity(const nb::dict& keywords) {
  std::optional<std::string> name;
  read(keywords, "fidelity", name);
  if (!name) return std::nullopt;
  if (const auto level = parse_fidelity(*name)) return level;
  throw Error("",
              fmt::format("fidelity takes {}, not '{}'", fmt::join(kFidelityNames, "|"), *name));
}

}  // namespace

void feel_signals() {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

std::vector<std::filesystem::path> installed_targets() {
  const nb::gil_scoped_acquire held;
  return nb::cast<std::vector<std::filesystem::path>>(
      nb::module_::import_("regraft._installed").attr("installed_targets")());
}

Source given_source(nb::handle pair) { return source_of(nb::cast<GivenSource>(pair)); }

std::string target_name(const nb::dict& keywords) {
  std::filesystem::path name = "default";
  read(keywords, "target", name);
  return name;
}

TargetOptions target_options(const nb::dict& keywords) {
  TargetOptions options{.fidelity = read_fidelity(keywords),
                        .installed_targets = installed_targets};
  std::vector<GivenSource> rules;
  read(keywords, "rules", rules);
  std::ranges::transform(rules, std::back_inserter(options.rules), source_of);
  for (const bool enabled : {true, false}) {
    std::vector<std::string> patterns;
    read(keywords, enabled ? "enable" : "disable", patterns);
    for (std::string& ids : patterns) options.switches.push_back({std::move(ids), enabled});
  }
  read(keywords, "parameters", options.parameters);
  read(keywords, "expect", options.expect);
  return options;
}

RewriteOptions rewrite_options(const nb::dict& keywords) {
  RewriteOptions options;
  for (const engine::Option* declared : engine::flag_options()) {
    const std::string name(declared->keyword);
    OptionValue value = declared->get(options);
    std::visit([&](auto& each) { read(keywords, name.c_str(), each); }, value);
    declared->set(options, std::move(value));
  }
  read(keywords, "trust_dim_names", options.trust_dim_names);
  read(keywords, "provenance", options.provenance);
  read(keywords, "stop_after", options.stop_after);
  options.on_progress = [](std::string_view /*stage*/, std::size_t /*firings*/) { feel_signals(); };
  options.on_wait = feel_signals;
  return options;
}

CompareOptions compare_options(const nb::dict& keywords) {
  CompareOptions options{.feeds = read_sources(keywords, "feeds")};
  options.fidelity = read_fidelity(keywords).value_or(options.fidelity);
  std::vector<GivenSource> samples;
  read(keywords, "samples", samples);
  std::ranges::transform(samples, std::back_inserter(options.samples), source_of);
  read(keywords, "test_dims", options.dims);
  read(keywords, "test_shapes", options.shapes);
  read(keywords, "atol", options.atol);
  read(keywords, "rtol", options.rtol);
  read(keywords, "time_limit", options.time_limit);
  read(keywords, "runtime", options.runtime.name);
  read(keywords, "runner", options.runtime.runner);
  read(keywords, "python", options.runtime.python);
  read(keywords, "custom_ops", options.runtime.custom_ops);
  read(keywords, "time_budget", options.time_budget);
  read(keywords, "memory_budget", options.memory_budget);
  options.on_wait = feel_signals;
  return options;
}

RewriteJob rewrite_job(const nb::dict& keywords) {
  RewriteJob job{.options = rewrite_options(keywords), .compare = compare_options(keywords)};
  read(keywords, "output", job.output);
  read(keywords, "dry_run", job.dry_run);
  read(keywords, "audit", job.audit_paths.json);
  read(keywords, "report", job.audit_paths.report);
  read(keywords, "verify", job.verify);
  read(keywords, "write_anyway", job.write_anyway);
  read(keywords, "timings", job.timings);
  read(keywords, "external_data", job.external_data);
  return job;
}

AdaptJob adapt_job(const nb::dict& keywords) {
  AdaptJob job{.rewrite = rewrite_job(keywords)};
  read(keywords, "save_target", job.save_target);
  read(keywords, "answers", job.answers);
  read(keywords, "max_calls", job.max_calls);
  if (keywords.contains("progress")) {
    // The caller's keywords outlive the job.
    job.on_news = [progress = nb::handle(keywords["progress"])](std::string_view sentence) {
      const nb::gil_scoped_acquire held;
      progress(printable(sentence));
    };
  }
  return job;
}

TestJob test_job(const nb::dict& keywords) {
  const CompareOptions running = compare_options(keywords);
  TestJob job{.target = keywords.contains("target") ? target_name(keywords) : "",
              .target_options = target_options(keywords),
              .options = {.runtime = running.runtime, .time_limit = running.time_limit}};
  read(keywords, "only", job.only);
  read(keywords, "fuzz", job.options.fuzz);
  read(keywords, "seed", job.options.seed);
  read(keywords, "strict", job.options.strict);
  return job;
}

ReplayJob replay_job(const nb::dict& keywords) {
  ReplayJob job{.installed_targets = installed_targets, .on_wait = feel_signals};
  read(keywords, "output", job.output);
  read(keywords, "files", job.folders);
  return job;
}

}  // namespace regraft::python
