#include "verify/rules/fuzz/fuzz.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "verify/rules/examples.h"
#include "verify/rules/fuzz/instantiate.h"
#include "verify/rules/fuzz/mutate.h"
#include "verify/rules/shrink.h"

namespace regraft::verify {
namespace {

std::optional<Sketch> sketch_of(const engine::Rule& rule, const engine::Example& example) {
  const std::optional<ir::Model> model = try_parse(rule, example);
  if (!model) return std::nullopt;
  std::vector<const ir::Node*> nodes;
  for (const ir::Node& node : model->main_graph()) nodes.push_back(&node);
  std::vector<std::string> outputs;
  for (const ir::Value* output : model->main_graph().results->inputs)
    outputs.push_back(output->name);
  analysis::Facts facts(*model, analysis::Basis::Declarations);
  return Sketch::cut_out(nodes, std::move(outputs), *model, facts);
}

/// `max_size: 4`
std::string describe_settings(const matcher::Settings& settings) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : settings)
    entries.push_back(fmt::format("{}: {}", name, to_string(value, analysis::Dims())));
  return fmt::to_string(fmt::join(entries, ", "));
}

class Fuzzer {
 public:
  Fuzzer(const RuleRef& rule, std::uint64_t seed, const WorkerRef& worker, UserRuntime* runtime)
      : dice_(seed) {
    referees_.try_emplace("", rule, worker, runtime);
    for (const engine::Example& example : rule->examples) {
      std::string settings = describe_settings(example.settings);
      referees_.try_emplace(settings, std::make_shared<engine::Rule>(rule->under(example)), worker,
                            runtime);
      std::optional<Sketch> sketch = sketch_of(*rule, example);
      if (auto inferred = sketch ? infer(*sketch) : std::nullopt)
        examples_.push_back({std::move(*sketch), std::move(*inferred), std::move(settings)});
    }
  }

  RuleTest::Fuzzing run(std::size_t count) && {
    for (const Case& example : examples_) {
      if (result_.tried < count && !result_.counterexample)
        result_.tried += judge(example) == Finding::Kind::Void ? 0 : 1;
    }
    for (std::size_t turns = 0;
         result_.tried < count && turns / 2 < count && !result_.counterexample; ++turns)
      result_.tried += take_turn() ? 1 : 0;
    return std::move(result_);
  }

 private:
  struct Case {
    Sketch sketch;
    Inferred inferred;
    std::string settings;
  };

