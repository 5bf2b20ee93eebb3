// Which tensors go to external data.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "graph/ir/model.h"

namespace regraft::ir {

class Placement {
 public:
  /// With `moves_all`, the model would not fit its file otherwise.
  Placement(const Model& model, bool moves_all);

  bool is_external(const Tensor& tensor) const;

 private:
  void keep_inside(const Attribute& attribute);
  void keep_inside(const SparseTensor& tensor);

  bool moves_all_;
  bool moves_computed_;
  /// Whoever reads these does not look in a data file.
  absl::flat_hash_set<const Tensor*> inside_;
};

/// How many bytes the tensor takes in a data file.
std::uint64_t external_size(const Tensor& tensor);

}  // namespace regraft::ir
