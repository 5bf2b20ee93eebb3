// A pattern is walked from its root, and nodes are made on the way back. A reader tells what makes
// its input which type and shape it would like; each node is inferred as soon as it is there, so
// that its reader can choose its other operands to fit what it got.

#include "verify/rules/fuzz/instantiate.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "graph/execute/older_opset.h"
#include "graph/ops/operands.h"
#include "graph/values/convert.h"
#include "verify/rules/fuzz/operands.h"

namespace regraft::verify {
namespace {

using ir::DType;
using matcher::Datum;
using matcher::NodePattern;
using matcher::Pattern;
using matcher::Slot;

/// The choices so far lead nowhere.
struct DeadEnd {};

struct Tensor {
  std::string name;
  DType dtype = DType::Unknown;
  Sizes shape;
};

struct Wish {
  DType dtype = DType::Unknown;
  std::optional<Sizes> shape;
  bool is_data = true;     ///< The main operand, which is seldom a constant.
  ir::TensorRef contents;  ///< What a shape or axes should be.
};

class Instantiator {
 public:
  Instantiator(std::int64_t opset, const engine::Rule& rule, Dice& dice)
      : dice_(dice), constancy_(dice.pick({0.1, 0.5, 1.0})) {
    sketch_.imports[""] = opset;
    sketch_.declared_ops = rule.declared_ops;
  }

  Sketch run(const matcher::Block& block) && {
    make_block(block, {}, /*is_root=*/true);
    return std::move(sketch_);
  }

 private:
  class NodeMaker;

  Tensor make_block(const matcher::Block& block, const Wish& wish, bool is_root) {
    const Tensor root = make(block.root, wish);
    if (is_root) expose(root);
    for (const matcher::Search& line : block.searches) expose(make(line.pattern, {}));
    for (const matcher::Gathering& line : block.gatherings) {
      const Slot anchor = line.search.anchors[0].slot;
      if (!line.items && values_[anchor].empty()) throw DeadEnd();
      const std::vector<Tensor> items =
          line.items ? values_[*line.items] : std::vector(dice_.between(1, 3), values_[anchor][0]);
      for (const Tensor& item : items) {
        forget(line.names);
        values_[anchor] = {item};
        expose(make(line.search.pattern, {}));
      }
    }
    return root;
  }

  /// Makes an output of it, and of any other output of its node.
  void expose(const Tensor& tensor) {
    for (const Sketch::Node& node : sketch_.nodes) {
      if (std::ranges::count(node.outputs, tensor.name) == 0) continue;
      for (const std::string& name : node.outputs) {
        if (std::ranges::count(sketch_.outputs, name) == 0) sketch_.outputs.push_back(name);
      }
    }
  }

  void forget(const matcher::Collection& names) {
    for (const Slot slot : names.private_slots) {
      values_.erase(slot);
      data_.erase(slot);
    }
  }

  Tensor make(const Pattern& pattern, const Wish& wish) {
    return std::visit([&](const auto& form) { return make(form, wish); }, pattern.form);
  }

  Tensor make(const matcher::Wildcard& /*wildcard*/, const Wish& wish) {
    if (wish.contents) return add_constant(wish.contents);
    const Sizes shape = wish.shape ? *wish.shape : ops::first_shape({}, std::nullopt, dice_);
    const DType dtype = wish.dtype == DType::Unknown ? DType::Float32 : wish.dtype;
    if (dice_.chance(wish.is_data ? 0.03 : constancy_))
      return add_constant(choose_constant(dtype, shape, dice_));
    Sketch::Input& input = sketch_.inputs.emplace_back(fresh_name('x'), dtype);
    for (const std::int64_t size : shape) input.shape.push_back({size});
    return {input.name, dtype, shape};
  }

  Tensor make(const matcher::Binding& binding, const Wish& wish) {
    if (!values_[binding.slot].empty()) return values_[binding.slot][0];
    const Pattern* argument = std::exchange(arguments_[binding.slot], nullptr);
    const Pattern* form = binding.definition ? binding.definition.get() : argument;
    const Tensor made = form ? make(*form, wish) : make(matcher::Wildcard(), wish);
    // A line with several outputs has bound its names by itself.
    if (values_[binding.slot].empty()) values_[binding.slot] = {made};
    return values_[binding.slot][0];
  }