  /// Makes graphs until the rule fires on one, and says whether any was valid. One kind of change
  /// gets several attempts, or those that seldom leave a graph valid would never be seen.
  bool take_turn() {
    constexpr int kAttempts = 12, kAttemptsOfAKind = 4;
    bool was_valid = false;
    Mutation mutation = nullptr;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      if (attempt % kAttemptsOfAKind == 0) mutation = dice_.chance(0.2) ? nullptr : any_mutation();
      std::optional<Case> candidate = make_case(mutation);
      const Finding::Kind kind = candidate ? judge(*candidate) : Finding::Kind::Void;
      if (kind != Finding::Kind::Void && kind != Finding::Kind::Idle) return true;
      was_valid = was_valid || kind == Finding::Kind::Idle;
    }
    return was_valid;
  }

  Mutation any_mutation() {
    const std::span<const Mutation> family =
        dice_.pick({shape_mutations(), value_mutations(), node_mutations()});
    return dice_.pick(family);
  }

  const std::string& any_settings() {
    return std::next(referees_.begin(), dice_.between(0, std::ssize(referees_) - 1))->first;
  }

  std::optional<Case> from_pattern() {
    const std::string& settings = any_settings();
    std::optional<Sketch> sketch = instantiate(referees_.at(settings).rule(), dice_);
    std::optional<Inferred> inferred = sketch ? infer(*sketch) : std::nullopt;
    if (!inferred) return std::nullopt;
    return Case{std::move(*sketch), std::move(*inferred), settings};
  }

  std::optional<Case> any_parent() {
    const double roll = dice_.real(0, 1);
    if (roll < 0.3 && !examples_.empty()) return dice_.pick(examples_);
    if (fired_.empty() || roll > 0.92) return from_pattern();
    // The smaller of two, so that large graphs stay rare.
    const Case& first = dice_.pick(fired_);
    const Case& second = dice_.pick(fired_);
    constexpr double kSmall = 1000;
    return first.inferred.size <= std::max(second.inferred.size, kSmall) ? first : second;
  }

  /// Without a mutation, a graph from the pattern as it comes.
  std::optional<Case> make_case(Mutation mutation) {
    std::optional<Case> made = mutation ? any_parent() : from_pattern();
    if (!made || !mutation) return made;
    if (dice_.chance(0.15)) made->settings = any_settings();
    if (dice_.chance(0.3) && !change(*made, any_mutation())) return std::nullopt;
    if (!change(*made, mutation)) return std::nullopt;
    if (dice_.chance(0.15) &&
        !change(*made, [](const Subject& s) { refit_inputs(s, s.any_node()); }))
      return std::nullopt;
    constexpr int kRepairs = 3;
    for (int i = 0; i < kRepairs && made->inferred.invalid_node; ++i) {
      const auto repair = [](const Subject& s) {
        Sketch::Node& node = s.sketch.nodes[*s.inferred.invalid_node];
        s.dice.chance(0.4) ? refit_inputs(s, node) : redraw_operand(s, node);
      };
      if (!change(*made, repair)) return std::nullopt;
    }
    if (made->inferred.invalid_node) return std::nullopt;
    return made;
  }

  /// False if nothing more can be made of it.
  bool change(Case& made, Mutation mutation) {
    if (made.sketch.inputs.empty() || made.sketch.nodes.empty() || made.inferred.tensors.empty())
      return false;
    const Referee& referee = referees_.at(made.settings);
    mutation({made.sketch, made.inferred, referee.mentions(), referee.rule().opsets, largest_size(),
              dice_});
    made.sketch.prune();
    std::optional<Inferred> inferred = infer(made.sketch);
    if (!inferred || inferred->size > largest_size()) return false;
    made.inferred = std::move(*inferred);
    return true;
  }

  /// Graphs are only as large as the rule needs them to be.
  double largest_size() const {
    constexpr double kUsual = 150'000, kLargest = 5e6;
    return std::clamp(4 * smallest_fired_.value_or(kLargest), kUsual, kLargest);
  }

  /// `Void` for a graph that was judged before.
  Finding::Kind judge(const Case& made) {
    using enum Finding::Kind;
    if (!seen_.insert(std::hash<std::string>()(made.settings + made.sketch.encoded())).second)
      return Void;
    const Referee& referee = referees_.at(made.settings);
    // The first graphs get the most kinds of values.
    constexpr std::size_t kThorough = 8;
    const std::uint64_t seed = result_.fired < kThorough ? 0 : dice_.between(1, INT32_MAX);
    auto [kind, reason] = referee.judge(made.sketch, seed);
    result_.fired += kind == Right || kind == Wrong ? 1 : 0;
    if (kind == Unchecked && result_.unchecked++ == 0) result_.why_unchecked = reason;
    if (kind == Right) keep(made);
    if (kind != Wrong) return kind;
    const Counterexample small = shrink({made.sketch, std::move(reason), seed}, referee);
    result_.counterexample = {
        .reason = made.settings.empty()
                      ? small.reason
                      : fmt::format("with 'set: {{{}}}', {}", made.settings, small.reason),
        .graph = small.sketch.text()};
    return kind;
  }

  /// As a parent of later graphs. An empty tensor shows little, and its offspring are empty too.
  void keep(const Case& made) {
    const auto is_empty = [](const Sketch::Input& input) {
      return !input.constant && ir::element_count(input.dims()) == 0;
    };
    if (std::ranges::any_of(made.sketch.inputs, is_empty)) return;
    fired_.push_back(made);
    smallest_fired_ = std::min(smallest_fired_.value_or(made.inferred.size), made.inferred.size);
  }

  Dice dice_;
  std::map<std::string, Referee> referees_;  ///< By the parameters that are set.
  std::vector<Case> examples_, fired_;
  std::optional<double> smallest_fired_;
  std::unordered_set<std::size_t> seen_;
  RuleTest::Fuzzing result_;
};

}  // namespace

RuleTest::Fuzzing fuzz(const RuleRef& rule, std::size_t count, std::uint64_t seed,
                       const WorkerRef& worker, UserRuntime* runtime) {
  return Fuzzer(rule, seed, worker, runtime).run(count);
}

}  // namespace regraft::verify
