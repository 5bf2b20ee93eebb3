// Computes in int32 what the model computes in int64, where the op takes both and every value fits.
//
// Each firing narrows one node, and casts its results back for their readers. A reader that is
// narrowed in its turn reads past that Cast, which goes with the last.

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/edit/node_emitter.h"
#include "engine/passes/pass.h"
#include "engine/passes/surgery.h"
#include "graph/facts/integer_bounds.h"
#include "graph/ops/bounding.h"

namespace regraft::engine {
namespace narrowing {
namespace {

using ir::DType;
using ir::Node;
using ir::Value;

/// A node, and those of its inputs that are to be int32.
using Step = std::pair<const Node*, std::vector<std::size_t>>;

class Planner {
 public:
  explicit Planner(analysis::Facts& facts) : facts_(facts), bounds_(facts) {}

  /// To be called for each node, in order.
  std::vector<std::size_t> narrow_inputs(const Node& node) {
    for (const Value* output : node.outputs) {
      if (output) bounds_.of(*output);
    }
    std::vector<std::size_t> narrow;
    if (node.is_opaque() || node.is_unused() || !facts_.contradiction(node).empty() ||
        computes_sizes(node)) {
      return narrow;
    }
    absl::flat_hash_map<std::string_view, bool> by_variable;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!node.inputs[i] || facts_.of(*node.inputs[i]).type.dtype != DType::Int64) continue;
      const auto [entry, is_new] = by_variable.try_emplace(node.op->schema->input(i).type_variable);
      if (is_new)
        entry->second = takes_int32(node, i) && all_fit(node, entry->first) && !may_trap(node);
      if (entry->second) narrow.push_back(i);
    }
    return narrow;
  }

 private:
  /// Sizes come from a Shape and go to a Reshape, which have only int64.
  bool computes_sizes(const Node& node) const {
    if (!node.output(0)) return false;
    const auto& contents = facts_.of(*node.output(0)).contents;
    return contents && std::ranges::any_of(*contents, &ir::Dim::is_symbol);
  }

  /// Of other ops, it is not known what they compute on the way to their results.
  static bool takes_int32(const Node& node, std::size_t input) {
    const bool is_known = ops::has(node, ops::kBroadcasting | ops::kMovesElements) ||
                          ops::has_role(node, input, ops::kIndices) || ops::info_of(node).bounds;
    return is_known && !ops::has(node, ops::kCast | ops::kLacksInt32) &&
           std::ranges::count(node.op->schema->input_dtypes(input), DType::Int32) > 0;
  }

  /// Of the inputs and outputs that have this type variable.
  bool all_fit(const Node& node, std::string_view variable) {
    const ir::Schema& schema = *node.op->schema;
    const auto fits = [&](const Value* value) {
      return !value || ops::kFitsInt32.contains(bounds_.of(*value));
    };
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (schema.input(i).type_variable == variable && !fits(node.inputs[i]) &&
          !indexes_short_axis(node, i)) {
        return false;
      }
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (schema.output(i).type_variable == variable && !fits(node.outputs[i])) return false;
    }
    return true;
  }

  /// The lowest int32 over -1 does not fit, even where only the remainder is wanted.
  bool may_trap(const Node& node) {
    return ops::has(node, ops::kDivides) &&
           bounds_.of(*node.inputs[0]).low <= ops::kFitsInt32.low &&
           bounds_.of(*node.inputs[1]).contains({-1, -1});
  }

  /// Then an index that does not fit is an error in the original.
  bool indexes_short_axis(const Node& node, std::size_t input) {
    if (!ops::has_role(node, input, ops::kIndices)) return false;
    const auto& shape = facts_.of(*node.inputs[ops::operand_at(node, input)->table]).type.shape;
    const auto axis = ops::normalize_axis(node.integer("axis", 0), shape ? shape->size() : 0);
    return axis && ops::kFitsInt32.contains(facts_.dims().bounds((*shape)[*axis]));
  }

  analysis::Facts& facts_;
  analysis::IntegerBounds bounds_;
};

class Narrower {
 public:
  Narrower(Editor& editor, const Author& author)
      : editor_(editor), facts_(editor.facts()), author_(author) {}

