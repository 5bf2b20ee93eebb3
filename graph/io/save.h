// Writing a model's files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "graph/ir/model.h"
#include "regraft/error.h"

namespace regraft::ir {

/// Protobuf reads no message that is larger.
constexpr std::uint64_t kLargestModelFile = (std::uint64_t{1} << 31U) - 1;

struct Saved {
  std::uint64_t size = 0;           ///< In bytes, with the external data.
  std::filesystem::path data_file;  ///< Empty if there is no external data.
  std::vector<Diagnostic> warnings;
};

/// Writes `.onnxtxt` as text and anything else as binary. Weights that came from external data go
/// to external data again, and all do if the file would pass `largest_file`.
///
/// The data file is `PATH.data`, `PATH.1.data`...: one that already has the same bytes, or else a
/// new one. So renaming the model into place is the only step that changes what any model means.
Saved save_model(const Model& model, const std::filesystem::path& path,
                 std::uint64_t largest_file = kLargestModelFile);

/// The binary format with every tensor inside. Throws `Error` if that passes `kLargestModelFile`.
std::string save_model_bytes(const Model& model);

/// How many bytes saving to `path` would take, with the external data. Nothing is written.
std::uint64_t saved_size(const Model& model, const std::filesystem::path& path);

/// Whether saving to `path` might write `other`.
bool may_write(const std::filesystem::path& path, const std::filesystem::path& other);

}  // namespace regraft::ir
