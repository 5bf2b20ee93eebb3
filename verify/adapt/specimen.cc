#include "verify/adapt/specimen.h"

#include <algorithm>
#include <set>
#include <utility>

#include "graph/facts/determinism.h"
#include "graph/io/npy.h"
#include "graph/ir/copy.h"
#include "graph/ops/op_info.h"
#include "graph/support/dice.h"
#include "verify/models/reference.h"

namespace regraft::adapt {
namespace {

void list_nodes(const ir::Graph& graph, Nodes& nodes) {
  for (const ir::Node& node : graph) {
    ir::for_each_subgraph(node, [&](const ir::Graph& inner) { list_nodes(inner, nodes); });
    if (!node.is("Constant")) nodes.push_back(&node);
  }
}

/// Whether it is short enough to be a shape, and of integers or bools.
bool may_hold_sizes(const analysis::Fact& fact) {
  return !ir::is_float(fact.type.dtype) &&
         fact.element_count().value_or(INT64_MAX) <= analysis::kMostTrackedElements;
}

}  // namespace

std::vector<const ir::Value*> fed_inputs(const ir::Model& model) {
  std::vector<const ir::Value*> inputs;
  for (const auto& [input, declaration] : model.main_graph().inputs) {
    if (input->graph && !input->has_initializer()) inputs.push_back(input);
  }
  return inputs;
}

Specimen::Specimen(ir::Model model, Tensors feeds, verify::Context& context)
    : model_(std::move(model)),
      facts_(model_, analysis::Basis::Declarations),
      context_(context),
      places_(model_.node_ids()),
      is_carried_(model_.value_ids()),
      only_serves_(model_.node_ids()) {
  list_nodes(model_.main_graph(), nodes_);
  for (std::size_t place = 0; place < nodes_.size(); ++place) places_[nodes_[place]->id] = place;
  carry_sizes();
  carry_derived_dims();
  feed(std::move(feeds));
}

void Specimen::carry_sizes() {
  // What each value is computed from, at most.
  enum class Source : std::uint8_t { Constants, Shapes, Data };
  std::vector sources(model_.value_ids(), Source::Data);
  for (const ir::Node* node : nodes_) {
    Source source = node->inputs.empty() ? Source::Data : Source::Constants;
    ir::for_each_dependency(*node, [&](const ir::Value& value) {
      if (!facts_.of(value).constant) source = std::max(source, sources[value.id]);
    });
    if (ops::has(*node, ops::kReadsShape)) source = Source::Shapes;
    for (const ir::Value* output : node->outputs) {
      if (!output) continue;
      const analysis::Fact& fact = facts_.of(*output);
      sources[output->id] = source;
      is_carried_[output->id] =
          source == Source::Constants || (source == Source::Shapes && may_hold_sizes(fact)) ||
          (fact.type.kind != ir::Type::Kind::Unknown && !fits_a_file(*output));
    }
    only_serves_[node->id] =
        !node->is_unused() && std::ranges::all_of(node->outputs, [&](const ir::Value* output) {
          return !output || (is_carried(*output) && output->named_uses == 0);
        });
  }
}

void Specimen::carry_derived_dims() {
  constexpr int kMostSteps = 4;
  for (const ir::Value* input : fed_inputs(model_)) {
    for (const ir::Dim dim : facts_.of(*input).type.shape.value_or(ir::Shape()))
      input_dims_.insert(dim);
  }
  const auto is_derived = [&](ir::Dim dim) {
    return !dim.is_constant() && !input_dims_.contains(dim);
  };
  // From the nearest values that have no such dimension.
  std::vector<int> steps(model_.value_ids());
  for (const ir::Node* node : nodes_) {
    int most = 0;
    ir::for_each_dependency(
        *node, [&](const ir::Value& value) { most = std::max(most, steps[value.id]); });
    for (const ir::Value* output : node->outputs) {
      if (!output ||
          std::ranges::none_of(facts_.of(*output).type.shape.value_or(ir::Shape()), is_derived))
        continue;
      steps[output->id] = most + 1;
      if (most < kMostSteps && !node->has_subgraphs() && !node->is_opaque())
        is_carried_[output->id] = true;
    }
  }
}

bool Specimen::fits_a_file(const ir::Value& value) const {
  const ir::Type& type = facts_.of(value).type;
  return type.kind == ir::Type::Kind::Tensor && ir::npy_header({.dtype = type.dtype});
}

Nodes Specimen::with_carried(const Nodes& nodes) const {
  Nodes all = nodes;
  std::set<const ir::Node*> seen(nodes.begin(), nodes.end());
  for (std::size_t i = 0; i < all.size(); ++i) {
    ir::for_each_dependency(*all[i], [&](const ir::Value& value) {
      if (is_carried(value) && seen.insert(value.producer).second) all.push_back(value.producer);
    });
  }
  std::ranges::sort(all, {}, [&](const ir::Node* node) { return places_[node->id]; });
  return all;
}

void Specimen::stop_carrying_at(const Nodes& nodes) {
  for (const ir::Node* node : nodes) {
    for (const ir::Value* output : node->outputs) {
      if (output) is_carried_[output->id] = false;
    }
  }
}

void Specimen::feed(Tensors feeds) {
  contents_.clear();
  sizes_.clear();
  run_.reset();
  const std::vector<const ir::Value*> inputs = fed_inputs(model_);
  for (std::size_t i = 0; i < std::min(inputs.size(), feeds.size()); ++i) {
    const ir::Shape shape = facts_.of(*inputs[i]).type.shape.value_or(ir::Shape());
    for (std::size_t axis = 0; axis < std::min(shape.size(), feeds[i]->dims.size()); ++axis)
      sizes_.emplace(shape[axis], feeds[i]->dims[axis]);
    contents_[inputs[i]] = std::move(feeds[i]);
  }
}

analysis::Session::Feeds Specimen::named_feeds() {
  analysis::Session::Feeds feeds;
  for (const ir::Value* input : fed_inputs(model_)) {
    ir::TensorRef tensor = contents_of(*input);
    if (!tensor) {
      throw Error(model_.source, "a converter cannot be given input '" + input->name +
                                     "': its shape is not known, or no .npy file can hold it");
    }
    feeds.emplace_back(input->name, std::move(tensor));
  }
  return feeds;
}

void Specimen::fetch_inputs_of(const Nodes& nodes) {
  std::map<std::string, const ir::Value*> wanted;
  for (const ir::Node* node : with_carried(nodes)) {
    ir::for_each_dependency(*node, [&](const ir::Value& value) {
      if (value.producer && value.graph == &model_.main_graph() && !facts_.of(value).constant &&
          fits_a_file(value) && contents_.emplace(&value, nullptr).second)
        wanted.emplace(value.name, &value);
    });
  }
  if (wanted.empty()) return;

  ir::Model probe = ir::copy_of(model_);
  const ir::Graph& graph = probe.main_graph();
  probe.drop_inputs(*graph.results);
  for (const ir::Node& node : graph) {
    for (const ir::Value* output : node.outputs) {
      if (output && wanted.contains(output->name)) probe.add_input(*graph.results, output);
    }
  }
  probe.edit(graph).output_declarations.assign(graph.results->inputs.size(), "");
  const analysis::Session::Feeds feeds = named_feeds();
  try {
    const verify::Exported exported = context_.meanings().exported(probe, "the model");
    const Tensors results = context_.worker().load(exported.encoded())->run(feeds);
    for (std::size_t i = 0; i < results.size(); ++i)
      contents_[wanted.at(graph.results->inputs[i]->name)] = results[i];
  } catch (const analysis::RuntimeError&) {  // NOLINT(bugprone-empty-catch): they are made up.
  }
}

ir::TensorRef Specimen::contents_of(const ir::Value& value) {
  ir::TensorRef& tensor = contents_[&value];
  if (!tensor) tensor = value.initializer ? value.initializer : make_up(value);
  return tensor;
}

/// Positive floats, and 0 or 1, suit the most ops.
ir::TensorRef Specimen::make_up(const ir::Value& value) {
  constexpr std::int64_t kOpenSize = 2, kMostElements = 1 << 24;
  const analysis::Fact& fact = facts_.of(value);
  if (!fits_a_file(value) || !fact.type.shape) return nullptr;
  if (ir::TensorRef known = fact.tensor()) return known;
  std::vector<std::int64_t> dims;
  for (const ir::Dim dim : *fact.type.shape)
    dims.push_back(dim.is_constant() ? dim.value() : sizes_.emplace(dim, kOpenSize).first->second);
  const std::int64_t count = ir::element_count(dims).value_or(INT64_MAX);
  if (count > kMostElements) return nullptr;
  Dice dice(count);
  std::vector<ir::Number> numbers(count);
  for (ir::Number& number : numbers)
    number = ir::is_float(fact.type.dtype) ? ir::Number(dice.real(0.1, 1)) : dice.between(0, 1);
  return ir::make_tensor(fact.type.dtype, std::move(dims), numbers);
}

const verify::ExpectedRun& Specimen::run() {
  if (run_) return *run_;
  verify::ExpectedRun run{.feeds = named_feeds()};
  const auto is_opaque = [](const ir::Node* node) { return node->is_opaque(); };
  try {
    const verify::Exported exported = context_.meanings().exported(model_, "the model");
    run.outputs = context_.worker().load(exported.encoded())->run(run.feeds);
    is_invalid_ = false;
  } catch (const analysis::RuntimeError& error) {
    is_invalid_ = !verify::is_for_lack_of_kernel(error) && std::ranges::none_of(nodes_, is_opaque);
  } catch (const analysis::Aborted&) {
    is_invalid_ = true;
  }
  const auto is_random = [&](const ir::Node* node) {
    return !node->is_opaque() && !node->has_subgraphs() &&
           !analysis::is_deterministic(*node, facts_);
  };
  if (std::ranges::any_of(nodes_, is_random)) run.outputs.clear();
  return run_.emplace(std::move(run));
}

bool Specimen::is_invalid() {
  run();
  return is_invalid_;
}

}  // namespace regraft::adapt
