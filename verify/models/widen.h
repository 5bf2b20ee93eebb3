// A copy of a model that computes in float32 whatever the model computes in a half type.
//
// On a CPU, ONNX Runtime does that too for float16, but rounds only here and there. In the copy
// nothing is rounded, or everything is.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>

#include "graph/facts/facts.h"
#include "graph/ir/model.h"

namespace regraft::verify {

enum class Rounding : std::uint8_t {
  None,
  ToHalf,  ///< Each tensor of the half type, as hardware with that type does.
};

struct Widened {
  /// It shares the source's weights and takes the same inputs. Of the outputs, it has the tensors.
  ir::Model model;
  /// For each of the source's values, as it is before it is rounded.
  absl::flat_hash_map<const ir::Value*, const ir::Value*> copies;
};

/// Of float16. Random ops get a seed, so that two copies draw the same numbers.
Widened widen(const ir::Model& source, const analysis::Facts& facts, Rounding rounding);

/// Of bfloat16, with rounding, and with the source's own outputs: it takes that model's place in a
/// runtime with no kernels for the type. Nothing if it has no bfloat16, or an output is no tensor.
std::optional<ir::Model> simulate_bfloat16(const ir::Model& source);

}  // namespace regraft::verify
