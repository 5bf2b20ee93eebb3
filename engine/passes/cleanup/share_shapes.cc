// Exporters work a size out again wherever they need it, from whichever tensor is at hand. This
// finds the computations whose results are provably equal, however they are written, keeps the
// first of each, and reads sizes off the earliest tensor that has them.

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "engine/edit/size_builder.h"
#include "engine/passes/pass.h"

namespace regraft::engine {
namespace {

using ir::Dim;
using ir::Node;
using ir::Value;

/// What has been seen so far in one graph. A subgraph also sees what lies before it in the outer
/// ones.
class Sharer {
 public:
  Sharer(Editor& editor, const Author& author, const Sharer* outer)
      : editor_(editor), facts_(editor.facts()), author_(author), outer_(outer) {}

  void run(const ir::Graph& graph) {
    for (const ir::Declaration& input : graph.inputs) note_sizes_of(*input.value);
    editor_.walk(graph, [&](const Node& node) {
      ir::for_each_subgraph(
          node, [&](const ir::Graph& inner) { Sharer(editor_, author_, this).run(inner); });
      if (node.graph && !node.is_unused() && !node.is_opaque() && node.outputs.size() == 1 &&
          node.outputs[0])
        share(node);
      for (const Value* output : node.outputs) {
        if (output && output->graph) note_sizes_of(*output);
      }
    });
  }

 private:
  using Key = std::tuple<ir::DType, ir::Shape, std::vector<Dim>>;

  template <typename Map>
  const Value* find(Map Sharer::* map, const typename Map::key_type& key) const {
    if (const Value* outside = outer_ ? outer_->find(map, key) : nullptr) return outside;
    const auto found = (this->*map).find(key);
    return found != (this->*map).end() && found->second->graph ? found->second : nullptr;
  }

  void note_sizes_of(const Value& value) {
    const std::optional<ir::Shape>& shape = facts_.of(value).type.shape;
    if (!value.graph || !shape || std::ranges::none_of(*shape, &Dim::is_symbol)) return;
    if (!find(&Sharer::by_shape_, *shape)) by_shape_[*shape] = &value;
    for (const Dim dim : *shape) {
      if (dim.is_symbol() && !find(&Sharer::by_size_, dim)) by_size_[dim] = &value;
    }
  }

  void share(const Node& node) {
    const Value& result = *node.outputs[0];
    const analysis::Fact fact = facts_.of(result);
    if (!fact.contents || fact.integers() || std::ranges::count(*fact.contents, Dim()) > 0) return;
    if (node.is("Identity") && result.named_uses > 0) return;

    const Key key{fact.type.dtype, *fact.type.shape, *fact.contents};
    if (const Value* twin = find(&Sharer::by_contents_, key)) {
      editor_.apply(author_, node, [&](Edit& edit) { edit.replace(result, *twin); });
      return;
    }
    const Value* kept = &result;
    if (const Value* source = earlier_source(node, *fact.contents); source && fact.rank() <= 1) {
      const EditResult rebuilt = editor_.apply(author_, node, [&](Edit& edit) {
        kept = &compute_sizes(*fact.contents, /*is_vector=*/fact.rank() == 1, fact.type.dtype,
                              {&source, 1}, edit);
        edit.replace(result, *kept);
      });
      if (!rebuilt) kept = &result;
    }
    by_contents_[key] = kept;
  }

  /// If the node reads one size or a whole shape off a tensor, an earlier tensor that has it too.
  const Value* earlier_source(const Node& node, const std::vector<Dim>& sizes) const {
    const bool picks = (node.is("Gather") || node.is("Slice")) && node.input(0);
    const Node* shape = picks ? node.input(0)->producer : &node;
    if (!shape || !shape->is("Shape")) return nullptr;
    const Value* source = sizes.size() == 1
                              ? find(&Sharer::by_size_, sizes[0])
                              : find(&Sharer::by_shape_, ir::Shape(sizes.begin(), sizes.end()));
    const bool reads_an_input = shape->input(0) && shape->input(0)->is_input;
    return reads_an_input || source == shape->input(0) ? nullptr : source;
  }

  Editor& editor_;
  analysis::Facts& facts_;
  const Author& author_;
  const Sharer* outer_;
  absl::flat_hash_map<Key, const Value*> by_contents_;
  absl::flat_hash_map<Dim, const Value*> by_size_;
  absl::flat_hash_map<ir::Shape, const Value*> by_shape_;
};

void share_shapes(Editor& editor, const Author& author) {
  for (const ir::Graph* root : editor.model().root_graphs())
    Sharer(editor, author, nullptr).run(*root);
}

}  // namespace

Pass share_shapes_pass() {
  return {
      .id = "share-shapes",
      .why = "Computes each symbolic size and shape once, from the earliest tensor that has it.",
      .configure = without_options<share_shapes>};
}

}  // namespace regraft::engine
