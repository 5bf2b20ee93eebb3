// The one interface for running a model. `LocalRunner` does it in this process, `Worker` in a child
// process with limits on time and memory, and `CommandRunner` by a user's command.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "graph/ir/tensor.h"
#include "regraft/error.h"

namespace regraft::analysis {

/// The runtime refuses a model or its inputs.
struct RuntimeError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The runtime gave no answer: it crashed, or passed a limit. All of its sessions are lost.
struct Aborted : Error {
  using Error::Error;
};

/// A model in ONNX's binary format: in memory, or in a file that may have external data.
struct EncodedModel {
  std::string bytes;
  std::filesystem::path file;
  std::uint64_t file_size = 0;     ///< With the external data.
  std::string name = "the model";  ///< For messages.

  std::uint64_t size() const { return bytes.size() + file_size; }
};

/// A loaded model.
class Session {
 public:
  using Feeds = std::vector<std::pair<std::string, ir::TensorRef>>;

  virtual ~Session() = default;
  /// Every output, in the model's order; they must all be tensors. Throws `RuntimeError` or
  /// `Aborted`.
  virtual std::vector<ir::TensorRef> run(const Feeds& feeds) = 0;
};

/// A runner and its sessions are for one thread at a time.
class Runner {
 public:
  virtual ~Runner() = default;
  /// Throws `RuntimeError` or `Aborted`, and a plain `Error` if the runtime cannot be started.
  virtual std::unique_ptr<Session> load(const EncodedModel& model) = 0;
};

}  // namespace regraft::analysis
