#include "verify/adapt/variations.h"

#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <utility>

#include "graph/ops/operands.h"

namespace regraft::adapt {
namespace {

using verify::Sketch;
using Integers = std::vector<std::int64_t>;
using Change = std::function<void(Part&)>;

/// Larger tensors are not read element by element.
constexpr std::int64_t kMostElements = 1 << 20;

ir::TensorRef& tensor_of(Sketch::Input& input, Part& part) {
  return input.constant ? input.constant : part.feeds.at(input.name);
}

void for_each_attribute(Part& part,
                        const std::function<void(Sketch::Node&, ir::Attribute&)>& visit) {
  for (const std::size_t place : part.chosen) {
    for (ir::Attribute& attribute : part.sketch.nodes[place].attributes)
      visit(part.sketch.nodes[place], attribute);
  }
}

Integers* integers_of(ir::Attribute& attribute) { return std::get_if<Integers>(&attribute.values); }

bool has_role(const Sketch::Node& node, const ir::Attribute& attribute, ops::Roles roles) {
  return ops::OperandInfo(verify::record_of(node.op), attribute.name).has(roles);
}

/// Whether it holds sizes, steps or counts, and not axes or a type.
bool counts(const Sketch::Node& node, ir::Attribute& attribute) {
  return integers_of(attribute) && attribute.name != "perm" &&
         !has_role(node, attribute, ops::kAxes | ops::kResultAxes | ops::kDType);
}

/// Its first elements, in a shape that has no more.
ir::TensorRef shortened(const ir::TensorRef& tensor, Integers dims) {
  if (!ir::Elements::readable(tensor->dtype)) return tensor;
  const std::uint64_t size = ir::raw_size(tensor->dtype, ir::element_count(dims).value_or(0));
  const auto read = [raw = tensor->raw()](std::uint64_t offset, std::span<char> into) {
    raw.read_into(offset, into);
  };
  return ir::make_tensor(tensor->dtype, std::move(dims), Bytes::computed(size, 1, read));
}

void change_integers(ir::TensorRef& tensor,
                     const std::function<std::int64_t(std::int64_t)>& change) {
  if (!ir::is_integer(tensor->dtype) || tensor->size() > kMostElements) return;
  const ir::Elements elements(*tensor);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const ir::Number number = elements[i];
    const auto* integer = std::get_if<std::int64_t>(&number);
    numbers.push_back(integer ? change(*integer) : number);
  }
  if (ir::TensorRef changed = ir::make_tensor(tensor->dtype, tensor->dims, numbers))
    tensor = std::move(changed);
}

/// Wherever the size occurs: in shapes, operands and attributes.
void shrink(std::int64_t from, std::int64_t to, Part& part) {
  for (Sketch::Input& input : part.sketch.inputs) {
    ir::TensorRef& tensor = tensor_of(input, part);
    for (Sketch::Size& size : input.shape) size.value = size.value == from ? to : size.value;
    if (tensor->dims != input.dims()) tensor = shortened(tensor, input.dims());
    const bool is_operand = input.constant && tensor->size() <= analysis::kMostTrackedElements;
    // Other integers may be indices.
    change_integers(tensor, [&](std::int64_t n) {
      return is_operand ? (n == from ? to : n) : (n >= to && n < from ? n % to : n);
    });
  }
  for_each_attribute(part, [&](Sketch::Node& node, ir::Attribute& attribute) {
    if (counts(node, attribute)) std::ranges::replace(*integers_of(attribute), from, to);
  });
}

void retype(ir::DType from, ir::DType to, Part& part) {
  for (Sketch::Input& input : part.sketch.inputs) {
    ir::TensorRef& tensor = tensor_of(input, part);
    if (input.dtype != from || tensor->size() > kMostElements) continue;
    if (ir::TensorRef changed = verify::recast(*tensor, to, tensor->dims)) {
      tensor = std::move(changed);
      input.dtype = to;
    }
  }
}

/// The same, but for the constants that are only operands, such as a Reshape's target.
void retype_data(ir::DType from, ir::DType to, Part& part) {
  const Part before = part;
  retype(from, to, part);
  for (std::size_t i = 0; i < part.sketch.inputs.size(); ++i) {
    if (before.sketch.inputs[i].constant) part.sketch.inputs[i] = before.sketch.inputs[i];
  }
}

/// Adds an axis of size 1 in front of the inputs with the most axes, or takes their first away.
void change_rank(int step, Part& part) {
  std::size_t rank = 0;
  for (const Sketch::Input& input : part.sketch.inputs) rank = std::max(rank, input.shape.size());
  for (Sketch::Input& input : part.sketch.inputs) {
    if (input.shape.size() != rank ||
        (rank <= 1 && (input.constant || step + std::ssize(input.shape) < 0)))
      continue;
    ir::TensorRef& tensor = tensor_of(input, part);
    if (tensor->size() == 0) continue;
    if (step > 0) {
      input.shape.insert(input.shape.begin(), Sketch::Size());
    } else {
      input.shape.erase(input.shape.begin());
    }
    tensor = shortened(tensor, input.dims());
  }
  for_each_attribute(part, [&](Sketch::Node& node, ir::Attribute& attribute) {
    Integers* axes = integers_of(attribute);
    if (!axes) return;
    if (attribute.name == "perm") {
      if (step < 0) std::erase(*axes, 0);
      for (std::int64_t& axis : *axes) axis += step;
      if (step > 0) axes->insert(axes->begin(), 0);
    } else if (has_role(node, attribute, ops::kAxes)) {
      for (std::int64_t& axis : *axes)
        axis = axis < 0 ? axis : std::max<std::int64_t>(axis + step, 0);
    }
  });
}

void make_constant(const std::string& name, Part& part) {
  Sketch::Input* input = part.sketch.input_named(name);
  if (input && !input->constant) *input = Sketch::Input::of(name, part.feeds.at(name));
}

void make_fed(const std::string& name, Part& part) {
  Sketch::Input* input = part.sketch.input_named(name);
  if (input && input->constant) part.feeds[name] = std::exchange(input->constant, nullptr);
}

class Varier {
 public:
  Varier(Part part, verify::Context& context) : part_(std::move(part)), context_(context) {
    plainer_.emplace_back([](Part& each) { each.sketch = each.sketch.pinned(); });
    for (const std::size_t place : part_.chosen) add_node_changes(place);
    add_type_changes();
    add_size_changes();
    others_.emplace_back(std::bind_front(change_rank, -1));
    others_.emplace_back(std::bind_front(change_rank, 1));
  }

