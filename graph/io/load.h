// Reading a model's file.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "graph/ir/model.h"

namespace regraft::ir {

/// Reads `.onnxtxt` as text and anything else as binary. Throws `Error` for bad input.
Model load_model(const std::filesystem::path& path);
/// The same for the binary format, without external data. The bytes are copied.
Model load_model_bytes(std::string_view bytes);
/// The same from consecutive pieces, of which each is in memory or is the whole of a `raw_data`.
Model load_model_pieces(std::vector<Bytes> pieces);
/// One of those models, as it was when it was loaded. It knows the same declared ops.
Model reload_model(const Model& model);

}  // namespace regraft::ir
