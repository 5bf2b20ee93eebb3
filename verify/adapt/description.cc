#include "verify/adapt/description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "graph/io/encode.h"
#include "graph/ops/operands.h"

namespace regraft::adapt {
namespace {

using analysis::Datum;
using Kind = Feature::Kind;

constexpr std::size_t kMostNamedInputs = 9;

bool is_plain_word(std::string_view text) { return RE2::FullMatch(text, R"([\w .,>-]*)"); }

/// The elements of a constant that is an operand, and no weight.
std::optional<std::vector<ir::Number>> operand_elements(const analysis::Fact& fact) {
  constexpr std::int64_t kMostIntegers = 8;
  const ir::TensorRef& tensor = fact.constant;
  if (!tensor || !ir::Elements::readable(tensor->dtype) || tensor->size() == 0 ||
      tensor->size() > (ir::is_float(tensor->dtype) ? 1 : kMostIntegers))
    return std::nullopt;
  const ir::Elements elements(*tensor);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) numbers.push_back(elements[i]);
  return numbers;
}

std::int64_t largest_size(const ir::Type& type) {
  std::int64_t largest = 0;
  for (const ir::Dim dim : type.shape.value_or(ir::Shape()))
    largest = std::max(largest, dim.is_constant() ? dim.value() : 0);
  return largest;
}

bool has_open_size(const ir::Type& type, std::size_t from) {
  for (std::size_t axis = from; type.shape && axis < type.shape->size(); ++axis) {
    if (!(*type.shape)[axis].is_constant()) return true;
  }
  return false;
}

std::string kind_of_value(const ir::Value& value, Specimen& specimen) {
  const analysis::Fact& fact = specimen.facts().of(value);
  std::string kind(ir::info(fact.type.dtype).name);
  for (const ir::Dim dim : fact.type.shape.value_or(ir::Shape{ir::Dim(-1)}))
    kind += dim.is_constant() ? fmt::format(",{}", dim.value()) : ",?";
  if (fact.constant) kind += " =";
  for (const ir::Number number : operand_elements(fact).value_or(std::vector<ir::Number>()))
    kind += fmt::format(" {}", ir::to_double(number));
  return kind;
}

/// Adds the features of one node.
class Describer {
 public:
  Describer(const ir::Node& node, const Line& line, Specimen& specimen,
            std::vector<Feature>& features)
      : node_(node),
        line_(line),
        specimen_(specimen),
        facts_(specimen.facts()),
        features_(features) {
    if (const ir::Value* output = node.output(line.output_place))
      tensors_.emplace_back(line.output, output);
    for (std::size_t i = 0; i < line.inputs.size(); ++i) {
      if (node.input(i)) tensors_.emplace_back(line.inputs[i].name, node.input(i));
    }
    // A limit reads best where it is on the first input.
    if (tensors_.size() > 1) std::swap(tensors_[0], tensors_[1]);
  }

  void run() && {
    for (const auto& [attribute, name] : line_.attributes) add_attribute(attribute, name);
    for (const auto& [name, value] : tensors_) add_type(name, facts_.of(*value).type);
    for (std::size_t i = 0; i < line_.inputs.size(); ++i)
      add_input(line_.inputs[i], node_.input(i));
    for (const auto& [name, value] : tensors_) add_sizes(name, *value);
    add_broadcast();
    for (const auto& [attribute, name] : line_.attributes) {
      if (is_plain_word(attribute))
        flag(fmt::format(R"(has_attribute({}, "{}"))", line_.output, attribute),
             node_.attribute(attribute));
    }
  }

 private:
  void choice(const std::string& subject, std::string_view value, bool is_last_resort = false) {
    features_.push_back(
        {subject, Kind::Choice, fmt::format("{} == {}", subject, value), 0, is_last_resort});
  }
  void flag(const std::string& guard, bool holds) {
    features_.push_back({guard, Kind::Choice, holds ? guard : "not " + guard});
  }
  void number(std::string subject, std::int64_t value, Kind kind = Kind::Number) {
    features_.push_back({std::move(subject), kind, "", value});
  }
  void integers(const std::string& subject, const std::vector<std::int64_t>& items) {
    if (items.empty()) return;
    number(fmt::format("max({})", subject), std::ranges::max(items));
    number(fmt::format("min({})", subject), std::ranges::min(items));
    number(fmt::format("len({})", subject), std::ssize(items));
    choice(subject, fmt::to_string(items), /*is_last_resort=*/true);
  }

