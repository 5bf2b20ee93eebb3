#include "verify/ranges/probes.h"

#include <absl/container/flat_hash_map.h>

#include <limits>
#include <ranges>
#include <string>
#include <utility>

#include "graph/ops/op_info.h"
#include "verify/models/appender.h"

namespace regraft::verify {
namespace {

using ir::DType;

/// A float32 vector, and the value whose peak each of its elements is.
struct Report {
  const ir::Value* vector = nullptr;
  std::vector<const ir::Value*> values;
};

/// Adds the reductions to one graph.
class Reducer : public Appender {
 public:
  using Appender::Appender;

  const ir::Value* zeros(std::vector<std::int64_t> dims) {
    const std::vector<ir::Number> numbers(*ir::element_count(dims), 0.0);
    return constant(DType::Float32, std::move(dims), numbers);
  }

  const ir::Value* concat(ir::Values parts) {
    return add("Concat", std::move(parts), {ir::integer_attribute("axis", 0)});
  }

  /// The infinities of a mask are meant, and stay what they are in float16.
  const ir::Value* peak(const ir::Value* value) {
    constexpr std::int64_t kWhereSince = 9;
    if (!zero_) {
      zero_ = zeros({1});
      flat_ = constant(DType::Int64, {1}, {std::int64_t{-1}});
      infinity_ = constant(DType::Float32, {}, {std::numeric_limits<double>::infinity()});
    }
    const ir::Value* sizes = add("Abs", {add("Reshape", {value, flat_})});
    if (opset() >= kWhereSince)
      sizes = add("Where", {add("Less", {sizes, infinity_}), sizes, zero_});
    return add("ReduceMax", {concat({zero_, sizes})});
  }

  /// The largest of the vectors that any number of iterations have stacked.
  const ir::Value* largest_of(const ir::Value* stack, std::int64_t size) {
    constexpr std::int64_t kAxesAsInputSince = 18;
    const ir::Value* shape = constant(DType::Int64, {2}, {std::int64_t{-1}, size});
    const ir::Value* rows = concat({zeros({1, size}), add("Reshape", {stack, shape})});
    const ir::Attribute drop = ir::integer_attribute("keepdims", 0);
    if (opset() >= kAxesAsInputSince)
      return add("ReduceMax", {rows, constant(DType::Int64, {1}, {std::int64_t{0}})}, {drop});
    const std::vector<std::int64_t> axes{0};
    return add("ReduceMax", {rows},
               {drop, ir::make_attribute("axes", ir::AttributeType::Ints, axes)});
  }

 private:
  const ir::Value *zero_ = nullptr, *flat_ = nullptr, *infinity_ = nullptr;
};

class Prober {
 public:
  Prober(ir::Model& model, std::span<const ir::Value* const> values) : model_(model) {
    for (const ir::Value* value : values) by_graph_[value->graph].push_back(value);
  }

  std::vector<const ir::Value*> probe() {
    Report report = report_of(model_.main_graph());
    if (report.vector) add_result(model_.main_graph(), report.vector, std::ssize(report.values));
    return std::move(report.values);
  }

 private:
  void add_result(const ir::Graph& graph, const ir::Value* vector, std::int64_t size) {
    model_.add_input(*graph.results, vector);
    model_.edit(graph).output_declarations.push_back(
        ir::redeclare({}, ir::Type::tensor(DType::Float32, ir::Shape{size})));
  }

  Report report_of(const ir::Graph& graph) {
    std::vector<const ir::Node*> owners;
    for (const ir::Node& node : graph) {
      if (ops::has(node, ops::kControlFlow)) owners.push_back(&node);
    }
    Reducer end(model_, graph);
    Report whole;
    ir::Values parts;
    for (const ir::Node* owner : owners) {
      const Report inner =
          owner->is("If") ? report_of_branches(*owner, end) : report_of_iterations(*owner, end);
      if (inner.vector) parts.push_back(inner.vector);
      whole.values.insert(whole.values.end(), inner.values.begin(), inner.values.end());
    }
    // The runtime works toward the last node first. In this order, it can soon free each tensor.
    for (const ir::Value* value : by_graph_[&graph] | std::views::reverse) {
      parts.push_back(end.peak(value));
      whole.values.push_back(value);
    }
    if (!parts.empty()) whole.vector = end.concat(std::move(parts));
    return whole;
  }

  /// Each branch gives zeros for the other's values.
  Report report_of_branches(const ir::Node& node, Reducer& outer) {
    std::vector<std::pair<const ir::Graph*, Report>> branches;
    Report whole;
    ir::for_each_subgraph(node, [&](const ir::Graph& branch) {
      const Report& own = branches.emplace_back(&branch, report_of(branch)).second;
      whole.values.insert(whole.values.end(), own.values.begin(), own.values.end());
    });
    if (whole.values.empty()) return whole;
    for (const ir::Graph* branch : branches | std::views::keys) {
      Reducer end(model_, *branch);
      ir::Values parts;
      for (const auto& [graph, report] : branches) {
        if (report.vector)
          parts.push_back(graph == branch ? report.vector : end.zeros({std::ssize(report.values)}));
      }
      add_result(*branch, end.concat(std::move(parts)), std::ssize(whole.values));
    }
    whole.vector = outer.add_output(node);
    return whole;
  }

  /// The report is one more scan output of a Loop or a Scan.
  Report report_of_iterations(const ir::Node& node, Reducer& outer) {
    const ir::Attribute* attribute = node.attribute("body");
    const ir::Graph* body = attribute ? attribute->single<const ir::Graph*>() : nullptr;
    Report report = body ? report_of(*body) : Report();
    if (!report.vector) return report;
    add_result(*body, report.vector, std::ssize(report.values));
    for (ir::Attribute& each : model_.edit(node).attributes) {
      auto* list = std::get_if<std::vector<std::int64_t>>(&each.values);
      if (list && each.name.starts_with("scan_output_")) list->push_back(0);
    }
    report.vector = outer.largest_of(outer.add_output(node), std::ssize(report.values));
    return report;
  }

  ir::Model& model_;
  absl::flat_hash_map<const ir::Graph*, std::vector<const ir::Value*>> by_graph_;
};

}  // namespace

std::vector<const ir::Value*> add_probes(ir::Model& model,
                                         std::span<const ir::Value* const> values) {
  return Prober(model, values).probe();
}

}  // namespace regraft::verify
