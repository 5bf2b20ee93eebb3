// The user's own runtime or converter, as the judge of a result.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace [[gnu::visibility("default")]] regraft {

/// The runtimes that regraft has a runner for, such as `openvino`.
std::vector<std::string> runtime_names();

/// At most one of `name` and `runner` may be set.
struct RuntimeOptions {
  /// One of `runtime_names`.
  std::string name{};
  /// A command line, which is called with a model and a folder of inputs. No shell reads it.
  std::string runner{};
  /// The Python that has the runtime `name`: a path, or a program on the `PATH`.
  std::string python = std::filesystem::path::preferred_separator == '/' ? "python3" : "python";
  /// Libraries of custom ops, for the built-in runtime and for `onnxruntime`.
  std::vector<std::filesystem::path> custom_ops{};
};

}  // namespace regraft
