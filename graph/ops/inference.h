// ONNX's type and shape inference, and its checker.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/graph.h"
#include "graph/ir/type.h"

namespace regraft::ir {

/// A chain of Gathers could double the rank at each node.
constexpr std::int64_t kHighestRank = 1024;

struct KnownInput {
  const Type* type = nullptr;        ///< Null for an input that is left out.
  const Tensor* contents = nullptr;  ///< Read only if the op's inference asks for it.
};

struct Inferred {
  std::vector<Type> outputs;  ///< One for each of the node's; symbols are those of the inputs.
  std::string error;          ///< Why the node contradicts its schema, if it is known to.
};

/// What ONNX's inference makes of one node, which must have a schema and no subgraph.
Inferred infer_node(const Node& node, std::span<const KnownInput> inputs);

/// Why the node's inputs, outputs, attributes or element types break its schema; empty if they do
/// not, as far as the types are known.
std::string check_node(const Node& node, std::span<const KnownInput> inputs,
                       std::span<const Type> outputs);

/// Those two without the shortcuts of `plain_node.h`.
Inferred infer_by_onnx(const Node& node, std::span<const KnownInput> inputs);
std::string check_by_onnx(const Node& node, std::span<const KnownInput> inputs,
                          std::span<const Type> outputs);

/// What ONNX's full checker, with strict inference, has against an encoded model; empty if nothing.
std::string check_model(std::string_view encoded);
/// The same for a model with external data.
std::string check_model_file(const std::string& path);

}  // namespace regraft::ir
