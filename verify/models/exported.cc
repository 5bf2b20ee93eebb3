#include "verify/models/exported.h"

#include <utility>

#include "graph/io/encode.h"
#include "graph/io/save.h"

namespace regraft::verify {

Exported::Exported(const ir::Model& model, std::string name) : encoded_{.name = std::move(name)} {
  constexpr std::uint64_t kLargestInMemory = 64U << 20U;
  ir::wire::Message whole = ir::encode_model(model, [](const ir::Tensor&) { return std::nullopt; });
  if (whole.size() <= kLargestInMemory) {
    encoded_.bytes = std::move(whole).flatten();
    return;
  }
  folder_.emplace();
  encoded_.file = folder_->path() / "model.onnx";
  encoded_.file_size = ir::save_model(model, encoded_.file, kLargestInMemory).size;
}

}  // namespace regraft::verify
