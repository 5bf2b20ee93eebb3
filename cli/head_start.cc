#include "head_start.h"

#include "analysis/runtime.h"

namespace regraft::cli {

std::future<Model> start_reading(const std::filesystem::path& path, bool may_fold) {
  return std::async(std::launch::async, [path, may_fold] {
    constexpr std::size_t kManyNodes = 100;
    Model model = Model::load(path);
    if (may_fold && model.statistics().nodes >= kManyNodes) analysis::start_runtime();
    return model;
  });
}

}  // namespace regraft::cli
