#include "ir/load.h"

#include "ir/decode.h"
#include "ir/text_format.h"
#include "regraft/error.h"

namespace regraft::ir {

Model load_model(const std::filesystem::path& path) {
  const std::shared_ptr<const File> file = File::open(path);
  Model model;
  file->map([&](std::string_view bytes) {
    if (bytes.empty() || !is_text_format(path)) {
      model = decode_model(bytes, path, file);
      return;
    }
    const std::string binary = parse_text_model(bytes, path);
    model = decode_model(binary, path);
    model.source_size = model.source_size - binary.size() + bytes.size();
  });
  return model;
}

}  // namespace regraft::ir