  Tensor make(const matcher::Literal& literal, const Wish& wish) {
    const ir::TensorRef number = analysis::to_tensor(
        literal.value,
        wish.dtype == DType::Unknown ? analysis::natural_dtype(literal.value) : wish.dtype);
    if (!number) throw DeadEnd();
    const bool is_filled = wish.shape && (wish.contents || dice_.chance(0.5));
    return add_constant(is_filled ? recast(*number, number->dtype, *wish.shape) : number);
  }

  Tensor make(const matcher::ListPattern& list, const Wish& wish) {
    const Datum drawn = wish.contents ? analysis::from_tensor(*wish.contents) : Datum();
    return add_constant(analysis::to_tensor(fit({list}, drawn), wish.dtype));
  }

  Tensor make(const matcher::Alternatives& either, const Wish& wish) {
    return make(dice_.pick(either.options), wish);
  }

  Tensor make(const matcher::Expansion& expansion, const Wish& wish) {
    for (std::size_t i = 0; i < expansion.parameters.size(); ++i)
      arguments_[expansion.parameters[i]] = &expansion.arguments[i];
    return make_block(*expansion.body, wish, /*is_root=*/false);
  }

  Tensor make(const matcher::Each& run, const Wish& wish) {
    forget(run.names);
    return make(*run.item, wish);
  }

  /// An input gets a reader, and an output a node of its own, so that neither is the other too.
  Tensor make(const matcher::EndPattern& pattern, const Wish& wish) {
    const matcher::Expr* which = pattern.which.get();
    if (which && which->is_parameter) which = which->let.get();
    const std::string* written = which ? which->literal.get<std::string>() : nullptr;
    const std::string name = written ? *written : fresh_name('e');
    if (name.empty()) throw DeadEnd();
    Tensor end = pattern.definition ? make(*pattern.definition, wish)
                                    : make(matcher::Wildcard(), {wish.dtype, wish.shape});
    if (pattern.end == matcher::End::Input) {
      sketch_.inputs.back().name = end.name = name;
      expose(add_node({{"", "Identity"}, {name}, {fresh_name('e')}})[0]);
      return end;
    }
    if (!pattern.definition) end = add_node({{"", "Identity"}, {end.name}, {fresh_name('e')}})[0];
    for (Sketch::Node& node : sketch_.nodes) std::ranges::replace(node.outputs, end.name, name);
    end.name = name;
    expose(end);
    return end;
  }

  Tensor make(const NodePattern& pattern, const Wish& wish);

  /// A compile-time value that fits the pattern, and is otherwise as it was drawn.
  Datum fit(const Pattern& pattern, const Datum& drawn) {
    if (const auto* literal = std::get_if<matcher::Literal>(&pattern.form)) return literal->value;
    if (const auto* either = std::get_if<matcher::Alternatives>(&pattern.form))
      return fit(dice_.pick(either->options), drawn);
    if (const auto* binding = std::get_if<matcher::Binding>(&pattern.form)) {
      const Pattern* argument = std::exchange(arguments_[binding->slot], nullptr);
      return data_.try_emplace(binding->slot, argument ? fit(*argument, drawn) : drawn)
          .first->second;
    }
    const auto* list = std::get_if<matcher::ListPattern>(&pattern.form);
    if (!list) return drawn;
    const Datum::List spare = drawn.list() ? *drawn.list() : Datum::List();
    Datum::List items;
    for (const Pattern& item : list->items) {
      const std::int64_t left = std::ssize(spare) - std::ssize(list->items) + 1;
      for (std::int64_t count = item.is_run ? left : 1; count > 0; --count) {
        const Datum next = items.size() < spare.size() ? spare[items.size()] : dice_.between(0, 2);
        items.push_back(item.is_run ? next : fit(item, next));
      }
    }
    return items;
  }

