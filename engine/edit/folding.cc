// Folds whole computations on constants. A step may be far larger than the result, as when packed
// weights are widened, rearranged and packed again.

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/edit/edit.h"
#include "graph/ir/sort.h"
#include "graph/ops/op_info.h"

namespace regraft::engine {
namespace {

/// One step may add these bytes, and so many times those that its computation starts from. That is
/// enough to widen two bits to sixty-four.
constexpr std::uint64_t kSpareStepBytes = 256U << 20U, kStepBytesPerSourceByte = 32;

/// Nothing unless its type and shape tell.
std::optional<std::uint64_t> bytes_of(const analysis::Fact& fact) {
  const auto count = fact.element_count();
  if (!count || ir::info(fact.type.dtype).bits == 0) return std::nullopt;
  return ir::raw_size(fact.type.dtype, *count);
}

}  // namespace

/// The nodes between some values and the constants that those depend on.
class Edit::Computation {
 public:
  Computation(Edit& edit, std::span<const ir::Value* const> results)
      : edit_(edit), results_(results) {
    const auto producer = [&](const ir::Value& value) -> const ir::Node* {
      if (const ir::TensorRef source = edit.facts_.of(value).tensor()) {
        if (tensors_.emplace(&value, source).second) source_bytes_ += source->payload.size();
        return nullptr;
      }
      if (!value.producer && !variable_) variable_ = &value;
      return value.producer;
    };
    std::vector<const ir::Node*> last;
    for (const ir::Value* result : results) {
      if (const ir::Node* node = producer(*result)) last.push_back(node);
    }
    steps_ = ir::order_by_dependency(last, producer).nodes;
  }

  /// How many bytes the results take beyond the sources. Their sizes must be known.
  std::int64_t growth() const {
    std::uint64_t bytes = 0;
    for (const ir::Value* result : results_) bytes += *bytes_of(edit_.facts_.of(*result));
    return static_cast<std::int64_t>(bytes - source_bytes_);
  }

  /// Why there are no results; empty if there are.
  std::string run(CheckStep check_step) {
    if (variable_) return fmt::format("it depends on '{}', which is no constant", variable_->name);
    const ir::Node* beside = reader_of_largest_source();
    absl::flat_hash_map<const ir::Value*, std::size_t> readers;
    for (const ir::Value* result : results_) ++readers[result];
    for (const ir::Node* step : steps_) {
      for (const ir::Value* input : step->inputs) ++readers[input];
    }
    for (const ir::Node* step : steps_) {
      if (!evaluate(*step, check_step))
        return fmt::format("its {} cannot be evaluated, or is too large", step->op->full_name());
      for (const ir::Value* input : step->inputs) {
        if (--readers[input] == 0) tensors_.erase(input);
      }
    }
    for (const ir::Value* result : results_) {
      ir::TensorRef tensor = edit_.evaluator_.store(tensors_.at(result));
      constants_[result] = beside ? &edit_.add_folded(std::move(tensor), *beside)
                                  : &edit_.add_constant(std::move(tensor));
    }
    return {};
  }

  /// The constant that holds a result, or any other value itself.
  const ir::Value* folded(const ir::Value* value) const {
    const auto found = constants_.find(value);
    return found == constants_.end() ? value : found->second;
  }

 private:
  const ir::Node* reader_of_largest_source() const {
    const ir::Node* reader = nullptr;
    std::int64_t largest = 0;
    for (const ir::Node* step : steps_) {
      for (const ir::Value* input : step->inputs) {
        const auto source = tensors_.find(input);
        if (source == tensors_.end() || source->second->size() <= largest) continue;
        largest = source->second->size();
        reader = step;
      }
    }
    return reader;
  }

