#include "analysis/evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/op_traits.h"
#include "analysis/rehearsal.h"
#include "ir/encode.h"

namespace regraft::analysis {
namespace {

using ir::TensorRef;

constexpr auto kRandom =
    std::to_array<std::string_view>({"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike",
                                     "RandomUniform", "RandomUniformLike"});

/// A backend needs these, and the scales that they read, to see that a model is quantized.
constexpr auto kQuantization = std::to_array<std::string_view>(
    {"DequantizeLinear", "DynamicQuantizeLinear", "QuantizeLinear"});

/// The values of these ops' inputs, not their sizes, say how big the result is.
constexpr auto kSizedByValues =
    std::to_array<std::string_view>({"ConstantOfShape", "ConvTranspose", "Expand", "MaxUnpool",
                                     "OneHot", "Pad", "Range", "Resize", "Tile", "Upsample"});

constexpr auto kSafeOnEmpty = std::to_array<std::string_view>(
    {"Cast", "CastLike", "Concat", "ConstantOfShape", "Expand", "Flatten", "Gather", "Identity",
     "Neg", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"});

bool is_one_of(std::span<const std::string_view> types, const ir::Node& node) {
  return std::ranges::count(types, node.op->type) > 0;
}

std::uint64_t size_in_bytes(const ir::Tensor& tensor) {
  std::uint64_t size = ir::raw_size(tensor.dtype, tensor.size());
  for (const std::string& text : tensor.strings) size += text.size() + 1;
  return size;
}

bool reads_only_constants(const ir::Node& node, const Facts& facts) {
  return node.op && std::ranges::all_of(node.inputs, [&](const ir::Value* input) {
           return !input || facts.of(*input).constant;
         });
}

/// What the inputs take that would go with the node. A weight that others read too counts only by
/// its share, and only if they are like this node, as the Slices that cut it up are. A draft is
/// taken to replace the readers of its inputs.
std::uint64_t bytes_freed(const ir::Node& node, const Facts& facts) {
  constexpr std::uint64_t kSmallestWeight = 256;
  std::vector<const ir::Value*> inputs(node.inputs.begin(), node.inputs.end());
  std::ranges::sort(inputs);
  inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
  std::erase(inputs, nullptr);
  std::uint64_t freed = 0;
  for (const ir::Value* input : inputs) {
    const std::uint64_t size = size_in_bytes(*facts.of(*input).constant);
    if (!node.graph || size < kSmallestWeight) {
      freed += size;
      continue;
    }
    const auto is_alike = [&](const ir::Use& use) {
      return use.node->op == node.op && reads_only_constants(*use.node, facts);
    };
    if (std::ranges::all_of(input->uses, is_alike))
      freed += size * std::ranges::count(node.inputs, input) / input->uses.size();
  }
  return freed;
}

/// Several of the runtime's kernels crash on an empty input, and its reductions misread their axes.
bool has_risky_empty_input(const ir::Node& node, const Facts& facts) {
  const auto is_empty = [&](const ir::Value* input) {
    return input && facts.of(*input).constant->size() == 0;
  };
  if (is_one_of(kSafeOnEmpty, node) || is_broadcasting(node)) return false;
  // For these, an empty input after the first only means "none".
  if (node.is("Resize") || node.op->type.starts_with("Reduce")) return is_empty(node.input(0));
  return std::ranges::any_of(node.inputs, is_empty);
}

/// Whether the outputs can be seen, before they are computed, not to be tensors within `limit`
/// bytes.
bool cannot_fit(const ir::Node& node, const Facts& facts, std::uint64_t limit) {
  return std::ranges::any_of(node.outputs, [&](const ir::Value* output) {
    if (!output) return false;
    const Fact& fact = facts.of(*output);
    if (fact.type.kind != ir::Type::Kind::Tensor) return true;
    const auto shape = fact.static_shape();
    if (!shape) return is_one_of(kSizedByValues, node);
    const auto count = ir::element_count(*shape);
    const bool is_text = fact.type.dtype == ir::DType::String;
    return !count || (is_text ? *count : ir::raw_size(fact.type.dtype, *count)) > limit;
  });
}

/// The processor traps on these, and takes the whole program with it.
bool divides_integers_badly(const ir::Node& node, const Facts& facts) {
  if (!node.is("Div") && !node.is("Mod")) return false;
  if (!node.input(0) || !node.input(1)) return true;
  const auto holds = [&](std::size_t input, std::int64_t value) {
    const ir::Elements elements(*facts.of(*node.inputs[input]).constant);
    for (std::int64_t i = 0; i < elements.size(); ++i) {
      if (elements[i] == ir::Number(value)) return true;
    }
    return false;
  };
  const ir::DType dtype = facts.of(*node.inputs[1]).type.dtype;
  if (!ir::is_integer(dtype) || facts.of(*node.inputs[0]).type.dtype != dtype) return false;
  return holds(1, 0) || (holds(1, -1) && holds(0, ir::integer_range(dtype).lowest));
}

}  // namespace

bool is_deterministic(const ir::Node& node, const Facts& facts) {
  if (node.is_opaque() || node.has_subgraphs() || is_one_of(kRandom, node)) return false;
  const ir::Value* training = node.is("Dropout") ? node.input(2) : nullptr;
  return !training || facts.of(*training).integers() == std::vector<std::int64_t>{0};
}

std::optional<std::vector<TensorRef>> Evaluator::evaluate(const ir::Node& node, const Facts& facts,
                                                          std::uint64_t growth) {
  if (!reads_only_constants(node, facts)) return std::nullopt;
  const std::uint64_t limit = growth + bytes_freed(node, facts);
  if (!is_deterministic(node, facts) || is_one_of(kQuantization, node) ||
      cannot_fit(node, facts, limit) || has_risky_empty_input(node, facts) ||
      divides_integers_badly(node, facts)) {
    return std::nullopt;
  }
  const std::optional<std::vector<TensorRef>> computed = run(node, facts);
  if (!computed) return std::nullopt;
  std::uint64_t size = 0;
  for (const TensorRef& tensor : *computed) size += size_in_bytes(*tensor);
  if (size > limit) return std::nullopt;

  std::vector<TensorRef> outputs;
  auto next = computed->begin();
  for (const ir::Value* output : node.outputs)
    outputs.push_back(output ? spill_if_big(*next++) : nullptr);
  return outputs;
}

std::optional<std::vector<TensorRef>> Evaluator::run(const ir::Node& node, const Facts& facts) {
  std::vector<ir::DType> dtypes(node.inputs.size());
  Session::Feeds feeds;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs[i]) continue;
    feeds.emplace_back(fmt::format("i{}", i), facts.of(*node.inputs[i]).constant);
    dtypes[i] = feeds.back().second->dtype;
  }
  constexpr std::size_t kMostSessions = 512;
  if (sessions_.size() > kMostSessions) sessions_.erase(sessions_.begin());
  try {
    const auto [entry, is_new] = sessions_.try_emplace(ir::encode_single_node_model(node, dtypes));
    if ((is_new || entry->second) && !is_safe_to_run(node, entry->first, feeds)) {
      entry->second.reset();  // Trying it again at every turn might take long.
    } else if (is_new) {
      entry->second.emplace(entry->first);
    }
    if (entry->second) return entry->second->run(feeds);
  } catch (const RuntimeError&) {  // NOLINT(bugprone-empty-catch): the node then stays as it is.
  }
  return std::nullopt;
}

TensorRef Evaluator::spill_if_big(TensorRef tensor) {
  constexpr std::uint64_t kLargestInMemory = 1U << 20U;
  if (tensor->payload.size() <= kLargestInMemory) return tensor;
  if (!spill_) spill_ = File::temporary();
  const std::uint64_t offset = spill_->size();
  tensor->payload.stream([&](std::string_view piece) { spill_->append(piece); });
  return ir::make_tensor(tensor->dtype, tensor->dims,
                         Bytes(spill_, offset, tensor->payload.size()));
}

}  // namespace regraft::analysis
