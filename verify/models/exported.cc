#include "verify/models/exported.h"

#include <cstdlib>

#include "graph/io/encode.h"
#include "graph/io/save.h"
#include "graph/ops/inference.h"

namespace regraft::verify {

namespace fs = std::filesystem;

Exported::Exported(const ir::Model& model) {
  constexpr std::uint64_t kLargestInMemory = 64U << 20U;
  ir::wire::Message whole = ir::encode_model(model, [](const ir::Tensor&) { return std::nullopt; });
  if (whole.size() <= kLargestInMemory) {
    encoded_ = std::move(whole).flatten();
    return;
  }
  std::string name = fs::temp_directory_path() / "regraft-XXXXXX";
  {
    const HeldSignals held;
    if (!::mkdtemp(name.data())) throw_system_error(name, "cannot make a temporary folder");
    folder_ = name;
    sweeper_.emplace(folder_);
  }
  ir::save_model(model, file(), kLargestInMemory);
}

std::string Exported::check() const {
  return folder_.empty() ? ir::check_model(encoded_) : ir::check_model_file(file());
}

analysis::Session Exported::open() const {
  return folder_.empty() ? analysis::Session(encoded_) : analysis::Session::open(file());
}

}  // namespace regraft::verify
