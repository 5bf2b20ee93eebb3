// A small graph as plain data, for making, changing and printing test cases.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/ir/model.h"
#include "matcher/compile/program.h"

namespace regraft::verify {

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

  /// These nodes of one graph, in its order, and as inputs all else that they read. Nothing if one
  /// has a subgraph, or reads what is no tensor of a known rank.
  static std::optional<Sketch> cut_out(std::span<const ir::Node* const> nodes,
                                       std::vector<std::string> outputs, const ir::Model& model,
                                       analysis::Facts& facts);

  /// Drops the nodes and inputs that no output depends on.
  void prune();

  /// With the outputs not declared. Throws `Error` if a name is defined twice or never.
  ir::Model draft() const;
  /// With the outputs declared as they are inferred. Nothing if it cannot be built, or inference
  /// finds a contradiction.
  std::optional<ir::Model> build() const;
  /// In ONNX's text syntax; empty if that cannot say it.
  std::string text() const;
};

/// The same elements, as far as they go and then again, in another type and shape. Null if that
/// type has no such numbers.
ir::TensorRef recast(const ir::Tensor& tensor, ir::DType dtype, std::vector<std::int64_t> dims);

}  // namespace regraft::verify
