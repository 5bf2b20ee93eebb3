// Which tensors go to external data.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "graph/ir/model.h"

namespace regraft::ir {

class Placement {
 public:
  enum class Moves : std::uint8_t {
    Nothing,
    AsLoaded,  ///< What was external, and then what is computed too.
    Weights,
    All,  ///< The model would not fit its file otherwise.
  };

  Placement(const Model& model, Moves moves);

  bool is_external(const Tensor& tensor) const;

 private:
  void keep_inside(const Attribute& attribute);
  void keep_inside(const SparseTensor& tensor);

  Moves moves_;
  bool moves_computed_;
  /// Whoever reads these does not look in a data file.
  absl::flat_hash_set<const Tensor*> inside_;
};

/// Where a tensor of this size starts, in a data file that has `end` bytes so far.
std::uint64_t aligned_offset(std::uint64_t end, std::uint64_t size);

/// How many bytes the tensor takes in a data file.
std::uint64_t external_size(const Tensor& tensor);

}  // namespace regraft::ir
