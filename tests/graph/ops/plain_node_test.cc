// The records' shortcuts, held against ONNX's inference and checker and against ONNX Runtime, on
// seeded nodes of which many are malformed.

#include "graph/ops/plain_node.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "graph/execute/runtime.h"
#include "graph/io/encode.h"
#include "graph/ir/model.h"
#include "graph/ops/fold.h"
#include "graph/ops/op_info.h"
#include "graph/support/dice.h"

namespace regraft::ops {
namespace {

using ir::DType;

constexpr std::int64_t kLast = std::numeric_limits<std::int64_t>::max();

/// A random node of one op. With `is_constant`, every input has contents.
class RandomNode {
 public:
  RandomNode(const OpInfo& info, std::int64_t opset, bool is_constant, Dice& dice)
      : info_(info), dice_(dice), is_constant_(is_constant) {
    node.op = &model_.intern_op("", info.type, "", opset);
    const ir::Schema& schema = *node.op->schema;
    base_.resize(dice.pick({0, 1, 2, 2, 3, 3, 4}));
    for (ir::Dim& size : base_) size = any_size();
    length_ = dice.pick({1, 1, 2, 2, 3});
    const std::int64_t count = any_count(schema.min_inputs(), schema.max_inputs());
    for (std::int64_t i = 0; i < count; ++i)
      add_input(std::min<std::size_t>(i, schema.max_inputs() - 1));
    for (std::size_t i = 0; i < types_.size(); ++i)
      inputs.push_back({node.inputs[i] ? &types_[i] : nullptr, tensors[i].get()});
    node.outputs.resize(any_count(schema.min_outputs(), schema.max_outputs()), &value_);
    for (const std::string& name : schema.attribute_names()) {
      if (schema.attribute(name)->required ? !slips() : dice.chance(0.5))
        add_attribute(name, slips() ? ir::AttributeType::Float : schema.attribute(name)->type);
    }
    if (slips()) add_attribute(dice.pick({"axis", "stray"}), ir::AttributeType::Int);
  }

  std::string describe() const {
    std::string text =
        fmt::format("{}-{}, {} outputs", info_.type, node.op->opset, node.outputs.size());
    for (std::size_t i = 0; i < types_.size(); ++i) {
      text += fmt::format("\n  {}", ir::info(types_[i].dtype).name);
      for (const ir::Dim size : types_[i].shape.value_or(ir::Shape()))
        text += fmt::format(" {}{}", size.is_constant() ? "" : "?", size.value());
      for (std::int64_t k = 0; tensors[i] && k < std::min<std::int64_t>(tensors[i]->size(), 8); ++k)
        text += fmt::format("{} {}", k ? "," : " =", ir::to_double(ir::Elements(*tensors[i])[k]));
    }
    for (const ir::Attribute& attribute : node.attributes)
      text += fmt::format("\n  {} = {}", attribute.name, attribute.all<std::int64_t>());
    return text;
  }

  ir::Node node;
  std::vector<ir::KnownInput> inputs;
  std::vector<ir::TensorRef> tensors;

 private:
  bool slips() { return dice_.chance(0.02); }

  std::int64_t any_count(std::int64_t least, std::int64_t most) {
    if (slips()) return std::max<std::int64_t>(1, least + dice_.pick({-1, 1}));
    return dice_.between(least, std::min(most, least + 2));
  }

  ir::Dim any_size() {
    if (is_constant_) return dice_.pick({1, 2, 3, 4, 6, 19});
    if (dice_.chance(0.25))
      return dice_.chance(0.2) ? ir::Dim() : ir::Dim::symbol(dice_.pick({1, 2}));
    return slips() ? dice_.pick<std::int64_t>({0, 1LL << 30U, 1LL << 40U})
                   : dice_.pick({1, 1, 2, 4});
  }

  std::int64_t any_integer(std::string_view name) {
    if (name == "ends" && dice_.chance(0.4)) return dice_.pick({kLast, -kLast, kLast >> 32U});
    if (name == "to") return dice_.pick({0, 1, 1, 6, 7, 9, 10, 11, 99});
    if (name == "shape" && dice_.chance(0.5)) return dice_.pick({1, -1, 0});
    if (slips()) return dice_.pick({-9, 9});
    return name == "split" ? dice_.between(1, 3) : dice_.pick({-2, -1, 0, 0, 1, 1, 1, 2, 3, 4});
  }

