// What each IR version can hold, according to `onnx.proto`.
#pragma once

#include <cstdint>

#include "graph/ir/type.h"

namespace regraft::ir {

constexpr std::int64_t kOldestIrVersion = 3;
/// Before this, every initializer is a constant, and is listed among the inputs.
constexpr std::int64_t kDefaultsSince = 4;

std::int64_t newest_ir_version();
/// The newest opset that came out with an IR version that regraft knows.
std::int64_t newest_opset_of(std::int64_t ir_version);

// The oldest IR version that has it.
std::int64_t ir_version_for_opset(std::int64_t opset);
std::int64_t ir_version_for(DType dtype);
std::int64_t ir_version_for(const Type& type);

}  // namespace regraft::ir
