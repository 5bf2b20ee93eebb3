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

/// What an input or an output holds in one run. An optional is what it contains, or `None`.
struct RuntimeValue {
  enum class Kind : std::uint8_t { None, Tensor, Sequence, Map };

  RuntimeValue() = default;
  RuntimeValue(ir::TensorRef held)  // NOLINT(*-explicit-*): a tensor is a value.
      : kind(Kind::Tensor), tensor(std::move(held)) {}
  RuntimeValue(Kind container, std::vector<RuntimeValue> held)
      : kind(container), items(std::move(held)) {}

  /// In bytes.
  std::uint64_t size() const;

  Kind kind = Kind::None;
  ir::TensorRef tensor;
  std::vector<RuntimeValue> items;  ///< Of a sequence, or a map's keys and its values.
};

/// A loaded model.
class Session {
 public:
  using Inputs = std::vector<std::pair<std::string, RuntimeValue>>;
  using Feeds = std::vector<std::pair<std::string, ir::TensorRef>>;

  virtual ~Session() = default;
  /// Every output, in the model's order. Throws `RuntimeError` or `Aborted`.
  virtual std::vector<RuntimeValue> run_values(const Inputs& inputs) = 0;
  /// The same where all are tensors.
  std::vector<ir::TensorRef> run(const Feeds& feeds);
};

/// A runner and its sessions are for one thread at a time.
class Runner {
 public:
  virtual ~Runner() = default;
  /// Throws `RuntimeError` or `Aborted`, and a plain `Error` if the runtime cannot be started.
  virtual std::unique_ptr<Session> load(const EncodedModel& model) = 0;
};

}  // namespace regraft::analysis
