#include "graph/execute/runner.h"

namespace regraft::analysis {

std::uint64_t RuntimeValue::size() const {
  std::uint64_t bytes = tensor ? tensor->payload.size() : 0;
  for (const RuntimeValue& item : items) bytes += item.size();
  return bytes;
}

std::vector<ir::TensorRef> Session::run(const Feeds& feeds) {
  std::vector<ir::TensorRef> tensors;
  for (RuntimeValue& output : run_values({feeds.begin(), feeds.end()})) {
    if (!output.tensor) throw RuntimeError("an output is not a tensor");
    tensors.push_back(std::move(output.tensor));
  }
  return tensors;
}

}  // namespace regraft::analysis