  void add_attribute(const std::string& attribute, const std::string& name) {
    const Datum value = ops::read_operand(node_, attribute, facts_).value_or(Datum());
    const auto is_integer = [](const Datum& item) { return item.get<std::int64_t>() != nullptr; };
    const std::string text = to_string(value, facts_.dims());
    if (is_integer(value)) {
      const std::optional<std::int64_t> rank =
          node_.input(0) ? facts_.of(*node_.input(0)).rank() : std::nullopt;
      if (rank && ops::OperandInfo(ops::info_of(node_), attribute).has(ops::kAxes)) {
        const char* relation = *value.integer() == *rank - 1 ? "==" : "!=";
        features_.push_back(
            {name + " is last", Kind::Choice,
             fmt::format("{} {} {}.rank - 1", name, relation, line_.inputs[0].name)});
      }
      number(name, *value.integer());
    } else if (value.list() && std::ranges::all_of(*value.list(), is_integer)) {
      const std::vector<std::int64_t> items = analysis::integers_in(value);
      integers(name, items);
      if (attribute == "pads") add_symmetry(name, items);
    } else if (value.get<std::string>()) {
      if (is_plain_word(text)) choice(name, fmt::format(R"("{}")", text));
    } else if (value.get<ir::DType>() || std::isfinite(value.number().value_or(NAN))) {
      choice(name, text);
    }
  }

  void add_symmetry(const std::string& name, const std::vector<std::int64_t>& pads) {
    const std::size_t half = pads.size() / 2;
    const bool is_even = std::equal(pads.begin(), pads.begin() + half, pads.begin() + half);
    features_.push_back(
        {name + " are even", Kind::Choice,
         fmt::format("{0}[:len({0}) // 2] {1} {0}[len({0}) // 2:]", name, is_even ? "==" : "!=")});
  }

  void add_type(const std::string& name, const ir::Type& type) {
    if (type.kind != ir::Type::Kind::Tensor) return;
    if (type.dtype != ir::DType::Unknown) choice(name + ".dtype", ir::info(type.dtype).name);
    if (type.shape) number(name + ".rank", std::ssize(*type.shape));
  }

  void add_input(const Line::Input& input, const ir::Value* value) {
    const std::string& name = input.name;
    if (input.is_optional) {
      features_.push_back(
          {name + " is none", Kind::Choice, name + (value ? " is not none" : " is none")});
    }
    flag(fmt::format("const({})", name), !value || facts_.of(*value).constant);
    if (!value) return;
    if (specimen_.is_carried(*value) && is_plain_word(value->producer->op->full_name()))
      choice(fmt::format("made_by({})", name),
             fmt::format(R"("{}")", value->producer->op->full_name()));
    const analysis::Fact& fact = facts_.of(*value);
    const auto elements = operand_elements(fact);
    if (!elements) return;
    const std::string subject = fmt::format("elements({})", name);
    if (ir::is_float(fact.type.dtype)) {
      const double only = ir::to_double(elements->front());
      if (!std::isnan(only)) choice(subject, fmt::format("[{}]", only));
    } else if (const auto items = fact.integers(); items && ir::is_integer(fact.type.dtype)) {
      integers(subject, *items);
    }
  }

  void add_sizes(const std::string& name, const ir::Value& value) {
    const analysis::Fact& fact = facts_.of(value);
    if (!fact.type.shape) return;
    if (!fact.constant) flag(fmt::format("static({}.shape)", name), !has_open_size(fact.type, 0));
    if (const std::int64_t largest = largest_size(fact.type); largest > 0)
      number(fmt::format("max(n for n in {}.shape if static(n))", name), largest, Kind::Size);
    const ir::Shape& shape = *fact.type.shape;
    if (!shape.empty() && shape[0].is_constant())
      number(name + ".shape[0]", shape[0].value(), Kind::Size);
    if (const auto sizes = fact.static_shape())
      choice(name + ".shape", fmt::to_string(*sizes), /*is_last_resort=*/true);
  }

