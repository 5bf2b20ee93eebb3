#include "graph/io/placement.h"

namespace regraft::ir {
namespace {

constexpr std::uint64_t kSmallestExternal = 1024;
/// A tensor that should stay inside leaves only if the model does not fit, and only from this size.
constexpr std::uint64_t kSmallestForcedOut = 1U << 20U;

/// Inference reads shapes, axes and sizes, and follows them through other ops, into subgraphs and
/// into functions. So it may come to read any list of integers.
bool may_hold_sizes(const Tensor& tensor) {
  return tensor.dims.size() <= 1 && (tensor.dtype == DType::Int64 || tensor.dtype == DType::Int32);
}

}  // namespace

Placement::Placement(const Model& model, Moves moves)
    : moves_(moves), moves_computed_(!model.source_data.empty()) {
  if (moves_ < Moves::Weights && !moves_computed_) return;
  for (const Function& function : model.functions()) {
    for (const Attribute& attribute : function.defaults) keep_inside(attribute);
  }
  model.for_each_graph([&](const Graph& graph) {
    for (const Value* value : graph.initializers) {
      if (value->sparse_initializer) keep_inside(*value->sparse_initializer);
      // `onnx.load` passes over these.
      if (graph.function) inside_.insert(value->initializer.get());
    }
  });
  model.for_each_node([&](const Node& node) {
    for (const Attribute& attribute : node.attributes) {
      if (!node.is("Constant") || attribute.name != "value") keep_inside(attribute);
    }
    // Before opset 11, inference checks that no index is negative.
    const Value* indices = node.is("OneHot") && node.op->opset < 11 ? node.input(0) : nullptr;
    if (!indices) return;
    inside_.insert(indices->initializer.get());
    if (!indices->producer) return;
    for (const Attribute& attribute : indices->producer->attributes) keep_inside(attribute);
  });
}

void Placement::keep_inside(const Attribute& attribute) {
  for (const TensorRef& tensor : attribute.all<TensorRef>()) inside_.insert(tensor.get());
  for (const SparseTensorRef& tensor : attribute.all<SparseTensorRef>()) keep_inside(*tensor);
}

void Placement::keep_inside(const SparseTensor& tensor) {
  inside_.insert({tensor.values.get(), tensor.indices.get()});
}

bool Placement::is_external(const Tensor& tensor) const {
  const std::uint64_t size = external_size(tensor);
  if (may_hold_sizes(tensor) || inside_.contains(&tensor))
    return moves_ == Moves::All && size >= kSmallestForcedOut;
  return moves_ != Moves::Nothing && size >= kSmallestExternal &&
         (moves_ >= Moves::Weights || tensor.external || (tensor.is_computed && moves_computed_));
}

std::uint64_t aligned_offset(std::uint64_t end, std::uint64_t size) {
  // So that runtimes can map it, ONNX asks for a page, and on Windows for 64 KiB. A smaller tensor
  // is not worth mapping there.
  constexpr std::uint64_t kPage = 4096, kWindowsGranularity = 16 * kPage;
  const std::uint64_t alignment = size >= kWindowsGranularity ? kWindowsGranularity : kPage;
  return (end + alignment - 1) / alignment * alignment;
}

std::uint64_t external_size(const Tensor& tensor) {
  return tensor.encoding == Encoding::Raw ? tensor.payload.size()
                                          : raw_size(tensor.dtype, tensor.size());
}

}  // namespace regraft::ir