  Tensor add_constant(const ir::TensorRef& tensor) {
    if (!tensor) throw DeadEnd();
    sketch_.inputs.push_back(Sketch::Input::of(fresh_name('c'), tensor));
    return {sketch_.inputs.back().name, tensor->dtype, tensor->dims};
  }

  /// Its outputs, as inference finds them.
  std::vector<Tensor> add_node(Sketch::Node node) {
    sketch_.nodes.push_back(std::move(node));
    const ir::Model model = sketch_.draft();
    const analysis::Facts facts(model, analysis::Basis::Declarations);
    const ir::Node& added = *model.main_graph().results->previous;
    if (!facts.contradiction(added).empty()) throw DeadEnd();
    std::vector<Tensor> outputs;
    for (const ir::Value* output : added.outputs) {
      const ir::Type& type = facts.of(*output).type;
      Tensor& tensor = outputs.emplace_back(output->name, type.dtype);
      for (const ir::Dim dim : type.shape.value_or(ir::Shape())) {
        constexpr std::int64_t kLargestSize = 1000;
        if (dim.is_constant() && (dim.value() < 0 || dim.value() > kLargestSize)) throw DeadEnd();
        tensor.shape.push_back(dim.is_constant() ? dim.value() : 2);
      }
    }
    return outputs;
  }

  std::string fresh_name(char kind) { return fmt::format("{}{}", kind, ++name_counts_[kind]); }

  Dice& dice_;
  double constancy_;  ///< How likely a later operand is to be a constant.
  Sketch sketch_;
  std::map<char, int> name_counts_;
  std::map<Slot, std::vector<Tensor>> values_;
  std::map<Slot, Datum> data_;
  std::map<Slot, matcher::OpName> ops_;
  /// What the parameter of a named pattern has to fit.
  std::map<Slot, const Pattern*> arguments_;
};

class Instantiator::NodeMaker {
 public:
  NodeMaker(Instantiator& owner, const NodePattern& pattern, matcher::OpName op, ir::Schema schema,
            const Wish& wish)
      : owner_(owner),
        pattern_(pattern),
        wish_(wish),
        node_{std::move(op)},
        sample_{record_of(node_.op), schema, wish.dtype, {}, wish.shape, 0, *this, owner.dice_} {}

  Tensor make() {
    const std::vector<std::size_t> counts = count_outputs();
    for (const Pattern& input : pattern_.inputs) list_inputs(input);
    for (const Pattern* input : inputs_) add_input(input);
    if (sample_.shapes.empty()) sample_.shapes.emplace_back();
    for (const std::string& keyword : pattern_.keywords) add_operand(keyword);
    for (const std::string& name : sample_.schema.attribute_names()) {
      if (std::ranges::count(pattern_.keywords, name) == 0) add_operand(name);
    }
    while (!node_.inputs.empty() && node_.inputs.back().empty()) node_.inputs.pop_back();
    while (node_.outputs.size() < sample_.output_count)
      node_.outputs.push_back(owner_.fresh_name('t'));

    const std::vector<Tensor> outputs = owner_.add_node(node_);
    auto next = outputs.begin();
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const auto end = next + static_cast<std::ptrdiff_t>(counts[i]);
      if (const auto* binding = std::get_if<matcher::Binding>(&pattern_.outputs[i].form))
        owner_.values_[binding->slot].assign(next, end);
      next = end;
    }
    return outputs[0];
  }

  /// `Sample::operand`
  Datum operator()(std::string_view name) const {
    const auto [entry, is_new] = operands_.try_emplace(std::string(name), matcher::None());
    if (!is_new) return entry->second;
    const auto keyword = std::ranges::find(pattern_.keywords, name);
    if (keyword != pattern_.keywords.end()) {
      return entry->second =
                 owner_.fit(pattern_.keyword_values[keyword - pattern_.keywords.begin()],
                            ops::choose_value(sample_, name));
    }
    const auto attribute = sample_.schema.attribute(name);
    const auto input = sample_.schema.input_named(name);
    const bool is_there = attribute ? attribute->required || name == "num_outputs" ||
                                          (pattern_.rest && sample_.dice.chance(0.4))
                                    : input && *input < inputs_.size() && inputs_[*input];
    return entry->second = is_there ? ops::choose_value(sample_, name) : matcher::None();
  }

