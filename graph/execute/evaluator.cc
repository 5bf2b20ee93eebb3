#include "graph/execute/evaluator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "graph/facts/loops.h"
#include "graph/io/encode.h"
#include "graph/ops/fold.h"
#include "graph/ops/inference.h"
#include "graph/ops/op_info.h"
#include "graph/platform/process.h"

namespace regraft::analysis {
namespace {

using ir::TensorRef;

std::uint64_t size_in_bytes(const ir::Tensor& tensor) {
  std::uint64_t size = ir::raw_size(tensor.dtype, tensor.size());
  for (const std::string& text : tensor.strings) size += text.size() + 1;
  return size;
}

bool reads_only_constants(const ir::Node& node, const Facts& facts) {
  const auto is_constant = [&](const ir::Value* input) {
    return !input || facts.of(*input).constant;
  };
  bool are_constant = node.op && std::ranges::all_of(node.inputs, is_constant);
  if (are_constant && node.has_subgraphs())
    ir::for_each_dependency(node,
                            [&](const ir::Value& read) { are_constant &= is_constant(&read); });
  return are_constant;
}

/// Whether its results may take its place. A loop must run, since runtimes make the shapes of its
/// scan outputs up if it does not, and must be known to end soon.
bool is_foldable(const ir::Node& node, const Facts& facts) {
  const auto is_plain = [&](const ir::Node& each) {
    return is_deterministic(each, facts) && !ops::has(each, ops::kQuantization);
  };
  if (!node.has_subgraphs()) return is_plain(node);
  constexpr std::int64_t kMostSteps = 1'000'000;
  const std::int64_t trips = most_trips(node, facts).value_or(0);
  const ir::Graph* body = node.subgraph("body");
  if (!node.graph || !body || trips == 0 ||
      (node.is("Loop") && node.input(1) && facts.of(*node.input(1)).element() != 1) ||
      trips * unrolled_size(*body, facts, /*assumed_trips=*/kMostSteps + 1) > kMostSteps) {
    return false;
  }
  bool are_plain = true;
  ir::for_each_node(*body, [&](const ir::Node& inner) {
    are_plain &= inner.has_subgraphs() ? !inner.is_opaque() : is_plain(inner);
  });
  return are_plain;
}

/// Whether a node of another graph, which reads only constants too, computes the same.
bool is_twin_elsewhere(const ir::Node& node, const ir::Node& other, const Facts& facts) {
  const auto same_constant = [&](const ir::Value* a, const ir::Value* b) {
    return a && b ? ir::identical(*facts.of(*a).constant, *facts.of(*b).constant) : a == b;
  };
  return other.graph != node.graph &&
         std::ranges::equal(node.inputs, other.inputs, same_constant) &&
         ir::encode_anonymous_node(node) == ir::encode_anonymous_node(other);
}

/// What the inputs take that would go with the node. A weight that others read too counts only by
/// its share, and only if they are like this node, as the Slices that cut it up are. Twins in other
/// graphs will share one result. A draft is taken to replace the readers of its inputs.
std::uint64_t bytes_freed(const ir::Node& node, const Facts& facts) {
  constexpr std::uint64_t kSmallestWeight = 256;
  std::vector<const ir::Value*> inputs(node.inputs.begin(), node.inputs.end());
  std::ranges::sort(inputs);
  const std::vector<const ir::Value*> with_repeats = inputs;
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
    // Each of thousands of readers cannot look at all the others.
    constexpr std::size_t kMostCompared = 64;
    const auto uses = std::span(input->uses).first(std::min(input->uses.size(), kMostCompared));
    if (!std::ranges::all_of(uses, is_alike)) continue;
    const std::uint64_t twins = std::ranges::count_if(
        uses, [&](const ir::Use& use) { return is_twin_elsewhere(node, *use.node, facts); });
    freed +=
        size * (std::ranges::equal_range(with_repeats, input).size() + twins) / input->uses.size();
  }
  return freed;
}

/// Several of the runtime's kernels crash on an empty input, and its reductions misread their axes.
bool has_risky_empty_input(const ir::Node& node, const Facts& facts) {
  const auto is_empty = [&](const ir::Value* input) {
    return input && facts.of(*input).constant->size() == 0;
  };
  if (ops::has(node, ops::kSafeOnEmpty) || ops::is_broadcasting(node)) return false;
  // For these, an empty input after the first only means "none".
  if (ops::has(node, ops::kHasPlaceholders | ops::kReduce)) return is_empty(node.input(0));
  return std::ranges::any_of(node.inputs, is_empty);
}

bool has_too_many_dimensions(const ir::Node& node, const Facts& facts) {
  return std::ranges::any_of(node.inputs, [&](const ir::Value* input) {
    return input && std::ssize(facts.of(*input).constant->dims) > ir::kHighestRank;
  });
}

/// Each string of a result may be a copy of the longest, which only computing it will show.
std::uint64_t most_strings(const ir::Node& node, const Facts& facts) {
  constexpr std::uint64_t kLargestText = 256U << 20U;
  std::size_t longest = 0;
  for (const ir::Value* input : node.inputs) {
    if (!input) continue;
    for (const std::string& text : facts.of(*input).constant->strings)
      longest = std::max(longest, text.size());
  }
  return kLargestText / (sizeof(std::string) + longest);
}

/// Where ONNX and the runtime disagree on a size, they round it differently, so ONNX's shape still
/// bounds the result.
bool may_inflate_beyond(const ir::Node& node, const Facts& facts, std::uint64_t limit) {
  if (!ops::has(node, ops::kMayInflate)) return false;
  std::vector<ir::KnownInput> inputs;
  for (const ir::Value* input : node.inputs) {
    const Fact* fact = input ? &facts.of(*input) : nullptr;
    inputs.push_back(fact ? ir::KnownInput{&fact->type, fact->constant.get()} : ir::KnownInput());
  }
  const Fact estimate{.type = ir::infer_node(node, inputs).outputs[0]};
  const auto count = estimate.element_count();
  return !count || *count == 0 || estimate.type.dtype == ir::DType::String ||
         ir::raw_size(estimate.type.dtype, *count) > limit;
}

/// Whether the outputs can be seen, before they are computed, not to be tensors within `limit`
/// bytes.
bool cannot_fit(const ir::Node& node, const Facts& facts, std::uint64_t limit) {
  return std::ranges::any_of(node.outputs, [&](const ir::Value* output) {
    if (!output) return false;
    const Fact& fact = facts.of(*output);
    if (fact.type.kind != ir::Type::Kind::Tensor) return true;
    const auto shape = fact.static_shape();
    if (!shape) return may_inflate_beyond(node, facts, limit);
    const auto count = ir::element_count(*shape);
    if (!count) return true;
    if (fact.type.dtype != ir::DType::String) return ir::raw_size(fact.type.dtype, *count) > limit;
    return std::cmp_greater(*count, std::min(limit, most_strings(node, facts)));
  });
}

/// The processor traps on these, and takes the whole program with it.
bool divides_integers_badly(const ir::Node& node, const Facts& facts) {
  if (!ops::has(node, ops::kDivides)) return false;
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

/// The result of an op that changes only the shape, with the same bytes, still on disk if they
/// were. Null for any other op, and where inference does not vouch for the node.
TensorRef reshaped(const ir::Node& node, const Facts& facts) {
  if (!ops::has(node, ops::kReshaping) || !node.input(0) || node.outputs.size() != 1 ||
      !node.outputs[0]) {
    return nullptr;
  }
  const ir::Tensor& input = *facts.of(*node.inputs[0]).constant;
  auto dims = facts.of(*node.outputs[0]).static_shape();
  if (!dims || ir::element_count(*dims) != input.size() || input.size() == 0 ||
      !ir::Elements::readable(input.dtype)) {
    return nullptr;
  }
  return ir::make_tensor(input.dtype, std::move(*dims), input.raw());
}

/// Exporters leave these to be folded by the thousand, and their kernels check their operands.
bool is_safe_in_process(const ir::Node& node) {
  return ops::is_elementwise_in(node, 0) || ops::has(node, ops::kChecksOperands);
}

/// The model, with the shape and the start of each operand.
std::string describe_run(std::string model, const Session::Feeds& feeds) {
  constexpr std::uint64_t kSample = 256;
  for (const auto& [name, tensor] : feeds) {
    model += fmt::format("{} {}", tensor->dims,
                         tensor->payload.read(0, std::min(kSample, tensor->payload.size())));
  }
  return model;
}

}  // namespace

std::optional<std::uint64_t> growth_if_folded(const ir::Node& node, const Facts& facts) {
  if (!reads_only_constants(node, facts) || !is_foldable(node, facts)) return std::nullopt;
  std::uint64_t size = 0;
  for (const ir::Value* output : node.outputs) {
    if (!output) continue;
    const auto count = facts.of(*output).element_count();
    if (!count || facts.of(*output).type.dtype == ir::DType::String) return std::nullopt;
    size += ir::raw_size(facts.of(*output).type.dtype, *count);
  }
  return size - std::min(size, bytes_freed(node, facts));
}

std::uint64_t growth_by(const ir::Node& node, std::span<const TensorRef> outputs,
                        const Facts& facts) {
  std::uint64_t size = 0;
  for (const TensorRef& tensor : outputs) size += tensor ? size_in_bytes(*tensor) : 0;
  return size - std::min(size, bytes_freed(node, facts));
}

std::optional<std::vector<TensorRef>> Evaluator::evaluate(const ir::Node& node, const Facts& facts,
                                                          std::uint64_t growth) {
  if (!reads_only_constants(node, facts) || !is_foldable(node, facts)) return std::nullopt;
  std::optional<std::vector<TensorRef>> outputs = compute(node, facts, growth);
  // A new shape shares the bytes that are stored already.
  if (!outputs || ops::has(node, ops::kReshaping)) return outputs;
  for (TensorRef& tensor : *outputs) {
    if (tensor) tensor = store(std::move(tensor));
  }
  return outputs;
}

std::optional<std::vector<TensorRef>> Evaluator::evaluate_step(const ir::Node& node,
                                                               const Facts& facts,
                                                               std::uint64_t growth) {
  if (!reads_only_constants(node, facts) || !is_deterministic(node, facts)) return std::nullopt;
  std::optional<std::vector<TensorRef>> outputs = compute(node, facts, growth);
  if (!outputs) return outputs;
  for (TensorRef& tensor : *outputs) {
    if (tensor && tensor->payload.cost() >= Bytes::kTooCostly)
      tensor = ir::make_tensor(tensor->dtype, tensor->dims, Bytes(tensor->payload.read()));
  }
  return outputs;
}

std::optional<std::vector<TensorRef>> Evaluator::compute(const ir::Node& node, const Facts& facts,
                                                         std::uint64_t growth) {
  const std::uint64_t limit = growth + bytes_freed(node, facts);
  if (cannot_fit(node, facts, limit) || has_risky_empty_input(node, facts) ||
      has_too_many_dimensions(node, facts) || divides_integers_badly(node, facts)) {
    return std::nullopt;
  }
  if (TensorRef same_bytes = reshaped(node, facts)) {
    if (size_in_bytes(*same_bytes) > limit) return std::nullopt;
    return std::vector{std::move(same_bytes)};
  }
  absl::InlinedVector<TensorRef, 4> inputs;
  for (const ir::Value* input : node.inputs)
    inputs.push_back(input ? facts.of(*input).constant : nullptr);
  std::optional<std::vector<TensorRef>> computed = ops::fold_by_record(node, inputs);
  if (!computed) computed = run(node, facts);
  if (!computed || growth_by(node, *computed, facts) > growth) return std::nullopt;

  std::vector<TensorRef> outputs;
  auto next = computed->begin();
  for (const ir::Value* output : node.outputs) outputs.push_back(output ? *next++ : nullptr);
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
  std::vector<std::pair<std::string, ir::DType>> captured;
  ir::for_each_subgraph(node, [&](const ir::Graph& body) {
    for (const ir::Value* value : ir::captures(body)) {
      feeds.emplace_back(value->name, facts.of(*value).constant);
      captured.emplace_back(value->name, feeds.back().second->dtype);
    }
  });
  constexpr std::size_t kMostSessions = 512;
  if (sessions_.size() > kMostSessions) sessions_.clear();
  const EncodedModel model{.bytes = ir::encode_single_node_model(node, dtypes, captured)};
  const bool is_safe = is_safe_in_process(node);
  if (!is_safe && failed_runs_.contains(describe_run(model.bytes, feeds))) return std::nullopt;
  // A fork may have caught another thread inside the runtime, whose locks then stay taken for good.
  Runner& runner = is_safe && !is_forked() ? static_cast<Runner&>(local_) : *worker_;
  try {
    const auto [entry, is_new] = sessions_.try_emplace(model.bytes);
    if (is_new) entry->second = runner.load(model);
    if (entry->second) return entry->second->run(feeds);
  } catch (const RuntimeError&) {  // NOLINT(bugprone-empty-catch): the node then stays as it is.
  } catch (const Aborted&) {
    sessions_.clear();
  }
  if (!is_safe) failed_runs_.insert(describe_run(model.bytes, feeds));
  return std::nullopt;
}

TensorRef Evaluator::store(TensorRef tensor) {
  constexpr std::uint64_t kSmallestDeferred = 64U << 10U, kLargestInMemory = 1U << 20U;
  const Bytes& bytes = tensor->payload;
  if (!bytes.is_in_memory() && bytes.size() >= kSmallestDeferred &&
      bytes.cost() < Bytes::kTooCostly) {
    return tensor;
  }
  if (bytes.size() <= kLargestInMemory) {
    if (bytes.is_in_memory()) return tensor;
    return ir::make_tensor(tensor->dtype, tensor->dims, Bytes(bytes.read()));
  }
  if (!spill_) spill_ = File::temporary();
  const std::uint64_t offset = spill_->size();
  bytes.stream([&](std::string_view piece) { spill_->append(piece); });
  return ir::make_tensor(tensor->dtype, tensor->dims, Bytes(spill_, offset, bytes.size()));
}

}  // namespace regraft::analysis
