#include "verify/rules/fuzz/fuzz.h"

#include <algorithm>

#include "verify/rules/examples.h"
#include "verify/rules/fuzz/instantiate.h"
#include "verify/rules/fuzz/mutate.h"
#include "verify/rules/shrink.h"

namespace regraft::verify {
namespace {

using Kind = Finding::Kind;

std::vector<Sketch> sketch_examples(const engine::Rule& rule) {
  std::vector<Sketch> sketches;
  for (const engine::Example& example : rule.examples) {
    const std::optional<ir::Model> model = try_parse(rule, example);
    if (!model) continue;
    std::vector<const ir::Node*> nodes;
    for (const ir::Node& node : model->main_graph()) nodes.push_back(&node);
    std::vector<std::string> outputs;
    for (const ir::Value* output : model->main_graph().results->inputs)
      outputs.push_back(output->name);
    analysis::Facts facts(*model, analysis::Basis::Declarations);
    if (auto sketch = Sketch::cut_out(nodes, std::move(outputs), *model, facts))
      sketches.push_back(std::move(*sketch));
  }
  return sketches;
}

std::optional<Sketch> make_up(const engine::Rule& rule, const std::vector<Sketch>& known,
                              Dice& dice) {
  const bool is_new = known.empty() || dice.chance(0.35);
  std::optional<Sketch> sketch = is_new ? instantiate(rule, dice) : dice.pick(known);
  for (int changes = is_new ? dice.pick({0, 0, 1}) : dice.pick({1, 1, 2, 3}); sketch && changes > 0;
       --changes)
    mutate(*sketch, rule.opsets, dice);
  return sketch;
}

}  // namespace

RuleTest::Fuzzing fuzz(const RuleRef& rule, std::size_t count, std::uint64_t seed,
                       const WorkerRef& worker) {
  constexpr std::size_t kAttemptsPerGraph = 6, kBatch = 50;
  Dice dice(seed);
  const Referee referee(rule, worker);
  const std::vector<Sketch> examples = sketch_examples(*rule);
  std::vector<Sketch> fired;
  RuleTest::Fuzzing result;
  for (std::size_t attempts = 0; result.tried < count && attempts / kAttemptsPerGraph < count;) {
    std::vector<Sketch> batch;
    for (std::size_t i = std::min(kBatch, count - result.tried); i > 0; --i, ++attempts) {
      if (auto sketch = make_up(*rule, dice.chance(0.5) ? examples : fired, dice))
        batch.push_back(std::move(*sketch));
    }
    for (const Sketch& sketch : batch) {
      const auto [kind, reason] = referee.judge(sketch);
      result.tried += kind == Kind::Void ? 0 : 1;
      result.fired += kind == Kind::Right || kind == Kind::Wrong ? 1 : 0;
      if (kind == Kind::Unchecked && result.unchecked++ == 0) result.why_unchecked = reason;
      if (kind == Kind::Right) fired.push_back(sketch);
      if (kind != Kind::Wrong) continue;
      const Counterexample small = shrink({sketch, reason}, referee);
      result.counterexample = {.reason = small.reason, .graph = small.sketch.text()};
      return result;
    }
  }
  return result;
}

}  // namespace regraft::verify
