#include "engine/edit/rule_builder.h"

#include <fmt/format.h>

#include <functional>

#include "engine/edit/constant_range.h"
#include "engine/edit/node_emitter.h"
#include "engine/edit/number_types.h"
#include "graph/support/text.h"
#include "graph/values/convert.h"
#include "matcher/builtins/budget.h"
#include "matcher/run/builder.h"
#include "matcher/run/evaluate.h"

namespace regraft::engine {
namespace {

using matcher::Datum;
using matcher::NodeRequest;

/// What one firing may compute in all: these bytes, and so many times the size of the model's
/// files.
constexpr std::uint64_t kSpareComputedBytes = 256U << 20U, kComputedPerModelByte = 16;

class RuleBuilder final : public matcher::Builder {
 public:
  RuleBuilder(const matcher::Span& place, Edit& edit, Expand expand)
      : place_(place), edit_(edit), expand_(std::move(expand)) {}

  /// `ends` is null unless the rule is at the ends.
  RuleBuilder(const Rule& rule, Edit& edit, EndEdit* ends)
      : place_(rule.id_span),
        regroups_(rule.author.fidelity != Fidelity::Exact),
        edit_(edit),
        ends_(ends) {
    // On the way to new weights lie constants as large as the old ones, or of twice their width.
    for (const auto& [name, bound] : edit.changes().bindings) {
      const ir::Tensor* weight =
          regroups_ && bound.value() ? edit.facts().of(*bound.value()).constant.get() : nullptr;
      if (weight) growth_ = std::max(growth_, 2 * ir::raw_size(weight->dtype, weight->size()));
    }
  }

  /// The type of `Sqrt(4)` is a guess until something reads it: `x / Sqrt(4)` builds it again, in
  /// the type of `x`.
  ir::Values build(const NodeRequest& written) override {
    const ir::Op& op = edit_.op(written.op.domain, written.op.type);
    NodeRequest request = written;
    std::vector<Datum> firm = written.inputs;
    for (Datum& input : firm) {
      if (guesses_.contains(input.value())) input = std::int64_t{0};
    }
    for (std::size_t i = 0; i < firm.size(); ++i) {
      if (const auto dtype = dictated_dtype(op, firm, i, request.wanted, edit_.facts()))
        request.inputs[i] = in_type(written.inputs[i], *dtype);
    }
    const ir::Node& node = emit_node(request, edit_);
    ir::Values outputs = expand_ ? expand_(node) : fold_if_small(node, request.is_kept);
    outputs.resize(request.outputs.size());
    if (outputs.size() == 1 && is_typed_by_numbers(op, firm)) guesses_.emplace(outputs[0], written);
    return outputs;
  }

  /// A number gets the type that the subgraph declares, as a Loop's iteration number does.
  ir::Values call(const ir::Graph& subgraph, std::span<const Datum> inputs) override {
    if (inputs.size() != subgraph.inputs.size()) {
      throw Refusal(fmt::format("the subgraph has {}, and is called with {}",
                                counted(subgraph.inputs.size(), "input"), inputs.size()));
    }
    analysis::Facts& facts = edit_.facts();
    ir::Values values;
    for (const auto& [formal, declaration] : subgraph.inputs) {
      const ir::DType dtype = facts.of(*formal).type.dtype;
      Datum input = in_type(inputs[values.size()], dtype);
      const std::optional<ir::Shape> shape = facts.declared(declaration).shape;
      if (input.number() && shape && shape->size() == 1) input = Datum::List{input};
      values.push_back(
          &emit_value(input, dtype, fmt::format("the subgraph's input '{}'", formal->name), edit_));
    }
    return edit_.add_call(subgraph, values);
  }

  const ir::Value& replace(const ir::Value& matched, const Datum& replacement) override {
    analysis::Facts& facts = edit_.facts();
    const ir::Value* value = in_type(replacement, facts.of(matched).type.dtype).value();
    if (!value) {
      value = &emit_value(replacement, facts.of(matched).type.dtype,
                          fmt::format("the replacement of '{}'", matched.name), edit_);
    }
    if (!ends_ || !ends_->redefine(matched, *value)) edit_.replace_as_declared(matched, *value);
    return *value;
  }

  const ir::Value& fold(const ir::Value& value) override {
    const ir::Value& constant =
        edit_.fold_deeply(value, std::bind_front(&RuleBuilder::check_folded, this));
    if (&constant != &value) count_computed({&constant});
    return constant;
  }

  void check_in_scope(const ir::Value& end) override {
    const ir::Graph& graph = edit_.graph();
    if (graph.function) {
      throw Refusal(fmt::format(
          "a function cannot read '{}' of the main graph; add --enable inline-functions",
          end.name));
    }
    if (graph.owner && end.producer)
      throw Refusal(fmt::format("a subgraph cannot read the output '{}'", end.name));
  }

  const ir::Value& add_input(std::string name, ir::Type type) override {
    return ends_->add_input(std::move(name), type);
  }

