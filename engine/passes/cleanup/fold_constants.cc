// Computes now what does not depend on the model's inputs, and stores each constant once.

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/passes/cleanup/branches.h"
#include "engine/passes/pass.h"
#include "graph/ir/versions.h"

namespace regraft::engine {
namespace {

using ir::Node;
using ir::TensorRef;
using ir::Value;

/// A target may come from a stranger, and a tensor is computed in memory.
constexpr std::int64_t kLargestGrowth = std::int64_t{1} << 30U;

/// A fold that adds no more than this takes nothing of the budget for the whole model.
constexpr std::uint64_t kFreeGrowth = analysis::Evaluator::kDefaultGrowth;

constexpr std::uint64_t kNoBudget = UINT64_MAX;

struct FoldLimits {
  std::uint64_t max_growth, max_total_growth;
  bool lift_constants, merge_initializers, inline_ifs, copy_weights;
};

/// A big model can afford bigger tables.
void set_default_growth(FoldLimits& limits, const ir::Model& model) {
  std::uint64_t weights = 0;
  for (const Value* value : model.main_graph().initializers) {
    if (value->initializer) weights += value->initializer->payload.size();
  }
  limits.max_growth = std::max<std::uint64_t>(256U << 10U, weights / 500);
  limits.max_total_growth = std::max<std::uint64_t>(4U << 20U, weights / 20);
}

/// What folding the node would take of the budget for the whole model; 0 if it is too big to fold.
std::uint64_t charge_for(const Node& node, const analysis::Facts& facts, const FoldLimits& limits) {
  if (node.is("Constant") || node.is_unused()) return 0;
  const std::uint64_t growth = analysis::growth_if_folded(node, facts).value_or(0);
  return growth > kFreeGrowth && growth <= limits.max_growth ? growth : 0;
}

/// One graph's initializers, to be found by their contents.
class Pool {
 public:
  const Value* find(const ir::Tensor& tensor) {
    const auto found = buckets_.find(key_of(tensor));
    if (found == buckets_.end()) return nullptr;
    auto& [unhashed, by_hash] = found->second;
    const auto find_in = [&](const std::vector<const Value*>& values) {
      const auto equal = std::ranges::find_if(values, [&](const Value* value) {
        return value->initializer && ir::identical(*value->initializer, tensor);
      });
      return equal == values.end() ? nullptr : *equal;
    };
    if (unhashed.size() == 1 && by_hash.empty()) return find_in(unhashed);
    for (const Value* value : std::exchange(unhashed, {})) {
      if (value->initializer) by_hash[hash_of(*value->initializer)].push_back(value);
    }
    return find_in(by_hash[hash_of(tensor)]);
  }

  void add(const Value& value) { buckets_[key_of(*value.initializer)].unhashed.push_back(&value); }

 private:
  /// Those with the same ends. They are read whole only once there are several to tell apart.
  struct Bucket {
    std::vector<const Value*> unhashed;
    absl::flat_hash_map<std::size_t, std::vector<const Value*>> by_hash;
  };

  static std::size_t hash_of(const ir::Tensor& tensor) {
    constexpr std::uint64_t kPiece = 1U << 20U;
    const Bytes bytes = tensor.raw();
    std::size_t hash = absl::HashOf(tensor.strings);
    for (std::uint64_t start = 0; start < bytes.size(); start += kPiece)
      hash = absl::HashOf(hash, bytes.read(start, kPiece));
    return hash;
  }

  /// Reads only the two ends of a weight: that tells nearly all of them apart.
  static std::size_t key_of(const ir::Tensor& tensor) {
    constexpr std::uint64_t kSample = 256;
    const bool is_small = tensor.payload.size() <= 2 * kSample;
    const Bytes bytes = is_small ? tensor.raw() : tensor.payload;
    const std::string sample =
        is_small ? bytes.read() : bytes.read(0, kSample) + bytes.read(bytes.size() - kSample);
    return absl::HashOf(tensor.dtype, tensor.dims, sample);
  }