  void add_broadcast() {
    if (!ops::has(node_, ops::kBroadcasting) || !node_.input(0) || !node_.input(1)) return;
    const auto first = facts_.of(*node_.input(0)).static_shape(),
               second = facts_.of(*node_.input(1)).static_shape();
    if (!first || !second) return;
    features_.push_back({line_.output + " broadcasts", Kind::Choice,
                         fmt::format("{}.shape {} {}.shape", line_.inputs[0].name,
                                     first == second ? "==" : "!=", line_.inputs[1].name)});
  }

  const ir::Node& node_;
  const Line& line_;
  Specimen& specimen_;
  analysis::Facts& facts_;
  std::vector<Feature>& features_;
  std::vector<std::pair<std::string, const ir::Value*>> tensors_;
};

/// Its names start with `prefix`.
Line line_for(const ir::Node& node, std::string output, const std::string& prefix) {
  const std::optional<ir::Schema>& schema = node.op->schema;
  const bool is_dotted = RE2::FullMatch(node.op->domain, R"(([a-z_]\w*(\.[a-z_]\w*)*)?)");
  Line line{.op = is_dotted ? node.op->full_name()
                            : fmt::format(R"("{}".{})", node.op->domain, node.op->type),
            .output = std::move(output),
            .has_more_outputs = !schema || schema->max_outputs() > 1};
  while (line.output_place + 1 < node.outputs.size() && !node.output(line.output_place))
    ++line.output_place;
  const std::size_t most = schema ? schema->max_inputs() : node.inputs.size();
  for (std::size_t i = 0; i < std::min(most, kMostNamedInputs); ++i) {
    line.inputs.push_back({prefix + (i == 0 ? "x" : fmt::format("x{}", i + 1)),
                           schema ? i >= schema->min_inputs() : !node.input(i)});
  }
  line.has_more_inputs = !schema || most > kMostNamedInputs;
  if (schema) {
    for (const std::string& name : schema->attribute_names())
      line.attributes.emplace_back(name, prefix + name);
  }
  return line;
}

/// Gives one name to each value that two of the nodes have.
void link(const Nodes& nodes, std::vector<Line>& lines) {
  for (std::size_t reader = 1; reader < nodes.size(); ++reader) {
    for (std::size_t i = 0; i < lines[reader].inputs.size(); ++i) {
      const ir::Value* value = nodes[reader]->input(i);
      Line::Input& input = lines[reader].inputs[i];
      for (std::size_t earlier = 0; value && earlier < reader && !input.is_link; ++earlier) {
        const ir::Node& other = *nodes[earlier];
        Line& line = lines[earlier];
        const std::size_t place = std::ranges::find(other.inputs, value) - other.inputs.begin();
        if (value->producer == &other) {
          line.output_place = std::ranges::find(other.outputs, value) - other.outputs.begin();
          input = {line.output, /*is_optional=*/false, /*is_link=*/true};
        } else if (place < std::min(other.inputs.size(), line.inputs.size())) {
          input = line.inputs[place] = {line.inputs[place].name, false, true};
        }
      }
    }
  }
}

std::string text_of(const Line& line, std::string_view used) {
  const auto is_used = [&](const std::string& name) {
    return RE2::PartialMatch(used, fmt::format(R"((^|[^\w."]){}\b)", RE2::QuoteMeta(name)));
  };
  std::vector<std::string> words;
  std::size_t needed = 0;
  for (const auto& [name, is_optional, is_link] : line.inputs) {
    const bool is_named = is_link || is_used(name);
    words.push_back((is_named ? name : "_") + (is_optional ? "?" : ""));
    if (is_named) needed = words.size();
  }
  words.resize(needed);
  if (needed < line.inputs.size() || line.has_more_inputs) words.emplace_back("*_");
  for (const auto& [attribute, name] : line.attributes) {
    if (is_used(name)) words.push_back(fmt::format("{}={}", attribute, name));
  }
  words.emplace_back("**_");
  std::string outputs = line.output + (line.has_more_outputs ? ", *_" : "");
  for (std::size_t i = 0; i < line.output_place; ++i) outputs.insert(0, "_?, ");
  return fmt::format("{} = {}({})", outputs, line.op, fmt::join(words, ", "));
}

}  // namespace

