// ONNX Runtime, without its headers. It does all of regraft's arithmetic.
#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/ir/tensor.h"

namespace regraft::analysis {

/// The runtime cannot load or run a model.
struct RuntimeError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Loads and starts the runtime, unless that has been done. The first `Session` does it too; a
/// program may do it sooner, on another thread. Throws `Error` if the runtime is not there.
void start_runtime();
/// Loads the runtime, and throws in the same way.
std::string_view runtime_version();

/// A model loaded on one CPU thread, with the runtime's own optimizations off.
class Session {
 public:
  explicit Session(std::string_view encoded_model);
  /// For a model with external data.
  static Session open(const std::filesystem::path& path);

  using Feeds = std::vector<std::pair<std::string, ir::TensorRef>>;
  /// Every output, in the model's order. They must all be tensors.
  std::vector<ir::TensorRef> run(const Feeds& feeds);

 private:
  struct State;
  struct Release {
    void operator()(State* state) const;
  };
  Session() = default;
  std::unique_ptr<State, Release> state_;
};

}  // namespace regraft::analysis
