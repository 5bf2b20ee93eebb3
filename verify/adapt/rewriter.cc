#include "verify/adapt/rewriter.h"

#include <algorithm>
#include <utility>

#include "engine/driver/driver.h"
#include "engine/load/loader.h"
#include "graph/io/load.h"
#include "graph/ir/copy.h"
#include "verify/ranges/measure.h"

namespace regraft::adapt {
namespace {

class MakerRecorder final : public engine::Listener {
 public:
  std::map<const ir::Node*, std::vector<std::string>> makers;

  void fired(const engine::Author& author, const engine::Outcome& outcome,
             engine::Editor& /*editor*/) override {
    std::vector<std::string> ids;
    if (author.kind != engine::Author::Kind::Pass) ids.push_back(author.id);
    for (const ir::Node* node : outcome.removed) {
      if (auto entry = makers.extract(node)) append(entry.mapped(), ids);
    }
    for (const ir::Node* node : outcome.added) makers[node] = ids;
    if (author.kind == engine::Author::Kind::Pass) return;
    // A node that reads something else may now have a neighbour that the converter minds.
    for (const ir::Use& use : outcome.rewired) append({author.id}, makers[use.node]);
  }

 private:
  static void append(const std::vector<std::string>& more, std::vector<std::string>& ids) {
    constexpr std::size_t kMostMakers = 4;
    for (const std::string& id : more) {
      if (ids.size() < kMostMakers && std::ranges::count(ids, id) == 0) ids.push_back(id);
    }
  }
};

}  // namespace

Rewriter::Rewriter(const ir::Model& original, const engine::Target& base, RewriteOptions options,
                   verify::Context& context)
    : original_(original),
      base_(base),
      options_(std::move(options)),
      context_(context),
      worker_(std::make_shared<analysis::Worker>(analysis::Limits(), options_.on_wait)) {
  options_.detailed_audit = options_.timings = false;
  options_.on_progress = [&context](std::string_view, std::size_t) { context.poll(); };
}

Rewriter Rewriter::with(RewriteOptions options) const {
  return {original_, base_, std::move(options), context_};
}

std::filesystem::path Rewriter::write(const Draft& draft) const {
  std::filesystem::path path = folder_->path() / "target.yaml";
  std::filesystem::remove(path);
  write_scratch_file(path, draft.text());
  return path;
}

engine::Target Rewriter::load(const Draft& draft, TargetOptions options,
                              const std::filesystem::path& saved) const {
  options.parameters = base_.options.parameters;
  options.installed_targets = base_.options.installed_targets;
  const std::filesystem::path path =
      saved.empty() ? write(draft) : std::filesystem::absolute(saved);
  return engine::load_target(path.string(), options, base_.additions, base_.precompiled);
}

engine::Target Rewriter::load_alone(const Draft& draft) const {
  return engine::load_target(write(draft).string(), {}, {}, base_.precompiled);
}

Result Rewriter::run_on(ir::Model model, const engine::Target& target,
                        const RewriteOptions& options) const {
  MakerRecorder recorder;
  const engine::Audit audit = engine::run_target(model, target, options, &recorder, worker_);
  Result result{std::make_shared<Specimen>(std::move(model), feeds, context_),
                target.supports,
                std::move(recorder.makers),
                {},
                audit.warnings()};
  if (audit.firing_count() == options.stop_after)
    result.warnings.push_back({Severity::Warning, "the rules have not come to an end"});
  for (const auto& [id, tally] : audit.summary()) {
    if (tally.fired > 0) result.fired.insert(id);
  }
  return result;
}

Result Rewriter::run(const Draft& draft) const {
  context_.begin("rewriting");
  RewriteOptions options = options_;
  options.range_source =
      std::make_shared<verify::SampledRanges>(context_.options(), options.renames);
  return run_on(ir::reload_model(original_), load(draft), options);
}

const ir::Model& Rewriter::before_lowering(const Draft& draft) {
  Draft start = draft;
  start.lowerings.clear();
  std::erase_if(start.rule_files,
                [](const Draft::Item& file) { return file.text.starts_with("builtin:"); });
  start.folds_all = start.narrows = false;
  // Only a target that has `supports` asks them.
  if (!start.base_has_supports) start.entries.clear();
  if (!unlowered_ || start != unlowered_draft_) {
    unlowered_ = run(start).specimen;
    unlowered_draft_ = std::move(start);
  }
  return unlowered_->model();
}

Result Rewriter::run_stages(const ir::Model& model, const engine::Target& target) const {
  // Rules that were not written for one another may feed each other, which is slow to prove.
  constexpr std::size_t kFiringsForANode = 6, kSpareFirings = 600;
  std::size_t most_firings = kSpareFirings;
  model.for_each_node([&](const ir::Node& /*node*/) { most_firings += kFiringsForANode; });
  return run_on(ir::copy_of(model), target,
                {.trust_dim_names = options_.trust_dim_names,
                 .stop_after = most_firings,
                 .detailed_audit = false,
                 .on_progress = options_.on_progress,
                 .on_wait = options_.on_wait});
}

}  // namespace regraft::adapt
