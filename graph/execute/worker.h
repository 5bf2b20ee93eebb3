// ONNX Runtime and ONNX's checker in a child process, where a crash or an endless Loop does no
// harm.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/execute/runner.h"

namespace regraft::analysis {

/// For each check, load or run. The defaults suit one node, or a rule's example.
struct Limits {
  double seconds = 20;  ///< Of processor time.
  /// Adds to that for each MiB of the model and its inputs, up to an hour.
  double seconds_per_mib = 0;
  /// Of memory, beyond so many copies of the model and its inputs.
  std::uint64_t bytes = std::uint64_t{4} << 30U;
  std::uint64_t copies = 4;
};

/// The process starts at the first request, and serves all later ones. If it dies, the next request
/// starts another.
class Worker final : public Runner {
 public:
  Worker() = default;
  /// `on_wait` is called often while the process works. If it throws, the process is stopped.
  /// The runtime gets the libraries `custom_ops`.
  Worker(Limits limits, std::function<void()> on_wait,
         const std::vector<std::filesystem::path>& custom_ops = {});

  std::unique_ptr<Session> load(const EncodedModel& model) override;
  /// The error that ONNX's full checker finds; empty if there is none. Throws `Aborted`.
  std::string check(const EncodedModel& model);

 private:
  class Connection;
  class RemoteSession;

  const std::shared_ptr<Connection>& connection();

  Limits limits_;
  std::function<void()> on_wait_;
  std::vector<std::string> custom_ops_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace regraft::analysis
