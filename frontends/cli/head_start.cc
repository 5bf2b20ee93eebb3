#include "frontends/cli/head_start.h"

#include "graph/execute/runtime.h"
#include "graph/platform/signals.h"

namespace regraft::cli {

HeadStart::HeadStart(const std::filesystem::path& path, bool may_fold) {
  // The thread inherits this, and so takes no signal that the main one is holding back.
  const HeldSignals held;
  work_ = std::async(std::launch::async, [this, path, may_fold] {
    constexpr std::size_t kManyNodes = 100;
    std::size_t nodes = 0;
    try {
      Model model = Model::load(path);
      nodes = model.statistics().nodes;
      model_.set_value(std::move(model));
    } catch (...) {
      model_.set_exception(std::current_exception());
    }
    // If this fails, it will again for whoever needs the runtime.
    if (may_fold && nodes >= kManyNodes) analysis::start_runtime();
  });
}

}  // namespace regraft::cli
