// Puts constants that the user gives in the place of named tensors.

#include <absl/strings/charconv.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/edit/plan.h"
#include "engine/passes/contradictions.h"
#include "engine/passes/pass.h"
#include "engine/passes/surgery.h"
#include "graph/io/npy.h"
#include "graph/ir/interface.h"
#include "graph/support/number.h"

namespace regraft::engine {
namespace {

using ir::DType;
using ir::Number;
using ir::Value;

/// A tensor that one number is to fill is built in memory.
constexpr std::int64_t kMostElements = std::int64_t{1} << 26U;

/// A number or an array, before the type that it has to fit is known.
struct Literal {
  std::string name;
  std::optional<Span> place;  ///< In a target file.
  std::vector<std::int64_t> dims;
  std::vector<Number> numbers;
  std::string problem;  ///< Why it is not a number or an array.
};

/// Throws `Refusal`.
Number parse_literal_number(std::string_view text) {
  if (text == "true" || text == "false") return std::int64_t{text == "true" ? 1 : 0};
  // `from_chars` reads JSON's common `Infinity` and `NaN`, but not YAML's `.inf` and `.nan`.
  std::string word(text.substr(text.starts_with('+') ? 1 : 0));
  if (word.ends_with(".inf") || word.ends_with(".nan")) word.erase(word.size() - 4, 1);
  if (const auto integer = parse_number<std::int64_t>(word); integer && word != "-0")
    return *integer;
  if (const auto natural = parse_number<std::uint64_t>(word)) return *natural;
  double real = 0;
  const auto [end, problem] = absl::from_chars(word.data(), word.data() + word.size(), real);
  if (problem == std::errc::invalid_argument || end != word.data() + word.size())
    throw Refusal("it is not a number, true or false, or an array of them");
  // What is too small for a double has become 0.
  if (problem == std::errc::result_out_of_range && std::abs(real) > 1)
    throw Refusal(fmt::format("{} is out of range", text));
  // An integer just below the lowest int64 must not round up to it.
  const bool is_whole = word.find_first_not_of("-0123456789") == std::string::npos;
  return is_whole && real == -0x1p63 ? std::nextafter(real, -0x1p64) : real;
}

/// Throws `Refusal`.
void read_elements(const Yaml& yaml, std::size_t axis, Literal& entry) {
  if (!yaml) throw Refusal("it is not JSON");
  if (std::ssize(entry.numbers) >= kMostElements)
    throw Refusal(fmt::format("it has more than {} elements", kMostElements));
  const std::vector<Yaml> items = yaml.is_list() ? yaml.items() : std::vector<Yaml>();
  if (yaml.is_list() != (axis < entry.dims.size()) ||
      (yaml.is_list() && std::ssize(items) != entry.dims[axis])) {
    throw Refusal("its rows differ in length");
  }
  if (!yaml.is_list()) entry.numbers.push_back(parse_literal_number(yaml.span().text()));
  for (const Yaml& item : items) read_elements(item, axis + 1, entry);
}

Literal read_entry(std::string name, const Yaml& yaml) {
  constexpr std::size_t kHighestRank = 32;
  Literal entry{.name = std::move(name)};
  for (Yaml level = yaml; level.is_list() && entry.dims.size() < kHighestRank;) {
    const std::vector<Yaml> items = level.items();
    entry.dims.push_back(std::ssize(items));
    level = items.empty() ? Yaml() : items.front();
  }
  try {
    read_elements(yaml, 0, entry);
  } catch (const Refusal& problem) {
    entry.problem = problem.what();
  }
  return entry;
}

Literal read_array(std::string name, const Source& source) {
  const ir::TensorRef array = ir::load_npy(source);
  Literal entry{.name = std::move(name), .dims = array->dims};
  if (array->size() > kMostElements) {
    entry.problem = fmt::format("it has more than {} elements", kMostElements);
    return entry;
  }
  if (!ir::Elements::readable(array->dtype)) {
    entry.problem = fmt::format("it holds {}, and not real numbers", ir::info(array->dtype).name);
    return entry;
  }
  const ir::Elements elements(*array);
  for (std::int64_t i = 0; i < elements.size(); ++i) entry.numbers.push_back(elements[i]);
  return entry;
}

/// Null if a number does not fit the type. A complex tensor gets them as its real parts.
ir::TensorRef make_constant(DType dtype, const std::vector<std::int64_t>& dims,
                            const std::vector<Number>& numbers) {
  if (ir::info(dtype).family != ir::Family::Complex) return ir::make_tensor(dtype, dims, numbers);
  std::vector<Number> parts;
  for (const Number& number : numbers) parts.insert(parts.end(), {number, 0.0});
  const ir::TensorRef real = ir::make_tensor(
      dtype == DType::Complex64 ? DType::Float32 : DType::Float64, {std::ssize(parts)}, parts);
  return real ? ir::make_tensor(dtype, dims, real->payload) : nullptr;
}

class Replacer {
 public:
  explicit Replacer(Editor& editor)
      : editor_(editor), facts_(editor.facts()), tensors_(editor.model()) {}

