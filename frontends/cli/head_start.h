// Reading a model and starting the runtime each take about as long as loading a target does.
#pragma once

#include <filesystem>
#include <future>

#include "regraft/regraft.h"

namespace regraft::cli {

class HeadStart {
 public:
  /// Reads the model on another thread. If `may_fold`, that then starts the runtime too, unless the
  /// model is so small that it may well have nothing to compute.
  HeadStart(const std::filesystem::path& path, bool may_fold);

  Model take_model() { return model_.get_future().get(); }

 private:
  std::promise<Model> model_;
  std::future<void> work_;  ///< The last member, so that it ends first.
};

}  // namespace regraft::cli
