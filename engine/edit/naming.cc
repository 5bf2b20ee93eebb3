#include "engine/edit/naming.h"

#include <fmt/format.h>

#include "graph/io/encode.h"

namespace regraft::engine {

Namer::Namer(ir::Model& model, const ir::Value* origin) : model_(model) {
  if (!origin) return;
  // Firing after firing would otherwise make ever longer names.
  constexpr std::size_t kLongestStem = 200;
  const ir::Node* producer = origin->producer;
  const std::string& name = producer && !producer->name.empty() ? producer->name : origin->name;
  if (name.size() <= kLongestStem) stem_ = name + "_";
}

void Namer::succeed(const ir::Node& old, const ir::Node& heir) {
  if (old.graph || !heir.name.empty() || !succeeded_.insert(&old).second) return;
  if (heir.kept.empty()) model_.edit(heir).kept = ir::node_doc_string(old);
  if (model_.node_names.is_unique(old.name)) model_.edit(heir).name = old.name;
}

void Namer::name_copy(const ir::Node& original, const ir::Node& copy) {
  succeed(original, copy);
  const std::string prefix = original.graph ? stem_ : "";
  if (copy.name.empty() && !original.name.empty())
    model_.edit(copy).name = model_.node_names.fresh(prefix + original.name);
  for (std::size_t i = 0; i < copy.outputs.size(); ++i) {
    const ir::Value* output = copy.outputs[i];
    if (!output || !output->name.empty()) continue;
    const std::string& name = original.outputs[i]->name;
    const bool is_free = !original.graph && model_.value_names.is_unique(name) &&
                         given_away_.insert(original.outputs[i]).second;
    model_.set_name(*output, is_free ? name : model_.value_names.fresh(prefix + name),
                    *output->graph);
  }
}

void Namer::name(const ir::Node& node) {
  if (node.name.empty()) model_.edit(node).name = model_.node_names.fresh(stem_ + node.op->type);
  for (const ir::Value* output : node.outputs) {
    if (output) name(*output, node.op->type + "_output");
  }
}

void Namer::name(const ir::Value& value, std::string_view suffix) {
  if (!value.name.empty()) return;
  model_.set_name(value, model_.value_names.fresh(fmt::format("{}{}", stem_, suffix)),
                  *value.graph);
}

}  // namespace regraft::engine
