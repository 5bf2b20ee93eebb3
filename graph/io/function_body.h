// A local function as plain data, so that it can be compared and changed before a model gets it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/ir/model.h"

namespace regraft::ir {

struct FunctionBody {
  struct Node {
    std::string domain, type;
    std::int64_t opset = 0;
    std::vector<std::string> inputs, outputs;  ///< An empty name is an absent one.
    std::vector<Attribute> attributes;
  };

  /// A graph without subgraphs. Its initializers become Constants of `opset`.
  static FunctionBody of(const Graph& graph, std::int64_t opset);

  /// As a `FunctionProto`.
  std::string encoded(const std::string& domain, const std::string& name) const;

  std::vector<std::string> inputs, outputs, attributes;
  std::vector<Node> nodes;
};

/// An attribute of a node in a function, whose value is that of the call's `referent`.
Attribute reference_to(std::string referent, std::string name, AttributeType type);

/// The model must have no function of that name.
const Function& add_function(Model& model, const std::string& domain, const std::string& name,
                             const FunctionBody& body);

/// Makes the node a call of the function, and changes nothing that it reads or defines.
void redirect(Model& model, const Node& node, const Function& function);

}  // namespace regraft::ir
