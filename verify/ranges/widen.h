// A copy of a model that computes in float32 whatever the model computes in float16.
//
// On a CPU, ONNX Runtime does that too, but rounds to float16 only here and there. In the copy
// nothing is rounded, or everything is.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>

#include "graph/facts/facts.h"
#include "graph/ir/model.h"

namespace regraft::verify {

enum class Rounding : std::uint8_t {
  None,
  ToFloat16,  ///< Each float16 tensor, as hardware with that type does.
};

struct Widened {
  /// It shares the source's weights and takes the same inputs. Of the outputs, it has the tensors.
  ir::Model model;
  /// For each of the source's values, as it is before it is rounded.
  absl::flat_hash_map<const ir::Value*, const ir::Value*> copies;
};

/// Random ops get a seed, so that two copies draw the same numbers.
Widened widen(const ir::Model& source, const analysis::Facts& facts, Rounding rounding);

}  // namespace regraft::verify