  /// Each change alone; all that make it plainer together; and those with one left out.
  std::vector<Example> run() && {
    for (const Change& change : others_) add({change});
    std::vector<Change> fitting;
    for (const Change& change : plainer_) {
      add({change});
      fitting.push_back(change);
      if (!build(fitting)) fitting.pop_back();
    }
    add(fitting);
    for (std::size_t i = 0; fitting.size() > 2 && i < fitting.size(); ++i) {
      std::vector<Change> rest = fitting;
      rest.erase(rest.begin() + i);
      add(rest);
    }
    return std::move(examples_);
  }

 private:
  std::optional<Example> build(const std::vector<Change>& changes) const {
    Part part = part_;
    for (const Change& change : changes) change(part);
    const std::size_t count = part.sketch.nodes.size();
    // Pruning would not see what a subgraph captures.
    if (has_dropped_input(part)) part.sketch.prune();
    if (part.sketch.nodes.size() != count) return std::nullopt;
    const auto is_fed = [](const Sketch::Input& input) { return !input.constant; };
    return std::ranges::any_of(part.sketch.inputs, is_fed) ? Specimen::of(part, context_)
                                                           : std::nullopt;
  }

  bool has_dropped_input(const Part& part) const {
    return !std::ranges::equal(part.sketch.nodes, part_.sketch.nodes, {}, &Sketch::Node::inputs,
                               &Sketch::Node::inputs);
  }

  void add(const std::vector<Change>& changes) {
    if (std::optional<Example> example = build(changes)) examples_.push_back(std::move(*example));
  }

