// Adds nodes to a model that is only made to be run, with none of the editor's checks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/ir/model.h"

namespace regraft::verify {

/// Each node goes to the end of one graph.
class Appender {
 public:
  Appender(ir::Model& model, const ir::Graph& graph) : model_(model), graph_(graph) {}

  std::int64_t opset() const { return model_.opset("", graph_.function); }

  /// Gives a node of the graph one more output.
  const ir::Value* add_output(const ir::Node& node) {
    ir::Value& output = model_.new_value();
    output.producer = &node;
    output.graph = &graph_;
    model_.set_name(output, model_.value_names.fresh("regraft"), graph_);
    return model_.edit(node).outputs.emplace_back(&output);
  }

  const ir::Value* add(std::string_view type, ir::Values inputs,
                       std::vector<ir::Attribute> attributes = {}) {
    ir::Node& node = model_.new_node(model_.intern_op("", type, "", opset()));
    node.inputs = std::move(inputs);
    node.attributes = std::move(attributes);
    model_.insert_after(*graph_.results->previous, node);
    return add_output(node);
  }

  const ir::Value* constant(ir::DType dtype, std::vector<std::int64_t> dims,
                            const std::vector<ir::Number>& numbers) {
    const std::vector value{ir::make_tensor(dtype, std::move(dims), numbers)};
    return add("Constant", {}, {ir::make_attribute("value", ir::AttributeType::Tensor, value)});
  }

  const ir::Value* cast(const ir::Value* value, ir::DType to) {
    return add("Cast", {value}, {ir::dtype_attribute("to", to)});
  }

 private:
  ir::Model& model_;
  const ir::Graph& graph_;
};

}  // namespace regraft::verify
