// The inputs that the user gives.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "graph/ir/tensor.h"
#include "regraft/compare.h"

namespace regraft::verify {

struct GivenArray {
  ir::TensorRef tensor;
  std::filesystem::path file;
};
/// By the inputs' names. It need not have them all.
using GivenSample = std::map<std::string, GivenArray>;

/// Each of `options.samples`, with `options.feeds` added; or else one that has only those.
///
/// A folder holds `.npz` files, or folders of samples, or `.npy` files that are named after
/// `inputs`. If there is only one input, each `.npy` file is a sample. Throws `Error`.
std::vector<GivenSample> given_samples(const CompareOptions& options,
                                       std::span<const std::string> inputs);

}  // namespace regraft::verify