  void add_node_changes(std::size_t place) {
    const Sketch::Node& node = part_.sketch.nodes[place];
    for (const ir::Attribute& attribute : node.attributes) {
      const auto set_to = [place, name = attribute.name](std::optional<std::int64_t> value) {
        return [=](Part& part) {
          std::vector<ir::Attribute>& attributes = part.sketch.nodes[place].attributes;
          const auto found = std::ranges::find(attributes, name, &ir::Attribute::name);
          if (value) {
            found->values = Integers{*value};
          } else {
            attributes.erase(found);
          }
        };
      };
      const std::optional<ir::Schema> schema = part_.sketch.schema_of(node.op);
      const auto spec = schema ? schema->attribute(attribute.name) : std::nullopt;
      if (spec && !spec->required) plainer_.emplace_back(set_to(std::nullopt));
      if (attribute.type != ir::AttributeType::Int) continue;
      if (has_role(node, attribute, ops::kAxes)) {
        for (const std::int64_t axis : {-1, 1}) others_.emplace_back(set_to(axis));
      } else if (has_role(node, attribute, ops::kDType)) {
        for (const ir::DType dtype : {ir::DType::Float32, ir::DType::Int32})
          others_.emplace_back(set_to(static_cast<std::int64_t>(dtype)));
      }
    }
    for (std::size_t i = 1; i < node.inputs.size(); ++i) {
      const Sketch::Input* input = part_.sketch.input_named(node.inputs[i]);
      if (!input) continue;
      if (!input->constant) {
        plainer_.emplace_back(std::bind_front(make_constant, input->name));
      } else if (ir::is_float(input->dtype) && input->constant->size() <= kMostElements) {
        others_.emplace_back(std::bind_front(make_fed, input->name));
      }
    }
    const std::optional<ir::Schema> schema = part_.sketch.schema_of(node.op);
    if (schema && node.inputs.size() > std::max<std::size_t>(schema->min_inputs(), 1))
      plainer_.emplace_back([place](Part& part) { part.sketch.nodes[place].inputs.pop_back(); });
  }

  void add_type_changes() {
    std::set<ir::DType> dtypes;
    for (const Sketch::Input& input : part_.sketch.inputs) {
      if (!input.constant && input.dtype != ir::DType::Float32) dtypes.insert(input.dtype);
    }
    for (const ir::DType dtype : dtypes) {
      plainer_.emplace_back(std::bind_front(retype, dtype, ir::DType::Float32));
      plainer_.emplace_back(std::bind_front(retype_data, dtype, ir::DType::Float32));
      if (dtype == ir::DType::Int64)
        others_.emplace_back(std::bind_front(retype, dtype, ir::DType::Int32));
    }
  }

  void add_size_changes() {
    std::set<std::int64_t, std::greater<>> sizes, counted;
    for (const Sketch::Input& input : part_.sketch.inputs) {
      for (const Sketch::Size& size : input.shape) sizes.insert(size.value);
    }
    for_each_attribute(part_, [&](Sketch::Node& node, ir::Attribute& attribute) {
      if (counts(node, attribute))
        counted.insert(integers_of(attribute)->begin(), integers_of(attribute)->end());
    });
    constexpr std::int64_t kSmall = 8;
    for (const std::int64_t size : sizes) {
      if (size > kSmall && !counted.contains(size))
        plainer_.emplace_back(std::bind_front(shrink, size, kSmall));
    }
    // To find a bound.
    for (const std::int64_t count : counted) {
      if (count > 1) plainer_.emplace_back(std::bind_front(shrink, count, 1));
      for (std::int64_t smaller = 2; smaller < count; smaller += smaller < kSmall ? 1 : smaller)
        others_.emplace_back(std::bind_front(shrink, count, smaller));
    }
    for (std::int64_t smaller = 2 * kSmall; !sizes.empty() && smaller < *sizes.begin();
         smaller *= 2) {
      others_.emplace_back([=](Part& part) {
        for (const std::int64_t size : sizes) {
          if (size > smaller) shrink(size, smaller, part);
        }
      });
    }
  }

  Part part_;
  verify::Context& context_;
  std::vector<Change> plainer_, others_;
  std::vector<Example> examples_;
};

}  // namespace

std::vector<Example> variations_of(const Example& example) {
  std::optional<Part> part = example.specimen->cut(example.nodes);
  if (!part) return {};
  return Varier(std::move(*part), example.specimen->context()).run();
}

Part lone_node(std::string_view op, ir::DType dtype, const std::vector<Sketch::Size>& shape,
               const ir::Model& like) {
  Part part{.sketch = {.imports = {{"", like.opset("")}},
                       .inputs = {{"x", dtype, shape}},
                       .nodes = {{{"", std::string(op)}, {"x"}, {"y"}}},
                       .outputs = {"y"}},
            .chosen = {0},
            .ir_version = like.ir_version};
  const Integers dims = part.sketch.inputs[0].dims();
  const bool has_sign = ir::is_float(dtype);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < ir::element_count(dims); ++i)
    numbers.emplace_back(has_sign ? 3 - (i % 7) : std::int64_t{i % 3 == 0});
  part.feeds["x"] = ir::make_tensor(dtype, dims, numbers);
  return part;
}

}  // namespace regraft::adapt