  ir::TensorRef any_tensor(std::string_view name, DType dtype, const Sizes& dims) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    std::vector<ir::Number> numbers(*ir::element_count(dims));
    for (ir::Number& number : numbers) {
      number = dice_.between(0, 1);
      if (dtype == DType::Int64 || dtype == DType::Int32) {
        number = any_integer(name);
        if (name == "A" && dice_.chance(0.2)) number = ir::integer_range(dtype).lowest + 1;
        if (dtype == DType::Int32)
          number = std::clamp<std::int64_t>(std::get<std::int64_t>(number), INT32_MIN, INT32_MAX);
      }
      if (!ir::is_float(dtype)) continue;
      number = dice_.chance(0.2) ? dice_.pick({0.0, -0.0, 2.0, 3.0, 1e-40, kInfinity, -kInfinity,
                                               std::numeric_limits<double>::quiet_NaN()})
                                 : dice_.real(-1, 9);
    }
    return ir::make_tensor(dtype, dims, numbers);
  }

  void add_input(std::size_t index) {
    const ir::Schema::Parameter parameter = node.op->schema->input(index);
    const std::vector<DType> allowed = node.op->schema->input_dtypes(index);
    DType& bound = dtypes_[parameter.type_variable];
    if (bound == DType::Unknown) {
      bound = dice_.pick({DType::Float32, DType::Float64, DType::Int64, DType::Int32});
      if (dice_.chance(0.3) || std::ranges::count(allowed, bound) == 0) bound = dice_.pick(allowed);
    }
    const DType dtype = slips() ? dice_.pick({DType::Int8, DType::Float32}) : bound;
    const bool holds_sizes = allowed.size() <= 2 && allowed.back() == DType::Int64;

    ir::Shape shape = base_;
    if (holds_sizes && (parameter.name != "indices" || dice_.chance(0.5)) && !slips()) {
      shape = {length_};
    } else if (index > 0 || !types_.empty()) {
      if (!shape.empty() && dice_.chance(0.3))
        dice_.pick(shape) = dice_.chance(0.6) ? 1 : any_size();
      if (dice_.chance(0.3))
        shape.erase(shape.begin(), shape.begin() + dice_.between(0, shape.size()));
    }
    Sizes dims;
    for (const ir::Dim size : shape) dims.push_back(size.is_constant() ? size.value() : -1);
    const bool has_contents = is_constant_ || (holds_sizes && dice_.chance(0.8) &&
                                               ir::element_count(dims).value_or(kLast) < 100);
    const bool is_absent =
        parameter.arity == ir::Schema::Arity::Optional ? dice_.chance(0.2) : slips();
    node.inputs.push_back(is_absent ? nullptr : &value_);
    tensors.push_back(has_contents && !is_absent ? any_tensor(parameter.name, dtype, dims)
                                                 : nullptr);
    types_.push_back(ir::Type::tensor(dtype, shape));
    if (!has_contents && slips()) types_.back().shape.reset();
  }

  void add_attribute(const std::string& name, ir::AttributeType type) {
    Sizes values(type == ir::AttributeType::Ints ? length_ : 1);
    for (std::int64_t& value : values) value = any_integer(name);
    if (name == "perm" && dice_.chance(0.8)) {
      values.clear();
      while (values.size() < base_.size()) values.push_back(std::ssize(values));
      dice_.shuffle(values);
    }
    ir::Attribute& attribute = node.attributes.emplace_back(ir::Attribute{name, type});
    if (type == ir::AttributeType::Int || type == ir::AttributeType::Ints)
      attribute.values = values;
    if (type == ir::AttributeType::Tensor) {
      const DType dtype = dice_.pick({DType::Float32, DType::Int64, DType::Float16, DType::Bool});
      attribute.values = std::vector{any_tensor(name, dtype, {slips() ? 2 : 1})};
    }
  }

