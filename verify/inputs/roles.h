// What a model expects in an input, judged by what it does with it.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/facts/facts.h"

namespace regraft::verify {

struct InputRole {
  enum class Kind : std::uint8_t {
    Data,
    Mask,          ///< 1 for an element, and 0 for padding.
    AdditiveMask,  ///< It is added to the logits of a Softmax.
    Positions,
    Lengths,
    SizeFactor,  ///< A few numbers, such as a speed, on which the sizes of tensors depend.
  };

  /// The model adds, subtracts or compares `constant`, which meets the input at `constant *
  /// factor`.
  struct Threshold {
    ir::TensorRef constant;
    double factor = 1;
    bool is_per_channel = false;  ///< If it is a vector, that is not for the last axis.
  };

  Kind kind = Kind::Data;
  /// It counts or divides, so as an integer it is small, and more than 0.
  bool is_count = false;
  /// It indexes axes of these sizes.
  std::vector<ir::Dim> indexed;
  /// The strings that the nodes which read it know, such as an encoder's categories.
  std::vector<std::string> words;
  std::vector<Threshold> thresholds;
  /// The product of the strides on the way to the smallest feature map.
  std::int64_t stride = 1;
  /// The axes along which the model appends to it.
  std::set<std::size_t> appended_axes;
};

InputRole role_of(const ir::Value& input, const ir::Model& model, const analysis::Facts& facts);

/// The number in a constant that has just one.
std::optional<double> scalar_of(const ir::Value& value, const analysis::Facts& facts);

}  // namespace regraft::verify
