#include "verify/models/noise.h"

#include <algorithm>
#include <utility>

#include "graph/ops/op_info.h"

namespace regraft::verify {
namespace {

std::vector<const ir::Node*> random_nodes(const ir::Model& model) {
  std::vector<const ir::Node*> nodes;
  model.for_each_node([&](const ir::Node& node) {
    if (may_be_random(node) && node.output(0) && !node.is_unused()) nodes.push_back(&node);
  });
  return nodes;
}

/// The runtime's generators go on from one run to the next, so each run gets new ones.
class RestartedSession final : public analysis::Session {
 public:
  RestartedSession(analysis::Runner& runner, const ir::Model& model, const std::string& name)
      : runner_(runner), exported_(model, name), unused_(runner.load(exported_.encoded())) {}

  std::vector<analysis::RuntimeValue> run_values(const Inputs& inputs) override {
    const auto session = unused_ ? std::move(unused_) : runner_.load(exported_.encoded());
    return session->run_values(inputs);
  }

 private:
  analysis::Runner& runner_;
  Exported exported_;
  std::unique_ptr<Session> unused_;
};

}  // namespace

bool may_be_random(const ir::Node& node) {
  const ops::Traits traits = ops::info_of(*node.op).traits;
  if (!traits.has_any(ops::kRandomInTraining)) return traits.has_any(ops::kRandom);
  const auto place = node.op->schema->input_named("training_mode");
  const ir::Value* training = place ? node.input(*place) : nullptr;
  const ir::TensorRef known = training ? training->initializer : nullptr;
  return training && (!known || known->size() != 1 || ir::to_double(ir::Elements(*known)[0]) != 0);
}

std::vector<ir::Attribute> with_seed(const ir::Node& node, std::size_t seed) {
  std::vector<ir::Attribute> attributes = node.attributes;
  const auto declared = node.op->schema->attribute("seed");
  if (!declared || node.attribute("seed")) return attributes;
  // The runtime's generator starts alike for seeds that are small and near each other.
  const auto spread = static_cast<std::int64_t>((seed + 1) * 2'654'435'761U % 16'777'213);
  attributes.push_back(
      declared->type == ir::AttributeType::Int
          ? ir::integer_attribute("seed", spread)
          : ir::make_attribute<float>("seed", declared->type, {static_cast<float>(spread)}));
  return attributes;
}

Noise::Noise(const ir::Model& original) {
  for (const ir::Node* node : random_nodes(original))
    nodes_.push_back(
        {node->name, node->output(0)->name, node->graph->function ? node->op->type : ""});
}

void Noise::seed(ir::Model& model) const {
  std::vector<const ir::Node*> open = random_nodes(model);
  std::vector<bool> is_taken(nodes_.size());
  const auto pair_off = [&](auto correspond) {
    std::erase_if(open, [&](const ir::Node* node) {
      for (std::size_t i = 0; i < nodes_.size(); ++i) {
        if (is_taken[i] || !correspond(nodes_[i], *node)) continue;
        is_taken[i] = nodes_[i].op_in_function.empty();
        model.edit(*node).attributes = with_seed(*node, i);
        return true;
      }
      return false;
    });
  };
  pair_off([](const Names& old, const ir::Node& node) {
    return !old.node.empty() && old.node == node.name;
  });
  pair_off(
      [](const Names& old, const ir::Node& node) { return old.output == node.output(0)->name; });
  pair_off(
      [](const Names& old, const ir::Node& node) { return old.op_in_function == node.op->type; });
  pair_off([](const Names& /*old*/, const ir::Node& /*node*/) { return true; });
  for (std::size_t seed = nodes_.size(); const ir::Node* node : open)
    model.edit(*node).attributes = with_seed(*node, seed++);
}

std::unique_ptr<analysis::Session> Noise::load(analysis::Runner& runner, const ir::Model& model,
                                               const Exported& exported) const {
  std::unique_ptr<analysis::Session> session = runner.load(exported.encoded());
  if (random_nodes(model).empty()) return session;
  session.reset();
  ir::Model seeded = exported.read();
  seed(seeded);
  return std::make_unique<RestartedSession>(runner, seeded, exported.encoded().name);
}

}  // namespace regraft::verify
