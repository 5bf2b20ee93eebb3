// Runs drafts of the target on the user's model.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/load/target.h"
#include "graph/platform/signals.h"
#include "verify/adapt/draft.h"
#include "verify/adapt/specimen.h"

namespace regraft::adapt {

struct Result {
  std::shared_ptr<Specimen> specimen;
  std::shared_ptr<const engine::Supports> supports;
  /// For a node, the ids of the rules that have led to it, the latest first.
  std::map<const ir::Node*, std::vector<std::string>> makers;
  std::set<std::string> fired;
  std::vector<Diagnostic> warnings;
};

class Rewriter {
 public:
  /// All three references must outlive it. `original` is as it was loaded.
  Rewriter(const ir::Model& original, const engine::Target& base, RewriteOptions options,
           verify::Context& context);

  const ir::Model& original() const { return original_; }
  const RewriteOptions& options() const { return options_; }
  /// The same with other options.
  Rewriter with(RewriteOptions options) const;

  /// What the specimens of later results are run on.
  Tensors feeds;

  /// From a temporary file, unless the draft has been `saved`.
  engine::Target load(const Draft& draft, TargetOptions options = {},
                      const std::filesystem::path& saved = {}) const;
  /// For a draft that has nothing of the user's target.
  engine::Target load_alone(const Draft& draft) const;
  /// As `rewrite` would, with the draft's file.
  Result run(const Draft& draft) const;
  /// The model that the draft's lowerings start from. It is kept for the next call.
  const ir::Model& before_lowering(const Draft& draft);
  /// Runs these stages on a copy of that model.
  Result run_stages(const ir::Model& model, const engine::Target& target) const;

 private:
  std::filesystem::path write(const Draft& draft) const;
  Result run_on(ir::Model model, const engine::Target& target, const RewriteOptions& options) const;

  const ir::Model& original_;
  const engine::Target& base_;
  RewriteOptions options_;
  verify::Context& context_;
  std::shared_ptr<TemporaryFolder> folder_ = std::make_shared<TemporaryFolder>();
  std::shared_ptr<analysis::Worker> worker_;
  Draft unlowered_draft_;
  std::shared_ptr<Specimen> unlowered_;
};

}  // namespace regraft::adapt