  void check(const Literal& entry) {
    try {
      const Value& value = find(entry.name);
      Replacement replacement{&value, constant_for(entry, value)};
      const std::string reason =
          editor_.dry_run(*value.graph, [&](InterfaceEdit& edit) { describe(replacement, edit); });
      if (!reason.empty()) throw Refusal(reason);
      replacements_.push_back(std::move(replacement));
    } catch (const Refusal& problem) {
      const std::string message =
          fmt::format("cannot replace '{}': {}", entry.name, problem.what());
      errors_.push_back(
          entry.place ? locate(*entry.place, message)
                      : Diagnostic{.message = message, .file = editor_.model().source.string()});
    }
  }

  void run(const Author& author) {
    if (!errors_.empty()) throw Error(std::move(errors_));
    for (const Replacement& replacement : replacements_) {
      const Value& value = *replacement.value;
      if (!value.graph) continue;  // It only fed a tensor that has been replaced.
      const bool leaves_interface = is_interface(value);
      const std::string name = value.name;
      editor_.change_interface(author, *value.graph,
                               [&](InterfaceEdit& edit) { describe(replacement, edit); });
      editor_.record_requested_change(RequestedChange::Specialized());
      if (leaves_interface)
        editor_.note_interface_change(
            fmt::format("Input '{}' is now a constant, and no longer an input.", name));
    }
  }

 private:
  struct Replacement {
    const Value* value;
    ir::TensorRef constant;
  };

  bool is_interface(const Value& value) const {
    return analysis::is_model_input(value) && !editor_.model().is_fixed(value);
  }

  void describe(const Replacement& replacement, InterfaceEdit& edit) const {
    edit.bind("tensor", replacement.value);
    edit.replace(*replacement.value, edit.add_constant(replacement.constant));
    if (is_interface(*replacement.value)) edit.remove_input(*replacement.value);
  }

  const Value& find(const std::string& name) const {
    if (const Value* value = tensors_.find(name)) return *value;
    throw Refusal("there is no such tensor" + tensors_.advice(name));
  }

  /// Inference comes first; what the file declares fills its gaps.
  analysis::Fact fact_of(const Value& value) const {
    analysis::Fact fact = facts_.of(value);
    const std::vector<ir::Declaration>& inputs = value.graph->inputs;
    const auto input = std::ranges::find(inputs, &value, &ir::Declaration::value);
    analysis::Fact declared{.type = input == inputs.end() ? facts_.declared(value)
                                                          : facts_.declared(input->body)};
    if (!fact.static_shape() && declared.static_shape() &&
        !contradicts(fact.type, declared.type, facts_.dims()))
      return declared;
    return fact;
  }

