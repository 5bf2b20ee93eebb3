// From the way a rule writes a node or a value to the way the model's opset does. Each function
// adds drafts to the edit, or throws `Refusal`.
#pragma once

#include <span>
#include <string_view>

#include "engine/edit/edit.h"
#include "matcher/run/builder.h"

namespace regraft::engine {

const ir::Node& emit_node(const matcher::NodeRequest& request, Edit& edit);

/// For passes: the one result of an op of ONNX's own domain, folded if it can be.
const ir::Value* add_op(Edit& edit, std::string type, std::vector<matcher::Datum> inputs,
                        std::vector<std::pair<std::string, matcher::Datum>> keywords = {});

/// Numbers become a constant of type `dtype`, and symbolic sizes are read off the model's inputs,
/// or the tensors that are `nearby` or offered to the edit. `what` names the datum in a refusal.
const ir::Value& emit_value(const matcher::Datum& datum, ir::DType dtype, std::string_view what,
                            Edit& edit, std::span<const matcher::Datum> nearby = {});

/// For a request, from `Relu` or `com.acme.Silu`. It only splits the name, and checks nothing.
matcher::OpName op_named(std::string_view name);

}  // namespace regraft::engine
