// Makes ONNX's schemas one by one, as they are asked for. Its registry makes all six hundred at
// once, which takes longer than rewriting a small model.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onnx {
class OpSchema;
}

namespace regraft::ir {

/// The newest version of an op of ONNX's own domain up to `opset`, or null. It lasts for good.
const onnx::OpSchema* standard_schema(std::string_view type, std::int64_t opset);

/// The names of that domain's ops, sorted.
std::vector<std::string> standard_op_types();

/// A number for each of those ops, below `opcode_count()`. 0 for any other name.
std::size_t opcode_of(std::string_view type);
std::size_t opcode_count();

}  // namespace regraft::ir