  const ir::Value& add_output(std::string name, const Datum& datum) override {
    const ir::Value& value = emit_value(datum, analysis::natural_dtype(datum),
                                        fmt::format("the new output '{}'", name), edit_);
    ends_->add_output(std::move(name), value);
    return value;
  }

  [[noreturn]] void refuse(std::string reason) override { throw Refusal(reason); }
  void contradict(std::string reason) override { throw Invalid(reason); }

  void finish() {
    if (has_leftovers_)
      edit_.fold_leftovers(growth_, kept_, std::bind_front(&RuleBuilder::check_folded, this));
  }

 private:
  ir::Values fold_if_small(const ir::Node& node, bool is_kept) {
    if (is_kept) {
      kept_.push_back(&node);
      return node.outputs;
    }
    ir::Values outputs = edit_.fold(node, growth_);
    count_computed(outputs);
    if (outputs != node.outputs) {
      check_folded(node, outputs);
    } else if (analysis::growth_if_folded(node, edit_.facts()) > growth_) {
      has_leftovers_ = true;
    }
    return outputs;
  }

  void check_folded(const ir::Node& node, const ir::Values& results) const {
    if (regroups_ && results.size() == 1)
      check_range(node, *edit_.facts().of(*results[0]).constant, edit_.facts());
  }

  /// Folding lets each Concat double a constant, so a few lines could fill any memory.
  void count_computed(const ir::Values& outputs) {
    for (const ir::Value* output : outputs) {
      const ir::Tensor* tensor = output ? edit_.facts().of(*output).constant.get() : nullptr;
      if (!tensor) continue;
      computed_ += tensor->payload.size();
      for (const std::string& text : tensor->strings)
        computed_ += sizeof(std::string) + text.size();
    }
    if (computed_ <= kSpareComputedBytes + (kComputedPerModelByte * edit_.model().source_size))
      return;
    throw matcher::PastLimit(
        locate(place_, fmt::format("the rewrite computes more than {} MiB of tensors beyond {} "
                                   "times the model's size",
                                   kSpareComputedBytes >> 20U, kComputedPerModelByte)));
  }

  Datum in_type(const Datum& datum, ir::DType dtype) {
    const auto guess = guesses_.find(datum.value());
    if (guess == guesses_.end() || dtype == ir::DType::Unknown ||
        edit_.facts().of(*datum.value()).type.dtype == dtype)
      return datum;
    NodeRequest again = guess->second;
    again.wanted = dtype;
    return build(again).front();
  }

  const matcher::Span& place_;
  bool regroups_ = false;
  bool has_leftovers_ = false;  ///< Nodes that were too large to fold by themselves.
  std::uint64_t computed_ = 0;
  std::uint64_t growth_ = analysis::Evaluator::kDefaultGrowth;
  Edit& edit_;
  std::vector<const ir::Node*> kept_;
  EndEdit* ends_ = nullptr;
  Expand expand_;
  /// The results whose element type only numbers decided, with what made them.
  absl::flat_hash_map<const ir::Value*, NodeRequest> guesses_;
};

void run_builder(const Rule& rule, const matcher::Code& program, const matcher::Frame& frame,
                 Edit& edit, EndEdit* ends) {
  for (const auto& [name, slot] : program[program->names]) {
    const Datum bound = frame[slot].value_or(matcher::None());
    edit.bind(program[name], bound);
    if (bound.value() && std::ranges::count(program[program->redefined], slot) == 0)
      edit.offer_sizes_of(*bound.value());
  }
  for (const auto& [domain, version] : rule.imports) edit.import(domain, version);
  RuleBuilder builder(rule, edit, ends);
  try {
    matcher::run_rewrite(program, frame, edit.facts(), builder);
    builder.finish();
  } catch (const matcher::PastLimit& limit) {
    if (!program->is_builtin) throw;
    throw Refusal(limit.diagnostics().front().message);
  }
}

}  // namespace

void build_rewrite(const Rule& rule, const matcher::Code& program, const matcher::Frame& frame,
                   Edit& edit) {
  run_builder(rule, program, frame, edit, nullptr);
  edit.refuse_if_idle();
}

EndEdit::Changes build_rewrite_at_ends(const Rule& rule, const matcher::Code& program,
                                       const matcher::Frame& frame, const ir::Values& own_inputs,
                                       InterfaceEdit& edit) {
  EndEdit ends(program, frame, own_inputs, edit);
  run_builder(rule, program, frame, edit, &ends);
  EndEdit::Changes changes = ends.finish();
  if (!edit.changes().outputs && changes.inputs.added.empty()) edit.refuse_if_idle();
  return changes;
}

ir::Values build_body(const matcher::Code& body, const matcher::Frame& frame,
                      const matcher::Span& place, Edit& edit, Expand expand) {
  RuleBuilder builder(place, edit, std::move(expand));
  ir::Values results;
  for (const Datum& result : matcher::run_body(body, frame, edit.facts(), &builder)) {
    results.push_back(result.is_none() ? nullptr
                                       : &emit_value(result, ir::DType::Unknown, "a result", edit));
  }
  return results;
}

}  // namespace regraft::engine