  void narrow(const Node& node, const std::vector<std::size_t>& places) {
    absl::flat_hash_map<const Value*, const Value*> made;
    const ir::Graph* graph = node.graph;
    const EditResult result = editor_.apply(author_, node, [&](Edit& edit) {
      ir::Values inputs = node.inputs;
      for (const std::size_t i : places) {
        const Value*& narrow = made[inputs[i]];
        inputs[i] = narrow = narrow ? narrow : &as_int32(*inputs[i], edit);
      }
      const Node& variant = edit.add_variant(node, std::move(inputs));
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (node.outputs[i] && !node.outputs[i]->uses.empty())
          replace_through_cast(edit, *node.outputs[i], *variant.outputs[i]);
      }
    });
    if (!result) return;
    for (const auto& [wide, narrow] : made) narrowed_[{wide, graph}] = narrow;
  }

  /// For a Cast of what has been cast to int64 from int32.
  void skip_widening(const Node& cast) {
    const Value* source = cast.input(0) ? widened_from(*cast.input(0)) : nullptr;
    if (!source || dtype_of(*source) != DType::Int32 || !cast.output(0) || cast.is_unused()) return;
    editor_.apply(author_, cast, [&](Edit& edit) {
      const bool is_back = dtype_of(*cast.output(0)) == DType::Int32;
      edit.replace(*cast.output(0),
                   is_back ? *source : *edit.add_variant(cast, {source}).output(0));
    });
  }

 private:
  DType dtype_of(const Value& value) const { return facts_.of(value).type.dtype; }

  /// The integers or bools of which it is a Cast to int64; null if it is not one.
  const Value* widened_from(const Value& value) const {
    if (dtype_of(value) != DType::Int64 || !value.producer || !value.producer->is("Cast"))
      return nullptr;
    const Value* source = value.producer->input(0);
    return source && (ir::is_integer(dtype_of(*source)) || dtype_of(*source) == DType::Bool)
               ? source
               : nullptr;
  }

  const Value& as_int32(const Value& value, Edit& edit) const {
    const Value* source = widened_from(value);
    if (source && dtype_of(*source) == DType::Int32) return *source;
    const auto earlier = narrowed_.find({&value, &edit.graph()});
    if (earlier != narrowed_.end() && earlier->second->graph) return *earlier->second;
    if (const Node* fill = value.producer; fill && fill->is("ConstantOfShape")) {
      const ir::Number element =
          ir::Elements(*fill->attribute("value")->single<ir::TensorRef>())[0];
      if (ir::TensorRef narrow = ir::make_tensor(DType::Int32, {1}, std::span(&element, 1)))
        return *add_op(edit, "ConstantOfShape", {fill->input(0)}, {{"value", std::move(narrow)}});
    }
    return *edit.fold(add_cast(edit, source ? *source : value, DType::Int32))[0];
  }

  Editor& editor_;
  analysis::Facts& facts_;
  const Author& author_;
  absl::flat_hash_map<std::pair<const Value*, const ir::Graph*>, const Value*> narrowed_;
};

void narrow_integers(Editor& editor, const Author& author) {
  std::vector<Step> steps;
  Planner planner(editor.facts());
  editor.walk_graphs([&](const ir::Graph& graph) {
    if (graph.function) return;
    editor.walk(graph, [&](const Node& node) {
      std::vector<std::size_t> places = planner.narrow_inputs(node);
      if (!places.empty() || node.is("Cast")) steps.emplace_back(&node, std::move(places));
    });
  });
  Narrower narrower(editor, author);
  for (const auto& [node, places] : steps) {
    if (!node->graph) continue;
    if (places.empty()) {
      narrower.skip_widening(*node);
    } else {
      narrower.narrow(*node, places);
    }
  }
}

}  // namespace
}  // namespace narrowing

Pass narrow_integers_pass() {
  return {.id = "narrow-integers",
          .why = "Computes in int32 what is computed in int64, where every value is proved to fit.",
          .configure = without_options<narrowing::narrow_integers>};
}

}  // namespace regraft::engine
