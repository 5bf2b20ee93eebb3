// Is one model a faithful stand-in for another?
#pragma once

#include <string>

#include "ir/model.h"
#include "regraft/options.h"

namespace regraft::verify {

/// The first way in which `result` falls short of `original`; empty if there is none. It must pass
/// ONNX's full checker, declare the same inputs and outputs, and give the same outputs in ONNX
/// Runtime, on seeded inputs at several sizes: the very same numbers if `fidelity` is exact.
///
/// An original that cannot be checked or run is a failure too, since nothing has been shown.
std::string find_difference(const ir::Model& original, const ir::Model& result, Fidelity fidelity);

}  // namespace regraft::verify