 private:
  /// How many outputs each name of the line takes.
  std::vector<std::size_t> count_outputs() {
    std::vector<std::size_t> counts;
    for (const Pattern& output : pattern_.outputs) {
      const std::int64_t room =
          std::min<std::size_t>(sample_.schema.max_outputs() - sample_.output_count, 3);
      counts.push_back(output.is_run ? sample_.dice.between(std::min<std::int64_t>(room, 1), room)
                                     : 1);
      sample_.output_count += counts.back();
    }
    sample_.output_count = std::max<std::size_t>(sample_.output_count, 1);
    return counts;
  }

  /// Lists a pattern for each input that this one stands for, and null for one that is left out.
  void list_inputs(const Pattern& input) {
    Dice& dice = sample_.dice;
    const std::int64_t later = &pattern_.inputs.back() - &input;
    if (!input.is_run) {
      const auto* literal = std::get_if<matcher::Literal>(&input.form);
      const bool is_absent =
          inputs_.size() >= sample_.schema.max_inputs() ||
          (input.may_be_absent && (dice.chance(0.4) || (literal && literal->value.is_none())));
      inputs_.push_back(is_absent ? nullptr : &input);
      return;
    }
    const auto* binding = std::get_if<matcher::Binding>(&input.form);
    if (binding && !owner_.values_[binding->slot].empty()) {
      for (const Tensor& item : owner_.values_[binding->slot]) {
        given_[inputs_.size()] = item;
        inputs_.push_back(&kAnything);
      }
      return;
    }
    if (binding && binding->definition) {
      owner_.make(*binding->definition, wish_);
      if (owner_.values_[binding->slot].empty()) throw DeadEnd();
      return list_inputs(input);
    }
    const std::int64_t taken = std::ssize(inputs_) + later;
    const std::int64_t most = std::min<std::size_t>(sample_.schema.max_inputs(), taken + 2);
    const bool is_last_run =
        std::ranges::none_of(std::span(pattern_.inputs).last(later), &Pattern::is_run);
    const std::int64_t fewest =
        is_last_run ? static_cast<std::int64_t>(sample_.schema.min_inputs()) : 0;
    inputs_.insert(inputs_.end(),
                   dice.between(std::max<std::int64_t>(fewest - taken, 0), most - taken),
                   std::holds_alternative<matcher::Each>(input.form) ? &input : &kAnything);
  }

  void add_input(const Pattern* pattern) {
    const std::size_t index = node_.inputs.size();
    if (!pattern) return node_.inputs.resize(index + 1);
    // The other inputs are shaped after the first, which a Loop may leave out.
    if (index >= sample_.schema.max_inputs() || (index > 0 && sample_.shapes.empty()))
      throw DeadEnd();
    const std::string_view name = sample_.schema.input(index).name;
    Wish wish{.dtype = dtype_of(index), .is_data = index == 0};
    if (index == 0) {
      wish.shape = ops::first_shape(sample_.op, wish_.shape, sample_.dice);
    } else if (ops::is_structural(sample_.op, name)) {
      wish.contents = analysis::to_tensor((*this)(name), wish.dtype);
      if (!wish.contents) throw DeadEnd();
      wish.shape = wish.contents->dims;
    } else {
      wish.shape = ops::later_shape(sample_, name);
    }
    const Tensor tensor = given_.contains(index) ? given_[index] : owner_.make(*pattern, wish);
    if (index == 0) sample_.dtype = tensor.dtype;
    dtypes_.try_emplace(sample_.schema.input(index).type_variable, tensor.dtype);
    sample_.shapes.push_back(tensor.shape);
    node_.inputs.push_back(tensor.name);
  }

