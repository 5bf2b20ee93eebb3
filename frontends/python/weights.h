// The big tensors of a `ModelProto`, which cross between Python and C++ without being serialized.
// `regraft/_protos.py` is the other half.
#pragma once

#include <nanobind/nanobind.h>

#include <utility>
#include <vector>

#include "graph/ir/tensor.h"
#include "regraft/regraft.h"

namespace regraft::python {

/// The `raw_data` of a `TensorProto`, which is `data` now. It stays where it is, and reading it
/// throws `Error` once it has been changed. Threads that read it must not wait for one that holds
/// the GIL.
Bytes raw_data_of(nanobind::handle tensor, const nanobind::bytes& data);

/// A serialized model, from a list of `bytes` and of what `raw_data_of` gives.
std::vector<Bytes> pieces_from(const nanobind::list& pieces);
Model load_pieces(std::vector<Bytes> pieces);

/// A tensor of a result, whose `raw_data` Python has to fill in.
class Detached {
 public:
  explicit Detached(const ir::Tensor& tensor) : tensor_(&tensor) {}

  std::uint64_t size() const { return tensor_->payload.size(); }
  /// The caller's `TensorProto` that has these bytes, or `None`.
  nanobind::object source() const;
  nanobind::bytes read() const;
  /// Makes the model take the bytes from `copy`, and from where they were if that is changed.
  /// `data` is what `read` gave, or `None` if there is a `source`.
  void share(nanobind::handle copy, nanobind::handle data) const;

 private:
  const ir::Tensor* tensor_;
};

/// The model without its big tensors. Each has its place in the list, after a `#`, as the location
/// of its external data. The model must outlive the list.
std::pair<nanobind::bytes, std::vector<Detached>> detach_weights(const Model& model);

}  // namespace regraft::python
