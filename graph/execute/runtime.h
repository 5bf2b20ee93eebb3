// ONNX Runtime in this process, without its headers.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/execute/runner.h"

namespace regraft::analysis {

/// Loads the runtime, and throws `Error` if it is not there.
std::string_view runtime_version();

/// Runs on the calling thread, with the runtime's own optimizations off. Many kernels trust their
/// operands, so a malformed node can crash or hang the process.
class LocalRunner final : public Runner {
 public:
  LocalRunner() = default;
  /// With these libraries of custom ops. Throws `Error` if one cannot be loaded.
  explicit LocalRunner(std::vector<std::string> custom_ops);

  std::unique_ptr<Session> load(const EncodedModel& model) override;

 private:
  std::vector<std::string> custom_ops_;
};

}  // namespace regraft::analysis