  DType dtype_of(std::size_t index) const {
    const auto [name, variable, arity] = sample_.schema.input(index);
    if (const auto known = dtypes_.find(variable); known != dtypes_.end()) return known->second;
    const std::vector<DType> allowed = sample_.schema.input_dtypes(index);
    const DType liked = ops::is_structural(sample_.op, name) ? DType::Int64 : sample_.dtype;
    const bool follows = index > 0 || sample_.schema.output(0).type_variable == variable;
    return follows && std::ranges::count(allowed, liked) > 0 ? liked
                                                             : choose_dtype(allowed, sample_.dice);
  }

  void add_operand(const std::string& name) {
    const Datum value = (*this)(name);
    const ops::Slot slot = ops::slot_of(sample_.schema, sample_.op, name);
    if (value.is_none()) return;
    if (slot.attribute) {
      const std::string written(*slot.attribute);
      if (std::ranges::count(node_.attributes, written, &ir::Attribute::name) > 0) return;
      auto attribute =
          analysis::to_attribute(written, value, sample_.schema.attribute(written)->type);
      if (attribute) node_.attributes.push_back(std::move(*attribute));
    } else if (slot.input) {
      node_.inputs.resize(std::max(node_.inputs.size(), *slot.input + 1));
      const Datum contents = slot.is_vector_of_one && !value.list() ? Datum::List{value} : value;
      node_.inputs[*slot.input] =
          owner_.add_constant(analysis::to_tensor(contents, dtype_of(*slot.input))).name;
    }
  }

  inline static const Pattern kAnything{};

  Instantiator& owner_;
  const NodePattern& pattern_;
  const Wish& wish_;
  Sketch::Node node_;
  ops::Sample sample_;
  std::vector<const Pattern*> inputs_;
  std::map<std::size_t, Tensor> given_;
  std::map<std::string_view, DType> dtypes_;  ///< By the schema's type variable.
  mutable std::map<std::string, Datum> operands_;
};

Tensor Instantiator::make(const NodePattern& pattern, const Wish& wish) {
  if (pattern.may_be_missing && dice_.chance(0.4)) return make(pattern.inputs[0], wish);
  matcher::OpName op = dice_.pick(pattern.ops);
  if (pattern.op_slot) op = ops_.try_emplace(*pattern.op_slot, op).first->second;
  if (op == matcher::OpName{"", "Constant"}) {
    const DType dtype = wish.dtype == DType::Unknown ? DType::Float32 : wish.dtype;
    return add_constant(wish.contents
                            ? wish.contents
                            : choose_constant(dtype, wish.shape.value_or(Sizes()), dice_));
  }
  const auto schema = sketch_.schema_of(op);
  if (!schema) throw DeadEnd();
  if (const ir::DeclaredOp* declared = sketch_.meaning_of(op))
    sketch_.imports.try_emplace(op.domain, declared->version.value_or(1));
  return NodeMaker(*this, pattern, std::move(op), *schema, wish).make();
}

}  // namespace

std::int64_t choose_opset(const engine::OpsetRange& range, Dice& dice) {
  const std::int64_t first = std::max(range.first, ir::kOldestOpset);
  const std::int64_t last = std::max(first, std::min(range.last, analysis::kNewestCompleteOpset));
  // Most ops have kernels for more types at the later ones.
  constexpr std::int64_t kModern = 13;
  return dice.between(last >= kModern && dice.chance(0.7) ? std::max(first, kModern) : first, last);
}

std::optional<Sketch> instantiate(const engine::Rule& rule, Dice& dice) {
  const std::int64_t last_row = std::ssize(rule.programs) - 1;
  const matcher::Program& program =
      rule.programs[last_row == 0 ? 0 : dice.between(0, last_row)].tree();
  try {
    return Instantiator(choose_opset(rule.opsets, dice), rule, dice).run(program.block);
  } catch (const DeadEnd&) {
    return std::nullopt;
  } catch (const Error&) {  // The name of an end is in use, or is read by its earlier name.
    return std::nullopt;
  }
}

}  // namespace regraft::verify
