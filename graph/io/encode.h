// From a model to ONNX's binary format. Tensors on disk stay there until the message is streamed.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "graph/ir/model.h"
#include "graph/ir/wire.h"

namespace regraft::ir {

struct ExternalRange {
  std::string location;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  bool is_file = true;  ///< If not, only the location is written, for a reader who fills it in.
};

/// Says where in external data a tensor goes, or nothing to leave it inside the model.
using PlaceTensor = absl::FunctionRef<std::optional<ExternalRange>(const Tensor&)>;

/// The message refers to `model`, which must outlive it.
wire::Message encode_model(const Model& model, PlaceTensor place);

/// A `ModelProto` with every tensor inside.
std::string encode_model(const Model& model);
std::string encode_tensor(const Tensor& tensor);
std::string encode_attribute(const Attribute& attribute);
std::string encode_function(const Function& function);

using NameOf = absl::FunctionRef<std::string(const Value&)>;
/// With other names for the values that its graphs define and capture.
std::string encode_attribute(const Attribute& attribute, NameOf name_of);

/// A `NodeProto` that reads `i0`, `i1`... and makes `o0`, `o1`..., whatever its values are called.
std::string encode_anonymous_node(const Node& node);
/// A model of that node alone, whose inputs have these element types and any shape. What its
/// subgraphs capture becomes further inputs, by the same names.
std::string encode_single_node_model(const Node& node, std::span<const DType> input_dtypes,
                                     std::span<const std::pair<std::string, DType>> captured = {});

/// Of a node's kept fields, its doc string.
std::string node_doc_string(const Node& node);

}  // namespace regraft::ir
