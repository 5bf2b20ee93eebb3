#include "regraft/regraft.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/audit/page.h"
#include "engine/driver/driver.h"
#include "engine/load/library.h"
#include "engine/load/loader.h"
#include "engine/load/target_file.h"
#include "frontends/library/additions.h"
#include "frontends/library/precompiled_files.h"
#include "frontends/library/state.h"
#include "graph/execute/runtime.h"
#include "graph/io/load.h"
#include "graph/io/model_files.h"
#include "graph/io/save.h"
#include "matcher/builtins/builtins.h"
#include "verify/ranges/measure.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

void refuse_to_replace(const fs::path& path, const std::vector<fs::path>& inputs,
                       std::string_view what) {
  if (std::ranges::any_of(inputs, [&](const fs::path& input) { return same_file(input, path); })) {
    throw Error(
        path,
        fmt::format("the {} would replace a file that the run reads; give it another path", what));
  }
}

}  // namespace

const engine::Audit& Audit::State::detailed() const {
  if (!audit.is_detailed())
    throw Error("", "the audit has only counts; set RewriteOptions::detailed_audit");
  return audit;
}

std::list<StagedFile> Audit::State::stage(const AuditPaths& paths, const fs::path& model) const {
  std::list<StagedFile> files;
  const auto begin = [&](const fs::path& path, std::string_view what) {
    refuse_to_replace(path, inputs, what);
    if (!model.empty() && ir::may_write(model, path)) {
      throw Error(
          path,
          fmt::format("the {} would replace the rewritten model; give it another path", what));
    }
    if (ir::may_be_part_of_model(path)) {
      throw Error(path, fmt::format("the {} would replace what may be a model or its data; give it "
                                    "another path",
                                    what));
    }
    return [&file = files.emplace_back(path)](std::string_view piece) { file.write(piece); };
  };
  if (!paths.json.empty()) detailed().write_json(begin(paths.json, "audit"));
  if (!paths.report.empty()) {
    if (!paths.json.empty() && same_file(paths.json, paths.report))
      throw Error(paths.report, "the report would replace the audit; give it another path");
    report::write_page(model_name, Access::state(target).target, detailed(),
                       begin(paths.report, "report"));
  }
  for (StagedFile& file : files) file.finish();
  return files;
}

std::string_view version() { return REGRAFT_VERSION; }
std::string_view onnx_version() { return REGRAFT_ONNX_VERSION; }
std::string_view onnxruntime_version() { return analysis::runtime_version(); }

Model::Model(std::unique_ptr<State> state) : state_(std::move(state)) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Model Model::load(const fs::path& path) {
  return Access::make<Model>(failing_as<ModelError>([&] { return ir::load_model(path); }));
}

Model Model::from_bytes(std::string_view bytes) {
  return Access::make<Model>(failing_as<ModelError>([&] { return ir::load_model_bytes(bytes); }));
}

Model Model::original() const {
  return Access::make<Model>(
      failing_as<ModelError>([&] { return ir::reload_model(state_->model); }));
}

std::string Model::to_bytes() const {
  return failing_as<OutputError>([&] { return ir::save_model_bytes(state_->model); });
}

SavedFiles Model::save(const fs::path& path) const {
  return failing_as<OutputError>([&] {
    refuse_to_replace(path, state_->inputs, "model");
    ir::Saved saved = ir::save_model(state_->model, path);
    return SavedFiles{saved.size, std::move(saved.data_file), std::move(saved.warnings)};
  });
}

SavedFiles Model::save(const fs::path& path, const Audit& audit,
                       const AuditPaths& audit_paths) const {
  return failing_as<OutputError>([&] {
    std::list<StagedFile> audit_files = Access::state(audit).stage(audit_paths, path);
    SavedFiles saved = save(path);
    for (StagedFile& file : audit_files) file.commit();
    return saved;
  });
}

Statistics Model::statistics() const {
  absl::flat_hash_map<const ir::Op*, std::size_t> counts;
  state_->model.for_each_node([&](const ir::Node& node) { ++counts[node.op]; });
  Statistics statistics;
  for (const auto& [op, count] : counts) {
    statistics.nodes += count;
    statistics.ops[op->full_name()] += count;
  }
  return statistics;
}

std::uint64_t Model::loaded_bytes() const { return state_->model.source_size; }
std::uint64_t Model::saved_bytes(const fs::path& path) const {
  return failing_as<OutputError>([&] { return ir::saved_size(state_->model, path); });
}

Target Target::load(std::string_view name_or_path, const TargetOptions& options) {
  return load(name_or_path, options, {});
}