  const OpInfo& info_;
  Dice& dice_;
  bool is_constant_;
  ir::Model model_;
  ir::Value value_;
  ir::Shape base_;
  std::int64_t length_ = 0;
  std::vector<ir::Type> types_;
  std::map<std::string_view, DType> dtypes_;
};

/// One at which the op exists.
std::int64_t any_opset(const OpInfo& op, std::int64_t newest, Dice& dice) {
  const std::int64_t since = ir::Schema::history("", op.type).back().since();
  return dice.between(std::max(since, ir::kOldestOpset), newest);
}

void compare_with_onnx(const OpInfo& op, Dice& dice) {
  int inferred = 0, refused = 0;
  for (int round = 0; round < (op.infer ? 1500 : 200); ++round) {
    const RandomNode r(op, any_opset(op, ir::Schema::newest_opset(""), dice), false, dice);
    std::vector<ir::Type> ours(r.node.outputs.size());
    if (!infer_by_record(r.node, r.inputs, ours)) {
      const std::string problem = ir::check_by_onnx(r.node, r.inputs, {});
      refused += problem.empty() ? 0 : 1;
      ours.assign(ours.size(), {});
      ASSERT_EQ(ir::check_node(r.node, r.inputs, ours), problem) << r.describe();
      continue;
    }
    ++inferred;
    const ir::Inferred theirs = ir::infer_by_onnx(r.node, r.inputs);
    ASSERT_EQ(theirs.error, "") << r.describe();
    ASSERT_TRUE(theirs.outputs == ours) << r.describe();
    if (dice.chance(0.2)) ours[0].dtype = DType::Int16;
    ASSERT_EQ(ir::check_node(r.node, r.inputs, ours), ir::check_by_onnx(r.node, r.inputs, ours))
        << r.describe();
  }
  EXPECT_GT(inferred, 20) << op.type;
  EXPECT_GT(refused, 0) << op.type;
}

TEST(PlainNodeTest, RecordsInferAndAcceptOnlyAsOnnxDoes) {
  Dice dice(1);
  for (const OpInfo* op : all_ops()) {
    if (op->infer || op->traits.has_any(kUnary | kBroadcasting)) compare_with_onnx(*op, dice);
  }
}

TEST(PlainNodeTest, RecordsFoldToTheBitsOfTheRuntime) {
  constexpr std::int64_t kNewestOfRuntime = 24;
  Dice dice(2);
  analysis::LocalRunner runtime;
  for (const OpInfo* op : all_ops()) {
    int folded = 0;
    for (int round = 0; op->fold && folded < 100 && round < 5000; ++round) {
      const RandomNode r(*op, any_opset(*op, kNewestOfRuntime, dice), true, dice);
      analysis::Session::Feeds feeds;
      std::vector<DType> dtypes;
      for (const ir::TensorRef& tensor : r.tensors) {
        if (tensor) feeds.emplace_back(fmt::format("i{}", dtypes.size()), tensor);
        dtypes.push_back(tensor ? tensor->dtype : DType::Unknown);
      }
      if (std::ssize(feeds) != std::ssize(dtypes) - std::ranges::count(r.node.inputs, nullptr))
        continue;
      const auto ours = fold_by_record(r.node, r.tensors);
      if (!ours) continue;
      ++folded;
      std::vector<ir::TensorRef> theirs;
      try {
        theirs = runtime.load({.bytes = ir::encode_single_node_model(r.node, dtypes)})->run(feeds);
      } catch (const analysis::RuntimeError& error) {
        ADD_FAILURE() << r.describe() << "\n" << error.what();
      }
      for (std::size_t i = 0; i < theirs.size(); ++i) {
        const Bytes& bytes = (*ours)[i]->payload;
        EXPECT_TRUE(ir::identical(*(*ours)[i], *theirs[i])) << r.describe();
        // The output is written in chunks, which start anywhere.
        const std::int64_t start = dice.between(0, bytes.size() - 1), count = dice.between(1, 999);
        EXPECT_EQ(bytes.read(start, count), bytes.read().substr(start, count)) << r.describe();
      }
    }
    EXPECT_TRUE(!op->fold || folded > 20) << op->type;
  }
}

}  // namespace
}  // namespace regraft::ops
