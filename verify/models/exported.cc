#include "verify/models/exported.h"

#include <utility>

#include "graph/io/encode.h"
#include "graph/io/load.h"
#include "graph/io/save.h"
#include "graph/io/text_format.h"

namespace regraft::verify {

Exported::Exported(const ir::Model& model, std::string name, Form form)
    : encoded_{.name = std::move(name)} {
  if (form == Form::Read && !ir::is_text_format(model.source) && model.source_file &&
      model.source_file->is_at_its_path()) {
    encoded_.file = std::filesystem::absolute(model.source);
    encoded_.file_size = model.source_size;
    return;
  }
  constexpr std::uint64_t kLargestInMemory = 64U << 20U;
  if (form != Form::Saved) {
    auto whole = ir::encode_model(model, [](const ir::Tensor&) { return std::nullopt; });
    if (whole.size() <= kLargestInMemory) {
      encoded_.bytes = std::move(whole).flatten();
      return;
    }
  }
  folder_.emplace();
  encoded_.file = folder_->path() / "model.onnx";
  const std::uint64_t largest = form == Form::Saved ? ir::kLargestModelFile : kLargestInMemory;
  encoded_.file_size = ir::save_model(model, encoded_.file, largest).size;
}

ir::Model Exported::read() const {
  return encoded_.file.empty() ? ir::load_model_bytes(encoded_.bytes)
                               : ir::load_model(encoded_.file);
}

}  // namespace regraft::verify