  ir::TensorRef constant_for(const Literal& entry, const Value& value) const {
    if (!entry.problem.empty()) throw Refusal("its value is not usable: " + entry.problem);
    const analysis::Fact fact = fact_of(value);
    const DType dtype = fact.type.dtype;
    const std::string type = facts_.to_string(fact.type);
    if (fact.type.kind != ir::Type::Kind::Tensor || dtype == DType::String ||
        dtype == DType::Unknown) {
      throw Refusal(fmt::format("its type is {}, and not a tensor of numbers", type));
    }
    const auto dims = fact.static_shape();
    if (!dims)
      throw Refusal(fmt::format(
          "it is {}, and a constant needs a concrete shape; pin it with --dim or --shape", type));
    const std::int64_t count = ir::element_count(*dims).value_or(kMostElements + 1);
    if (count > kMostElements)
      throw Refusal(fmt::format("it is {}, which is more than {} elements", type, kMostElements));
    if (!entry.dims.empty() && entry.dims != *dims && (count != 0 || !entry.numbers.empty())) {
      throw Refusal(fmt::format("it is {}, and the value has the shape {}", type, entry.dims));
    }
    if (ir::TensorRef tensor = make_constant(
            dtype, *dims,
            entry.dims.empty() ? std::vector(count, entry.numbers[0]) : entry.numbers)) {
      return tensor;
    }
    const Number misfit = *std::ranges::find_if(
        entry.numbers, [&](const Number& each) { return !make_constant(dtype, {}, {each}); });
    const double real = ir::to_double(misfit);
    const bool is_fraction =
        !ir::is_float(dtype) && std::isfinite(real) && std::trunc(real) != real;
    throw Refusal(fmt::format(
        "{} is {} {}", std::visit([](auto each) { return fmt::to_string(each); }, misfit),
        is_fraction ? "not a whole number, as it must be for" : "out of range for",
        ir::info(dtype).name));
  }

  Editor& editor_;
  analysis::Facts& facts_;
  NamedTensors tensors_;
  std::vector<Replacement> replacements_;
  std::vector<Diagnostic> errors_;
};

RunPass configure_replace_tensors(const Arguments& arguments) {
  std::vector<Literal> entries;
  for (const auto& [name, value] : arguments.written("").entries()) {
    entries.push_back(read_entry(std::string(name.text()), value));
    entries.back().place = name;
  }
  const auto& given = arguments.get<Constants>("");
  for (const auto& [name, json] : given.json) {
    if (given.arrays.contains(name))
      arguments.reject("", fmt::format("'{}' is given two values", name));
    // JSON is YAML. That it is neither is reported with the entry's other faults.
    Diagnostics syntax;
    entries.push_back(read_entry(
        name, Yaml::load(std::make_shared<matcher::SourceFile>("--const", json), syntax)));
  }
  for (const auto& [name, source] : given.arrays) entries.push_back(read_array(name, source));
  return [entries = std::move(entries)](Editor& editor, const Author& author) {
    Replacer replacer(editor);
    for (const Literal& entry : entries) replacer.check(entry);
    change_on_request(editor, "with these constants",
                      [&] { editor.defer_inference([&] { replacer.run(author); }); });
  };
}

OptionField constants_field() {
  return {[](const RewriteOptions& options) {
            return OptionValue(Constants{options.constants, options.constant_arrays});
          },
          [](RewriteOptions& options, OptionValue value) {
            options.constants = std::move(std::get<Constants>(value).json);
            options.constant_arrays = std::move(std::get<Constants>(value).arrays);
          }};
}

}  // namespace

Pass replace_tensors_pass() {
  return {
      .id = "replace-tensors",
      .why = "Puts the given constants in the place of named tensors.",
      .options =
          {{.initial = Constants(),
            .help =
                "For a tensor, the constant that replaces it: a number, nested lists or an array.",
            .flag = "--const",
            .form = "TENSOR=JSON|FILE.npy",
            .keyword = "constants",
            .field = constants_field()}},
      .configure = configure_replace_tensors,
      .runs_once = true,
      .order = 20};
}

}  // namespace regraft::engine
