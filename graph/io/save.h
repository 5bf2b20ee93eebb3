// Writing a model's files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/ir/model.h"
#include "regraft/error.h"

namespace regraft::ir {

class SharedData;

/// Protobuf reads no message that is larger.
constexpr std::uint64_t kLargestModelFile = (std::uint64_t{1} << 31U) - 1;

/// All that decides the bytes of a saved model, besides the model.
struct FileForm {
  bool is_text = false;
  std::string data_name = "model.onnx.data";
  /// Whether the weights go to a data file. By default those do that came from one.
  std::optional<bool> external_data{};
};

/// The bytes of a model's own file, and of its data files by the names that it has for them.
struct ModelFiles {
  Bytes model;
  std::map<std::string, Bytes> data;
};

struct Saved {
  FileForm form;
  std::uint64_t size = 0;           ///< In bytes, with the external data.
  std::filesystem::path data_file;  ///< Empty if there is no external data.
  std::vector<Diagnostic> warnings;
};

/// Writes `.onnxtxt` as text and anything else as binary. `external_data` is as in `FileForm`.
/// Unless it is false, all weights move out if the file would pass `largest_file`.
///
/// The data file is `PATH.data`, `PATH.1.data`...: one that already has the same bytes, or else a
/// new one. So renaming the model into place is the only step that changes what any model means.
/// `on_form` is called before that, and may throw.
Saved save_model(const Model& model, const std::filesystem::path& path,
                 std::uint64_t largest_file = kLargestModelFile,
                 std::optional<bool> external_data = {},
                 const std::function<void(const FileForm&)>& on_form = {});

/// What saving in this form would write. It refers to the model's tensors.
ModelFiles files_to_save(const Model& model, const FileForm& form);
/// The model's own file in that form, but with its external tensors added to `data`.
Bytes encode_sharing(const Model& model, const FileForm& form, SharedData& data);
/// What the model was read from.
ModelFiles source_files(const Model& model);

/// The binary format with every tensor inside. Throws `Error` if that passes `kLargestModelFile`.
std::string save_model_bytes(const Model& model);

/// How many bytes saving to `path` would take, with the external data. Nothing is written.
std::uint64_t saved_size(const Model& model, const std::filesystem::path& path,
                         std::optional<bool> external_data);

/// Whether saving to `path` might write `other`.
bool may_write(const std::filesystem::path& path, const std::filesystem::path& other);

}  // namespace regraft::ir