Target Target::load(std::string_view name_or_path, const TargetOptions& options,
                    const Extensions& extensions) {
  return Access::make<Target>(failing_as<RuleError>([&] {
    return engine::load_target(name_or_path, options, additions_of(extensions),
                               precompiled_files());
  }));
}

const std::string& Target::name() const { return state_->target.name; }
const std::vector<Diagnostic>& Target::warnings() const { return state_->target.warnings; }

std::vector<RuleDescription> Target::rules() const {
  std::set<std::shared_ptr<const engine::Rule>> enabled;
  for (const engine::Stage& stage : state_->target.stages)
    enabled.insert(stage.rules.begin(), stage.rules.end());
  std::vector<RuleDescription> rules;
  for (const auto& rule : state_->target.rules) {
    rules.push_back({{rule->author.id, rule->why},
                     rule->author.source,
                     rule->author.fidelity,
                     enabled.contains(rule)});
  }
  return rules;
}

std::vector<ParameterDescription> Target::parameters() const {
  std::vector<ParameterDescription> parameters;
  for (const auto& [name, each] : state_->target.parameters)
    parameters.push_back({{name, each.why}, each.type, each.choices, each.text});
  return parameters;
}

std::map<std::string, Audit::Tally> Audit::summary() const {
  std::map<std::string, Tally> summary;
  for (const auto& [id, tally] : state_->audit.summary())
    summary[id] = {tally.fired, tally.refused};
  return summary;
}

const std::vector<std::string>& Audit::interface_changes() const {
  return state_->audit.interface_changes();
}

const std::vector<std::string>& Audit::notes() const { return state_->audit.notes(); }
const std::vector<Diagnostic>& Audit::warnings() const { return state_->audit.warnings(); }

std::vector<Audit::StageTime> Audit::timings() const {
  using Seconds = std::chrono::duration<double>;
  std::vector<StageTime> stages;
  for (const engine::Timings::OfStage& stage : state_->audit.timings().stages()) {
    StageTime& times = stages.emplace_back(stage.name, Seconds(stage.total).count());
    for (const auto& [id, time] : stage.authors) times.seconds_by_id[id] = Seconds(time).count();
    const auto& [visits, questions, attempts, steps, inferences, firings] = stage.work;
    times.work = {{"visits", visits}, {"questions", questions},   {"attempts", attempts},
                  {"steps", steps},   {"inferences", inferences}, {"firings", firings}};
  }
  return stages;
}

std::string Audit::to_json() const {
  std::string json;
  state_->detailed().write_json([&](std::string_view piece) { json += piece; });
  return json;
}

void Audit::save(const AuditPaths& paths) const {
  failing_as<OutputError>([&] {
    for (StagedFile& file : state_->stage(paths, /*model=*/{})) file.commit();
  });
}

Audit rewrite(Model& model, const Target& target, const RewriteOptions& options) {
  return rewrite(model, target, options, {.on_wait = options.on_wait});
}

Audit rewrite(Model& model, const Target& target, const RewriteOptions& options,
              const CompareOptions& samples) {
  ir::Model& rewritten = Access::state(model).model;
  std::vector<fs::path> inputs = rewritten.source_data;
  inputs.push_back(rewritten.source);
  for (const fs::path& file : Access::state(target).target.files) {
    inputs.push_back(file);
    Access::state(model).inputs.push_back(file);
  }
  ++Access::state(model).rewrite_count;
  const auto ranges = std::make_shared<verify::SampledRanges>(samples, options.renames);
  RewriteOptions repeatable = options;
  repeatable.range_source = ranges;
  engine::Audit audit = failing_as<RewriteError>(
      [&] { return engine::run_target(rewritten, Access::state(target).target, repeatable); });
  // What the callback refers to may not outlive this call.
  ranges->freeze();
  repeatable.on_progress = nullptr;
  repeatable.on_wait = nullptr;
  return Access::make<Audit>(std::move(audit), std::move(inputs),
                             rewritten.source.filename().string(), target, std::move(repeatable),
                             rewritten.source_file);
}

std::vector<BuiltinDescription> builtins() {
  std::vector<BuiltinDescription> all;
  for (const auto& [name, builtin] : matcher::standard_builtins(nullptr))
    all.push_back({{name, builtin->summary}, builtin->signature});
  return all;
}

std::vector<Description> targets() {
  std::vector<Description> all;
  for (const auto& [name, location] : engine::named_targets()) {
    if (auto why = engine::read_target_why(location.read())) all.push_back({name, *why});
  }
  return all;
}

std::vector<Description> passes() {
  std::vector<Description> all;
  for (const engine::Pass& pass : engine::builtin_passes()) all.push_back({pass.id, pass.why});
  return all;
}

}  // namespace regraft