  absl::flat_hash_map<std::size_t, Bucket> buckets_;
};

class Folder {
 public:
  Folder(const FoldLimits& options, Editor& editor, const Author& author, const ir::Graph& graph)
      : options_(options),
        editor_(editor),
        facts_(editor.facts()),
        author_(author),
        graph_(graph) {}

  void run() {
    if (options_.merge_initializers) merge_initializers();
    editor_.walk(graph_, [&](const Node& node) {
      if (node.outputs.empty() || node.is_unused() || node.is_opaque()) return;
      if (node.is("If")) return inline_if(node);
      if (node.outputs.size() == 1 && !node.outputs[0]) return;
      if (node.is("Constant")) return lift(node);
      // An Identity that carries an output's name is as small as the Constant that would replace
      // it.
      if (!node.is("Identity") || (node.outputs[0] && node.outputs[0]->named_uses == 0)) fold(node);
    });
  }

 private:
  void merge_initializers() {
    for (const Value* value : graph_.initializers) {
      if (!value->initializer || !editor_.model().is_fixed(*value) || value->uses.empty()) continue;
      const Value* twin = value->named_uses == 0 ? pool_.find(*value->initializer) : nullptr;
      if (twin) {
        editor_.apply(author_, graph_, [&](Edit& edit) { edit.replace(*value, *twin); });
      } else {
        pool_.add(*value);
      }
    }
  }

  void lift(const Node& node) {
    // Functions have no initializers, and before IR version 4 each would have to be an input.
    if (!options_.lift_constants || graph_.function ||
        editor_.model().ir_version < ir::kDefaultsSince)
      return;
    const Value* output = node.outputs[0];
    if (output && output->named_uses == 0 && facts_.of(*output).constant)
      replace(node, {facts_.of(*output).constant});
  }

  void inline_if(const Node& node) {
    const ir::Graph* branch = facts_.taken_branch(node);
    if (!options_.inline_ifs || !branch) return;
    editor_.apply(author_, node,
                  [&](Edit& edit) { edit.replace_outputs(node, edit.add_copy(*branch)); });
  }

  void fold(const Node& node) {
    // Inference may know the elements, as it does those of a Shape, without the runtime.
    const TensorRef known =
        node.outputs.size() == 1 ? facts_.of(*node.outputs[0]).tensor() : nullptr;
    if (known) return replace(node, {known});
    if (const auto tensors = evaluate_within_budget(node)) replace(node, *tensors);
  }

  bool reads_shared_weight(const Node& node) const {
    return std::ranges::any_of(node.inputs, [&](const Value* input) {
      const TensorRef weight = input ? facts_.of(*input).constant : nullptr;
      return weight && weight->payload.size() > kFreeGrowth && input->uses.size() > 1;
    });
  }

  std::optional<std::vector<TensorRef>> evaluate_within_budget(const Node& node) {
    auto& folding = editor_.folding;
    const std::uint64_t left =
        options_.max_total_growth - std::min(options_.max_total_growth, folding.spent);
    const std::uint64_t limit =
        !options_.copy_weights && reads_shared_weight(node) ? kFreeGrowth : left;
    const std::uint64_t allowed = std::min(options_.max_growth, std::max(limit, kFreeGrowth));
    const std::optional<std::uint64_t> foreseen = analysis::growth_if_folded(node, facts_);
    if (foreseen > allowed) {
      if (std::cmp_less_equal(*foreseen, kLargestGrowth)) {
        ++folding.held_back_nodes;
        folding.held_back_bytes += *foreseen;
      }
      return std::nullopt;
    }
    auto tensors = editor_.evaluator().evaluate(node, facts_, allowed);
    if (!tensors) return std::nullopt;
    const std::uint64_t growth = foreseen ? *foreseen : analysis::growth_by(node, *tensors, facts_);
    if (growth > kFreeGrowth) folding.spent += growth;
    return tensors;
  }

