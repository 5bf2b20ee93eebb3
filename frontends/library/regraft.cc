#include "regraft/regraft.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "engine/declared/op_declaration.h"
#include "engine/driver/driver.h"
#include "engine/load/library.h"
#include "engine/load/loader.h"
#include "engine/load/target_file.h"
#include "frontends/library/additions.h"
#include "frontends/library/audit/audit_files.h"
#include "frontends/library/audit/run_record.h"
#include "frontends/library/precompiled_files.h"
#include "frontends/library/state.h"
#include "graph/execute/runtime.h"
#include "graph/io/load.h"
#include "graph/io/save.h"
#include "graph/platform/staged_file.h"
#include "graph/support/release.h"
#include "matcher/builtins/builtins.h"
#include "matcher/explain/describe.h"
#include "verify/ranges/measure.h"

namespace regraft {

namespace fs = std::filesystem;

namespace {

SavedFiles save_state(const Access::ModelState& state, const fs::path& path,
                      const std::function<void(const ir::FileForm&)>& on_form = {}) {
  refuse_to_replace(path, state.inputs, "model");
  ir::Saved saved = ir::save_model(state.model, path, ir::kLargestModelFile,
                                   state.form.get().external_data, on_form);
  state.form.set(saved.form);
  return {saved.size, std::move(saved.data_file), std::move(saved.warnings)};
}

void check_expectations(const engine::Target& target, const engine::Audit& audit,
                        bool is_whole_run) {
  const auto firings_of = [&](const std::string& id) { return audit.firings_of(id); };
  std::vector<Diagnostic> unmet = target.expectations.unmet(firings_of, is_whole_run);
  if (!unmet.empty()) throw ExpectationError(std::move(unmet));
}

}  // namespace

void refuse_to_replace(const fs::path& path, const std::vector<fs::path>& inputs,
                       std::string_view what) {
  if (std::ranges::any_of(inputs, [&](const fs::path& input) { return same_file(input, path); })) {
    throw Error(
        path,
        fmt::format("the {} would replace a file that the run reads; give it another path", what));
  }
}

const engine::Audit& Audit::State::detailed() const {
  if (!audit.is_detailed())
    throw Error("", "the audit has only counts; set RewriteOptions::detailed_audit");
  return audit;
}

std::string_view version() { return own_release(); }
std::string_view onnx_version() { return REGRAFT_ONNX_VERSION; }
std::string_view onnxruntime_version() { return analysis::runtime_version(); }

Model::Model(std::shared_ptr<State> state) : state_(std::move(state)) {}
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

void Model::set_external_data(std::optional<bool> is_external) {
  ir::FileForm form = state_->form.get();
  form.external_data = is_external;
  state_->form.set(std::move(form));
}

SavedFiles Model::save(const fs::path& path) const {
  return failing_as<OutputError>([&] { return save_state(*state_, path); });
}

SavedFiles Model::save(const fs::path& path, const Audit& audit,
                       const AuditPaths& audit_paths) const {
  return failing_as<OutputError>([&] {
    AuditFiles files(audit, audit_paths, path);
    SavedFiles saved =
        save_state(*state_, path, [&](const ir::FileForm& form) { files.write(form); });
    files.commit();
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
  return failing_as<OutputError>(
      [&] { return ir::saved_size(state_->model, path, state_->form.get().external_data); });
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
const std::string& Target::release() const { return state_->target.release; }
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

std::vector<OpDescription> Target::ops() const {
  std::vector<OpDescription> ops;
  if (!state_->target.declared_ops) return ops;
  for (const auto& [name, declared] : *state_->target.declared_ops) {
    const engine::OpDeclaration& op = engine::OpDeclaration::of(*declared);
    const char* least = op.gives_types ? "shapes" : "signature";
    ops.push_back({{op.name(), op.why},
                   matcher::one_line(op.text),
                   op.has_meaning ? "meaning" : least,
                   engine::source_of(op.text)});
  }
  return ops;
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

std::vector<std::string> Audit::never_fired() const {
  std::vector<std::string> ids;
  std::set<std::string_view> seen;
  for (const engine::Stage& stage : Access::state(state_->target).target.stages) {
    for (const auto& rule : stage.rules) {
      const engine::Author& author = rule->author;
      if (author.kind != engine::Author::Kind::Rule || !seen.insert(author.id).second) continue;
      if (state_->audit.firings_of(author.id) == 0) ids.push_back(author.id);
    }
  }
  return ids;
}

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

std::string Audit::to_json(const fs::path& folder) const {
  return audit_json(*this, RunRecord(*this).to_json(folder));
}

void Audit::save(const AuditPaths& paths) const {
  failing_as<OutputError>([&] {
    AuditFiles files(*this, paths);
    files.write();
    files.commit();
  });
}

Audit rewrite(Model& model, const Target& target, const RewriteOptions& options) {
  return rewrite(model, target, options, {.on_wait = options.on_wait});
}

Audit rewrite(Model& model, const Target& target, const RewriteOptions& options,
              const CompareOptions& samples) {
  return rewrite_with(model, target, options,
                      std::make_shared<verify::SampledRanges>(samples, options.renames));
}

Audit rewrite_with(Model& model, const Target& target, const RewriteOptions& options,
                   const std::shared_ptr<verify::SampledRanges>& ranges) {
  ir::Model& rewritten = Access::state(model).model;
  std::vector<fs::path> inputs = rewritten.source_data;
  inputs.push_back(rewritten.source);
  for (const fs::path& file : Access::state(target).target.files) {
    inputs.push_back(file);
    Access::state(model).inputs.push_back(file);
  }
  ++Access::state(model).rewrite_count;
  RewriteOptions repeatable = options;
  repeatable.range_source = ranges;
  engine::Audit audit = failing_as<RewriteError>(
      [&] { return engine::run_target(rewritten, Access::state(target).target, repeatable); });
  check_expectations(Access::state(target).target, audit, /*is_whole_run=*/!options.stop_after);
  // What the callback refers to may not outlive this call.
  ranges->freeze();
  repeatable.on_progress = nullptr;
  repeatable.on_wait = nullptr;
  std::map<std::string, Bytes> arrays;
  for (auto& [tensor, source] : repeatable.constant_arrays) {
    if (!source.contents) inputs.push_back(source.path = fs::absolute(source.path));
    if (options.detailed_audit) arrays[tensor] = File::contents(File::of(source));
  }
  return Access::make<Audit>(std::move(audit), std::move(inputs),
                             rewritten.source.filename().string(), target, std::move(repeatable),
                             ranges, Access::watch(model), Access::state(model).rewrite_count,
                             std::move(arrays));
}

std::vector<BuiltinDescription> builtins() {
  std::vector<BuiltinDescription> all;
  for (const auto& [name, builtin] : matcher::standard_builtins(nullptr))
    all.push_back({{name, builtin->summary}, builtin->signature});
  return all;
}

std::vector<Description> targets(const InstalledTargets& installed) {
  std::vector<Description> all;
  for (const auto& [name, location] : engine::named_targets(installed)) {
    if (const auto heading = engine::read_target_heading(location.read()))
      all.push_back({name, heading->why, heading->release});
  }
  return all;
}

std::vector<Description> passes() {
  std::vector<Description> all;
  for (const engine::Pass& pass : engine::builtin_passes()) all.push_back({pass.id, pass.why});
  return all;
}

}  // namespace regraft
