#include "verify/inputs/hints.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "graph/ir/interface.h"
#include "graph/ops/op_info.h"
#include "verify/inputs/roles.h"

namespace regraft::verify {
namespace {

bool could_be_size(double number) {
  constexpr double kLargestSize = 65'536;
  return number >= 0 && number <= kLargestSize && number == std::trunc(number);
}

class HintFinder {
 public:
  HintFinder(const ir::Model& model, const analysis::Facts& facts) : facts_(facts) {
    model.for_each_node([&](const ir::Node& node) {
      if (node.op->function) calls_.emplace(node.op->function->body, &node);
    });
    model.for_each_node([&](const ir::Node& node) {
      note_sizes(node);
      if (node.is("Add")) note_tables(node);
      if (node.is("If") && node.input(0)) note_condition(*node.input(0));
    });
  }

  Hints hints;

 private:
  void note_sizes(const ir::Node& node) {
    const auto is_size = [&](const ir::Value* value) { return from_sizes_.contains(value); };
    const auto is_data = [&](const ir::Value* value) {
      return value && !is_size(value) && !facts_.of(*value).tensor();
    };
    if (!ops::has(node, ops::kReadsShape) &&
        (std::ranges::none_of(node.inputs, is_size) || std::ranges::any_of(node.inputs, is_data)))
      return;
    from_sizes_.insert(node.outputs.begin(), node.outputs.end());
    from_sizes_.erase(nullptr);
    if (ops::is_broadcasting(node)) {
      for (const ir::Value* input : node.inputs) {
        const std::optional<double> number = input ? scalar_of(*input, facts_) : std::nullopt;
        if (!(number > 2) || !could_be_size(*number)) continue;
        hints.sizes.insert(std::lround(*number));
        if (node.is("Div") && ir::is_float(facts_.of(*input).type.dtype))
          hints.divisors.insert(std::lround(*number));
      }
    } else if (node.is("Gather") || node.is("Slice")) {
      add_lengths(node.input(0), hints.sizes);
    }
  }

  void note_tables(const ir::Node& add) {
    for (const ir::Value* input : add.inputs) add_lengths(input, hints.table_lengths);
  }

  /// Of a constant, the first size that is not 1.
  void add_lengths(const ir::Value* table, std::set<std::int64_t>& lengths) const {
    const ir::TensorRef constant = table ? facts_.of(*table).constant : nullptr;
    if (!constant || constant->dims.size() < 2) return;
    const auto length = std::ranges::find_if(constant->dims, [](auto size) { return size > 1; });
    if (length != constant->dims.end()) lengths.insert(*length);
  }

  /// Walks back from the condition, the nearest nodes first.
  void note_condition(const ir::Value& condition) {
    constexpr std::size_t kMostValues = 64;
    std::deque<const ir::Value*> open{&condition};
    absl::flat_hash_set<const ir::Value*> seen;
    std::set<double> numbers;
    std::vector<std::string> inputs;
    bool reads_size = false;
    for (; !open.empty() && seen.size() < kMostValues; open.pop_front()) {
      const ir::Value* value = open.front();
      if (!value || !seen.insert(value).second || facts_.of(*value).tensor()) continue;
      if (analysis::is_model_input(*value)) inputs.push_back(value->name);
      if (value->is_input) add_arguments(*value, open);
      const ir::Node* node = value->producer;
      if (!node || ops::has(*node, ops::kProduct)) continue;
      if (ops::has(*node, ops::kReadsShape)) {
        reads_size = true;
        continue;
      }
      for (const ir::Value* input : node->inputs) {
        open.push_back(input);
        const std::optional<double> number = input ? scalar_of(*input, facts_) : std::nullopt;
        if (number && std::isfinite(*number) && ops::is_broadcasting(*node))
          numbers.insert(*number);
      }
    }
    for (const std::string& name : inputs) hints.modes[name].insert(numbers.begin(), numbers.end());
    if (reads_size) add_branch_sizes(numbers);
  }

  void add_arguments(const ir::Value& parameter, std::deque<const ir::Value*>& open) const {
    const std::vector<ir::Declaration>& all = parameter.graph->inputs;
    const auto place = std::ranges::find(all, &parameter, &ir::Declaration::value) - all.begin();
    for (auto [call, end] = calls_.equal_range(parameter.graph); call != end; ++call)
      open.push_back(call->second->input(place));
  }

  /// A size may be divided by one number, and then compared with another.
  void add_branch_sizes(const std::set<double>& numbers) {
    for (const double a : numbers) {
      if (could_be_size(std::floor(a))) hints.branch_sizes.insert(std::lround(std::floor(a)));
      for (const double b : numbers) {
        if (a > 1 && b > a && could_be_size(a * (b + 1)))
          hints.branch_sizes.insert({std::lround(a * b), std::lround(a * (b + 1))});
      }
    }
  }

  const analysis::Facts& facts_;
  absl::flat_hash_set<const ir::Value*> from_sizes_;
  std::multimap<const ir::Graph*, const ir::Node*> calls_;  ///< By the function's body.
};

}  // namespace

Hints hints_of(const ir::Model& model, const analysis::Facts& facts) {
  return HintFinder(model, facts).hints;
}

}  // namespace regraft::verify
