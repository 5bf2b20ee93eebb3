// Reading a graph from outside the library.

#include "frontends/library/views.h"

#include <algorithm>

#include "graph/ops/operands.h"

namespace regraft {
namespace {

template <typename T>
std::optional<T> held(const auto& variant) {
  const T* value = std::get_if<T>(&variant);
  return value ? std::optional(*value) : std::nullopt;
}

const analysis::Fact& fact_of(const Tensor& tensor) {
  const ir::Value& value = Views::value(tensor);
  return Views::facts(tensor).of(value);
}

std::optional<ir::Elements> elements_of(const Tensor& tensor) {
  const ir::TensorRef constant = fact_of(tensor).tensor();
  if (!constant || !ir::Elements::readable(constant->dtype)) return std::nullopt;
  return ir::Elements(*constant);
}

std::vector<Tensor> tensors_of(const ir::Values& values, analysis::Facts& facts) {
  std::vector<Tensor> tensors;
  for (const ir::Value* value : values) tensors.push_back(Views::of(value, facts));
  return tensors;
}

}  // namespace

Tensor Views::of(const ir::Value* value, analysis::Facts& facts) {
  Tensor tensor;
  tensor.value_ = value;
  tensor.facts_ = value ? &facts : nullptr;
  return tensor;
}

std::optional<Operand> Views::of(const matcher::Datum& datum, analysis::Facts& facts) {
  if (datum.is_none()) return Operand();
  if (datum.value()) return of(datum.value(), facts);
  if (datum.integer()) return *datum.integer();
  if (datum.number()) return *datum.number();
  if (const auto* text = datum.get<std::string>()) return *text;
  if (!datum.list()) return std::nullopt;
  std::vector<Operand> items;
  for (const matcher::Datum& each : *datum.list()) {
    std::optional<Operand> item = of(each, facts);
    if (!item) return std::nullopt;
    items.push_back(std::move(*item));
  }
  return items;
}

const ir::Value& Views::value(const Tensor& tensor) {
  if (!tensor) throw Error("", "a pass or a guard has asked about a tensor that is left out");
  return *static_cast<const ir::Value*>(tensor.value_);
}

std::string Tensor::name() const { return Views::value(*this).name; }

std::string Tensor::dtype() const {
  const ir::Type& type = fact_of(*this).type;
  const bool is_known = type.kind == ir::Type::Kind::Tensor && type.dtype != ir::DType::Unknown;
  return std::string(is_known ? ir::info(type.dtype).name : "");
}

std::optional<std::vector<std::optional<std::int64_t>>> Tensor::shape() const {
  const std::optional<ir::Shape>& shape = fact_of(*this).type.shape;
  if (!shape) return std::nullopt;
  std::vector<std::optional<std::int64_t>> sizes;
  for (const ir::Dim dim : *shape)
    sizes.push_back(dim.is_constant() ? std::optional(dim.value()) : std::nullopt);
  return sizes;
}

std::optional<std::vector<double>> Tensor::numbers() const {
  const std::optional<ir::Elements> elements = elements_of(*this);
  if (!elements) return std::nullopt;
  std::vector<double> numbers(elements->size());
  for (std::int64_t i = 0; i < elements->size(); ++i) numbers[i] = ir::to_double((*elements)[i]);
  return numbers;
}

std::optional<std::vector<std::int64_t>> Tensor::integers() const {
  const std::optional<ir::Elements> elements = elements_of(*this);
  if (!elements) return std::nullopt;
  std::vector<std::int64_t> integers;
  for (std::int64_t i = 0; i < elements->size(); ++i) {
    const auto integer = held<std::int64_t>((*elements)[i]);
    if (!integer) return std::nullopt;
    integers.push_back(*integer);
  }
  return integers;
}

std::optional<Node> Tensor::producer() const {
  const ir::Node* node = Views::value(*this).producer;
  return node ? std::optional(Views::of(*node, Views::facts(*this))) : std::nullopt;
}

std::vector<Node> Tensor::users() const {
  std::vector<const ir::Node*> nodes;
  for (const ir::Use& use : Views::value(*this).uses) {
    if (use.node->op) nodes.push_back(use.node);
  }
  std::ranges::sort(nodes, {},
                    [](const ir::Node* node) { return std::pair(node->graph->id, node->order); });
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  std::vector<Node> users;
  for (const ir::Node* node : nodes) users.push_back(Views::of(*node, Views::facts(*this)));
  return users;
}

bool Tensor::is_output() const {
  return std::ranges::any_of(Views::value(*this).uses, [](const ir::Use& use) {
    return use.node == use.node->graph->results;
  });
}

std::string Node::op() const {
  const ir::Node& node = Views::node(*this);
  const bool is_disguised = node.op->domain.empty() ? node.is_opaque() : node.depends_on_caller();
  return is_disguised ? "" : node.op->full_name();
}

std::string Node::name() const { return Views::node(*this).name; }

std::vector<Tensor> Node::inputs() const {
  return tensors_of(Views::node(*this).inputs, Views::facts(*this));
}

std::vector<Tensor> Node::outputs() const {
  return tensors_of(Views::node(*this).outputs, Views::facts(*this));
}

std::optional<Operand> Node::attribute(std::string_view name) const {
  if (op().empty()) return std::nullopt;
  const auto datum = ops::read_operand(Views::node(*this), name, Views::facts(*this));
  return datum ? Views::of(*datum, Views::facts(*this)) : std::nullopt;
}

std::optional<std::int64_t> Operand::integer() const { return held<std::int64_t>(value_); }
std::optional<double> Operand::number() const {
  return integer() ? static_cast<double>(*integer()) : held<double>(value_);
}
std::optional<std::string> Operand::text() const { return held<std::string>(value_); }
std::optional<Tensor> Operand::tensor() const { return held<Tensor>(value_); }
std::optional<std::vector<Operand>> Operand::list() const {
  return held<std::vector<Operand>>(value_);
}

}  // namespace regraft
