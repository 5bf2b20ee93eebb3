#include "verify/models/meanings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "engine/driver/functions.h"
#include "graph/io/encode.h"
#include "graph/ir/copy.h"
#include "verify/models/reference.h"

namespace regraft::verify {
namespace {

bool needs_meaning(const ir::Node& node) {
  return node.op->declared && node.op->declared->has_meaning && !node.op->function;
}

bool is_in_onnx_domain(const ir::Node& node) {
  return node.op->declared && node.op->domain.empty();
}

std::vector<const ir::Node*> nodes_where(bool (*holds)(const ir::Node&), const ir::Model& model) {
  std::vector<const ir::Node*> nodes;
  if (!model.declared_ops()) return nodes;
  model.for_each_node([&](const ir::Node& node) {
    if (holds(node)) nodes.push_back(&node);
  });
  return nodes;
}

}  // namespace

bool Meanings::lacks_kernel(const ir::Node& node, const analysis::Facts& facts) {
  std::vector<ir::DType> dtypes;
  for (const ir::Value* input : node.inputs) {
    const ir::DType dtype = input ? facts.of(*input).type.dtype : ir::DType::Unknown;
    dtypes.push_back(dtype == ir::DType::Unknown ? ir::DType::Float32 : dtype);
  }
  const auto [entry, is_new] = lacks_kernel_.try_emplace({node.op->full_name(), dtypes}, false);
  try {
    if (is_new) worker_.load({.bytes = ir::encode_single_node_model(node, dtypes)});
  } catch (const analysis::RuntimeError& error) {
    entry->second = is_for_lack_of_kernel(error);
  }
  return entry->second;
}

const Meanings::StandIn* Meanings::stand_in(const ir::Node& node, analysis::Facts& facts) try {
  if (!needs_meaning(node) || !lacks_kernel(node, facts)) return nullptr;
  ir::FunctionBody body = engine::meaning_as_function(node, facts);
  ops_.insert(node.op->full_name());
  const auto [entry, is_new] = by_body_.try_emplace(body.encoded(kDomain, node.op->type));
  if (is_new) {
    const std::string name = fmt::format("{}_{}", node.op->type, by_body_.size());
    entry->second = {name, body, std::make_shared<std::string>(body.encoded(kDomain, name))};
  }
  return &entry->second;
} catch (const engine::Refusal& refusal) {
  obstacles_.try_emplace(node.op->full_name(), refusal.what());
  return nullptr;
}

void Meanings::substitute(ir::Model& model) {
  const std::vector<const ir::Node*> nodes = nodes_where(needs_meaning, model);
  if (nodes.empty()) return;
  analysis::Facts facts(model);
  std::map<const StandIn*, const ir::Function*> functions;
  for (const ir::Node* node : nodes) {
    const StandIn* found = stand_in(*node, facts);
    if (!found) continue;
    const ir::Function*& function = functions[found];
    if (!function) function = &ir::add_function(model, kDomain, found->name, found->body);
    ir::redirect(model, *node, *function);
    model.edit(*node).attributes.clear();
  }
}

std::optional<ir::Model> Meanings::substituted(const ir::Model& model) {
  if (nodes_where(needs_meaning, model).empty()) return std::nullopt;
  ir::Model copy = ir::copy_of(model);
  substitute(copy);
  return copy;
}

Exported Meanings::exported(const ir::Model& model, std::string name, Form form) {
  const std::optional<ir::Model> copy = substituted(model);
  return {copy ? *copy : model, std::move(name), copy && form == Form::Read ? Form::Any : form};
}

analysis::EncodedModel Meanings::encoded(const ir::Model& model, std::string name) {
  const std::optional<ir::Model> copy = substituted(model);
  return {.bytes = ir::encode_model(copy ? *copy : model), .name = std::move(name)};
}

std::string Meanings::check(const ir::Model& model, const analysis::EncodedModel& runnable) {
  if (nodes_where(is_in_onnx_domain, model).empty()) return worker_.check(runnable);
  // The checker takes an op that it does not know only in another domain.
  ir::Model copy = ir::copy_of(model);
  substitute(copy);
  for (const ir::Node* node : nodes_where(is_in_onnx_domain, copy)) {
    copy.add_import(nullptr, kDomain, 1);
    copy.add_import(node->graph->function, kDomain, 1);
    copy.edit(*node).op = &copy.intern_op(kDomain, node->op->type, "", 1);
  }
  return worker_.check(Exported(copy, runnable.name).encoded());
}

std::vector<std::string> Meanings::obstacles() const {
  std::vector<std::string> sentences;
  for (const auto& [op, reason] : obstacles_)
    sentences.push_back(fmt::format("the meaning of {} cannot be run: {}", op, reason));
  return sentences;
}

std::vector<std::string> Meanings::notes() const {
  std::vector<std::string> notes = obstacles();
  if (!ops_.empty()) {
    notes.push_back(
        fmt::format("the declared meaning is run, and no kernel, for {}", fmt::join(ops_, ", ")));
  }
  return notes;
}

}  // namespace regraft::verify
