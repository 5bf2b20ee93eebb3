// A small graph as plain data, for making, changing and printing test cases.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/ir/model.h"
#include "graph/ops/op_info.h"
#include "matcher/compile/program.h"

namespace regraft::verify {

using SymbolSizes = std::map<std::string, std::int64_t>;

struct Sketch {
  struct Size {
    std::int64_t value = 1;
    std::string symbol;  ///< If it has one, the model leaves the size open.
  };
  struct Input {
    std::string name;
    ir::DType dtype = ir::DType::Float32;
    std::vector<Size> shape;
    ir::TensorRef constant;  ///< Makes it an initializer, of that type and shape.

    static Input of(std::string name, ir::TensorRef constant);
    std::vector<std::int64_t> dims() const;
  };
  struct Node {
    matcher::OpName op;
    std::vector<std::string> inputs, outputs;  ///< An empty name is an absent one.
    std::vector<ir::Attribute> attributes;
  };

  std::map<std::string, std::int64_t> imports;
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<std::string> outputs;
  /// The results of nodes that cannot be inferred. Only their element types and ranks count.
  std::vector<Input> opaque_results;
  std::shared_ptr<const ir::DeclaredOps> declared_ops;

  /// These nodes of one graph, in its order, and as inputs all else that they read. Nothing if one
  /// has a subgraph, or reads what is no tensor of a known rank.
  static std::optional<Sketch> cut_out(std::span<const ir::Node* const> nodes,
                                       std::vector<std::string> outputs, const ir::Model& model,
                                       analysis::Facts& facts);

  /// Null if the name is a node's result.
  Input* input_named(std::string_view name);
  const Input* input_named(std::string_view name) const;
  /// The op's declaration, if that has a meaning; otherwise null.
  const ir::DeclaredOp* meaning_of(const matcher::OpName& op) const;
  /// Of one of ONNX's own ops, or of one with a meaning.
  std::optional<ir::Schema> schema_of(const matcher::OpName& op) const;
  /// A name that no value has.
  std::string fresh_name() const;
  /// With no open sizes. A symbol that `sizes` lacks takes the first value that it has.
  Sketch pinned(SymbolSizes sizes = {}) const;
  SymbolSizes symbols() const;

  /// Drops the nodes and inputs that no output depends on.
  void prune();

  /// With the outputs not declared. Throws `Error` if a name is defined twice or never.
  ir::Model draft() const;
  /// With the outputs declared as they are inferred. Nothing if it cannot be built, or inference
  /// finds a contradiction.
  std::optional<ir::Model> build() const;
  /// In ONNX's binary format, with the outputs not declared.
  std::string encoded() const;
  /// In ONNX's text syntax; empty if that cannot say it.
  std::string text() const;
};

/// An op of another domain has none, whatever it is called.
inline const ops::OpInfo& record_of(const matcher::OpName& op) {
  return ops::info_of(op.domain.empty() ? std::string_view(op.type) : "");
}

/// What inference finds in a sketch whose sizes are pinned.
struct Inferred {
  struct Tensor {
    ir::DType dtype = ir::DType::Unknown;
    std::vector<std::int64_t> shape;  ///< With -1 for a size that is not known.
  };

  /// Those of a known rank.
  std::map<std::string, Tensor> tensors;
  /// The first node that contradicts its op.
  std::optional<std::size_t> invalid_node;
  /// How many elements the tensors have in all.
  double size = 0;
};

/// Nothing if a name is defined twice or never.
std::optional<Inferred> infer(const Sketch& sketch);

/// The same elements, as far as they go and then again, in another type and shape. Null if that
/// type has no such numbers.
ir::TensorRef recast(const ir::Tensor& tensor, ir::DType dtype, std::vector<std::int64_t> dims);

}  // namespace regraft::verify