  void replace(const Node& node, const std::vector<TensorRef>& tensors) {
    const std::size_t initializer_count = graph_.initializers.size();
    editor_.apply(author_, node, [&](Edit& edit) {
      for (std::size_t i = 0; i < tensors.size(); ++i) {
        const Value* output = node.outputs[i];
        if (!output || output->uses.empty()) continue;
        const Value* twin = output->named_uses == 0 ? pool_.find(*tensors[i]) : nullptr;
        edit.replace(*output, twin ? *twin : edit.add_folded(tensors[i], node));
      }
    });
    if (!options_.merge_initializers) return;
    for (const Value* added : std::span(graph_.initializers).subspan(initializer_count)) {
      if (added->initializer) pool_.add(*added);
    }
  }

  const FoldLimits& options_;
  Editor& editor_;
  analysis::Facts& facts_;
  const Author& author_;
  const ir::Graph& graph_;
  Pool pool_;
};

void lift_limits(Editor& editor, const Author& /*author*/) { editor.folding.is_lifted = true; }

RunPass configure_fold_constants(const Arguments& arguments) {
  // The flag folds nothing by itself: the target's rules may need to see a node first.
  if (arguments.flags()) return lift_limits;
  const bool folds_all = arguments.get<bool>("all");
  const auto& max_growth = arguments.get<option::Count>("max_growth");
  const auto& max_total_growth = arguments.get<option::Count>("max_total_growth");
  if (max_growth > kLargestGrowth)
    arguments.reject("max_growth", fmt::format("this may be at most {}, or 1 GiB", kLargestGrowth));
  const FoldLimits written{.lift_constants = arguments.get<bool>("lift_constants"),
                           .merge_initializers = arguments.get<bool>("merge_initializers"),
                           .inline_ifs = arguments.get<bool>("inline_ifs"),
                           .copy_weights = arguments.get<bool>("copy_weights")};
  return [=](Editor& editor, const Author& author) {
    FoldLimits options = written;
    set_default_growth(options, editor.model());
    if (max_growth) {
      options.max_growth = *max_growth;
      options.max_total_growth = kNoBudget;
    }
    if (max_total_growth) options.max_total_growth = *max_total_growth;
    if (folds_all || editor.folding.is_lifted) {
      options.max_growth = kLargestGrowth;
      options.max_total_growth = kNoBudget;
    }
    editor.folding.held_back_nodes = editor.folding.held_back_bytes = 0;
    // A runtime that needs constants folded needs them all, so a part would only cost bytes.
    std::uint64_t wanted = editor.folding.spent;
    editor.model().for_each_node(
        [&](const Node& node) { wanted += charge_for(node, editor.facts(), options); });
    if (wanted > options.max_total_growth) options.max_total_growth = 0;
    editor.walk_graphs(
        [&](const ir::Graph& graph) { Folder(options, editor, author, graph).run(); });
    keep_subgraphs_loadable(editor, author);
  };
}

}  // namespace

Pass fold_constants_pass() {
  return {
      .id = "fold-constants",
      .why = "Computes what does not depend on the inputs' values, and stores each constant once.",
      .options = {{.name = "max_growth",
                   .initial = option::Count(),
                   .help = "How many bytes one folded node may add to the model. By default 256 "
                           "KiB, or a 500th of the main graph's initializers if that is more.",
                   .schema = R"({"maximum": 1073741824})"},
                  {.name = "max_total_growth",
                   .initial = option::Count(),
                   .help = "How many bytes the folds that add more than 4 KiB each may add in a "
                           "whole run. By default 4 MiB, or a 20th of those initializers if that "
                           "is more; no limit if max_growth is given."},
                  {.name = "all",
                   .initial = false,
                   .help = "Fold constants however much the model grows, up to 1 GiB a node.",
                   .flag = "--fold-all",
                   .keyword = "fold_all"},
                  {.name = "copy_weights",
                   .initial = true,
                   .help = "A fold may grow the model by a weight that something else reads too."},
                  {.name = "lift_constants",
                   .initial = true,
                   .help = "Constant nodes become initializers."},
                  {.name = "merge_initializers",
                   .initial = true,
                   .help = "A graph's initializers with the same type, shape and bits become one."},
                  {.name = "inline_ifs",
                   .initial = true,
                   .help = "An If whose condition is known becomes its branch."}},
      .configure = configure_fold_constants,
      .order = kAmongStagesOrder - 1};
}

}  // namespace regraft::engine