const Feature* Description::find(std::string_view subject) const {
  const auto found = std::ranges::find(features, subject, &Feature::subject);
  return found == features.end() ? nullptr : &*found;
}

std::string Description::pattern(std::string_view used) const {
  std::vector<std::string> texts;
  for (const Line& line : lines) texts.push_back(text_of(line, used));
  return fmt::to_string(fmt::join(texts, "; "));
}

std::string kind_of(const ir::Node& node, Specimen& specimen) {
  std::string kind = fmt::format("{} {}", node.op->full_name(),
                                 node.op->schema ? node.op->schema->since() : node.op->opset);
  for (const ir::Attribute& attribute : node.attributes) {
    if (attribute.all<const ir::Graph*>().empty()) kind += ir::encode_attribute(attribute);
  }
  ir::for_each_subgraph(node, [&](const ir::Graph& graph) {
    for (const ir::Node& inner : graph) {
      if (!inner.is("Constant")) kind += kind_of(inner, specimen);
    }
  });
  for (const ir::Value* input : node.inputs) {
    kind += fmt::format("<{}", std::ranges::find(node.inputs, input) - node.inputs.begin());
    if (input) kind += kind_of_value(*input, specimen);
    if (input && specimen.is_carried(*input)) kind += input->producer->op->type;
  }
  for (const ir::Value* output : node.outputs)
    kind += ">" + (output ? kind_of_value(*output, specimen) : "");
  return kind;
}

Description describe(const Example& example) {
  const Nodes& nodes = example.nodes;
  const bool is_single = nodes.size() == 1;
  Description description;
  for (char letter = 'a'; const ir::Node* node : nodes) {
    const std::string name(1, letter++);
    description.lines.push_back(is_single ? line_for(*node, "y", "")
                                          : line_for(*node, name, name + "_"));
    description.kind += kind_of(*node, *example.specimen);
  }
  link(nodes, description.lines);
  for (std::size_t i = 0; i < nodes.size(); ++i)
    Describer(*nodes[i], description.lines[i], *example.specimen, description.features).run();
  if (is_single && nodes[0]->op->schema)
    description.features.push_back(
        {std::string(kOpset), Kind::Number, "", nodes[0]->op->schema->since()});
  description.structure = is_single ? description.lines[0].op : description.pattern("");
  return description;
}

std::string has_dtype(ir::DType dtype) {
  return fmt::format("any(t.dtype == {} for t in tensors)", ir::info(dtype).name);
}

std::string has_rank(std::size_t rank) {
  return fmt::format("any(t.rank == {} for t in tensors)", rank);
}

std::vector<ir::Type> computed_types(const ir::Node& node, const analysis::Facts& facts) {
  std::vector<ir::Type> types;
  for (const ir::Values* values : {&node.inputs, &node.outputs}) {
    for (const ir::Value* value : *values) {
      if (value && !facts.of(*value).constant &&
          facts.of(*value).type.kind == ir::Type::Kind::Tensor)
        types.push_back(facts.of(*value).type);
    }
  }
  return types;
}

Description describe_any(const ir::Node& node, Specimen& specimen) {
  std::set<std::string> guards;
  std::int64_t rank = 0, size = 0;
  for (const ir::Type& type : computed_types(node, specimen.facts())) {
    guards.insert(has_dtype(type.dtype));
    if (!type.shape) continue;
    guards.insert(has_rank(type.shape->size()));
    if (has_open_size(type, 0)) guards.emplace(kHasOpenSize);
    if (has_open_size(type, 1)) guards.emplace(kHasOpenInnerSize);
    rank = std::max<std::int64_t>(rank, std::ssize(*type.shape));
    size = std::max(size, largest_size(type));
  }
  Description description{
      .structure = std::string(kAnyOp),
      .features = {{std::string(kHighestRank), Kind::Size, "", rank},
                   {std::string(kLargestSize), Kind::Size, "", size},
                   {std::string(kOpset), Kind::Number, "", specimen.model().opset("")}}};
  for (const std::string& guard : guards)
    description.features.push_back({guard, Kind::Choice, guard});
  return description;
}

}  // namespace regraft::adapt