  /// The model keeps every draft, so the tensors are only lent to some for as long as this takes.
  bool evaluate(const ir::Node& step, CheckStep check_step) {
    if (!analysis::is_deterministic(step, edit_.facts_)) return false;
    std::vector<const ir::Value*> borrowers;
    const auto stand_ins = [&](const ir::Values& values) {
      ir::Values all;
      for (const ir::Value* value : values) {
        all.push_back(value ? borrowers.emplace_back(&edit_.model_.new_value()) : nullptr);
        if (value) edit_.facts_.assume(*all.back(), analysis::Fact::of(tensors_.at(value)));
      }
      return all;
    };
    std::vector<bool> outputs;
    for (const ir::Value* output : step.outputs) outputs.push_back(output != nullptr);
    const ir::Node& copy =
        edit_.add_node(*step.op, stand_ins(step.inputs), step.attributes, outputs);
    const auto tensors = edit_.evaluator_.evaluate_step(
        copy, edit_.facts_, kSpareStepBytes + (kStepBytesPerSourceByte * source_bytes_));
    if (tensors) {
      for (std::size_t i = 0; i < tensors->size(); ++i) {
        if (step.outputs[i]) tensors_[step.outputs[i]] = (*tensors)[i];
      }
      check_step(copy, stand_ins(step.outputs));
    }
    for (const ir::Value* borrower : borrowers) edit_.facts_.assume(*borrower, {});
    return tensors.has_value();
  }

  Edit& edit_;
  std::span<const ir::Value* const> results_;
  std::vector<const ir::Node*> steps_;
  const ir::Value* variable_ = nullptr;
  std::uint64_t source_bytes_ = 0;
  /// Of the sources, and of what has been computed and is still needed.
  absl::flat_hash_map<const ir::Value*, ir::TensorRef> tensors_;
  absl::flat_hash_map<const ir::Value*, const ir::Value*> constants_;
};

const ir::Value& Edit::fold_deeply(const ir::Value& value, CheckStep check_step) {
  if (facts_.of(value).constant) return value;
  const ir::Value* const result = &value;
  Computation computation(*this, {&result, 1});
  if (const std::string obstacle = computation.run(check_step); !obstacle.empty())
    throw Refusal("the argument of 'fold' cannot be folded: " + obstacle);
  return *computation.folded(result);
}

void Edit::fold_leftovers(std::uint64_t growth, std::span<const ir::Node* const> kept,
                          CheckStep check_step) {
  const auto draft_of = [](const ir::Value& value) {
    return value.graph ? nullptr : value.producer;
  };
  std::vector<const ir::Node*> drafts;
  for (const Replacement& each : changes_.replacements) {
    if (const ir::Node* draft = draft_of(*each.replacement)) drafts.push_back(draft);
  }
  drafts = ir::order_by_dependency(drafts, draft_of).nodes;

  // The last results are those that something reads which has to stay.
  absl::flat_hash_set<const ir::Value*> leftovers, taken;
  std::vector<const ir::Value*> results;
  const auto take = [&](const ir::Value* value) {
    if (leftovers.contains(value) && bytes_of(facts_.of(*value)) && taken.insert(value).second)
      results.push_back(value);
  };
  const auto is_fixed = [&](const ir::Value* input) {
    return !input || facts_.of(*input).constant || leftovers.contains(input);
  };
  for (const ir::Node* draft : drafts) {
    if (draft->is("Constant")) continue;
    if (std::ranges::all_of(draft->inputs, is_fixed) && std::ranges::count(kept, draft) == 0 &&
        analysis::is_deterministic(*draft, facts_) && !ops::has(*draft, ops::kQuantization)) {
      for (const ir::Value* output : draft->outputs) {
        if (output) leftovers.insert(output);
      }
    } else {
      std::ranges::for_each(draft->inputs, take);
    }
  }
  for (const Replacement& each : changes_.replacements) take(each.replacement);

  absl::flat_hash_map<const ir::Value*, std::int64_t> own_growth;
  for (const ir::Value* const& result : results)
    own_growth[result] = Computation(*this, {&result, 1}).growth();
  std::ranges::stable_sort(results, {}, [&](const ir::Value* each) { return own_growth.at(each); });
  while (!results.empty() && std::cmp_greater(Computation(*this, results).growth(), growth))
    results.pop_back();

  Computation computation(*this, results);
  if (!computation.run(check_step).empty()) return;
  for (const ir::Node* draft : drafts) {
    for (const ir::Value*& input : model_.edit(*draft).inputs) input = computation.folded(input);
  }
  for (Replacement& each : changes_.replacements)
    each.replacement = computation.folded(each.replacement);
}

}  // namespace regraft::engine
