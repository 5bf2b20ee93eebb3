#include "verify/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/runtime.h"
#include "ir/encode.h"
#include "ir/inference.h"

namespace regraft::verify {
namespace {

using analysis::Session;

/// What a caller sees of a model.
auto interface_of(const ir::Model& model) {
  const ir::Graph& graph = model.main_graph();
  std::vector<std::pair<std::string, std::string>> declarations;
  for (const auto& [value, body] : graph.inputs) {
    if (value->graph && !model.is_fixed(*value)) declarations.emplace_back(value->name, body);
  }
  for (std::size_t i = 0; i < graph.results->inputs.size(); ++i) {
    declarations.emplace_back(graph.results->inputs[i]->name, graph.output_declarations[i]);
  }
  return declarations;
}

/// Integers are small and not negative, so that they can be indices.
ir::TensorRef random_tensor(ir::DType dtype, std::vector<std::int64_t> dims, std::mt19937& random) {
  const auto count = static_cast<std::size_t>(ir::element_count(dims).value_or(0));
  if (dtype == ir::DType::String)
    return ir::make_tensor(std::move(dims), std::vector<std::string>(count, "1"));
  std::vector<ir::Number> numbers(count);
  for (ir::Number& number : numbers) {
    number = ir::is_float(dtype) ? ir::Number(std::uniform_real_distribution(-4.0, 4.0)(random))
                                 : static_cast<std::int64_t>(random() % 2);
  }
  return ir::make_tensor(dtype, std::move(dims), numbers);
}

/// Every dimension that the model leaves open gets `open_size`.
Session::Feeds make_feeds(const ir::Model& model, std::int64_t open_size) {
  std::mt19937 random(open_size);
  Session::Feeds feeds;
  for (const auto& [value, body] : model.main_graph().inputs) {
    if (value->initializer) continue;
    const ir::Type type = ir::declared_type(body, [](std::string_view) { return ir::Dim(); });
    std::vector<std::int64_t> dims;
    for (const ir::Dim dim : type.shape.value_or(ir::Shape{ir::Dim()}))
      dims.push_back(dim.is_constant() ? dim.value() : open_size);
    ir::TensorRef tensor = random_tensor(type.dtype, std::move(dims), random);
    if (!tensor)
      throw analysis::RuntimeError(
          fmt::format("no values can be made up for input '{}'", value->name));
    feeds.emplace_back(value->name, std::move(tensor));
  }
  return feeds;
}

std::string tensor_difference(const ir::Tensor& want, const ir::Tensor& got, Fidelity fidelity) {
  if (want.dtype != got.dtype || want.dims != got.dims) {
    return fmt::format("is {}{} instead of {}{}", ir::info(got.dtype).name, got.dims,
                       ir::info(want.dtype).name, want.dims);
  }
  if (!ir::is_float(want.dtype)) return ir::identical(want, got) ? "" : "has other values";
  const ir::Elements wanted(want);
  const ir::Elements found(got);
  double largest = 0;
  for (std::int64_t i = 0; i < wanted.size(); ++i) {
    if (std::isfinite(ir::to_double(wanted[i])))
      largest = std::max(largest, std::abs(ir::to_double(wanted[i])));
  }
  constexpr double kRelativeTolerance = 1e-5;
  const double tolerance =
      fidelity == Fidelity::Exact
          ? 0
          : std::max(kRelativeTolerance * largest, 2 * ir::float_spacing(want.dtype, largest));
  for (std::int64_t i = 0; i < wanted.size(); ++i) {
    const double a = ir::to_double(wanted[i]);
    const double b = ir::to_double(found[i]);
    if (a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance) continue;
    return fmt::format("has {} instead of {} at element {}", b, a, i);
  }
  return {};
}

std::string output_difference(const ir::Model& model, std::string_view original,
                              std::string_view result, Fidelity fidelity) {
  std::string cannot_run;
  bool has_run = false;
  for (const std::int64_t open_size : {1, 2, 3, 4}) {
    Session::Feeds feeds;
    std::vector<ir::TensorRef> wanted;
    try {
      feeds = make_feeds(model, open_size);
      wanted = Session(original).run(feeds);
    } catch (const analysis::RuntimeError& error) {
      cannot_run = error.what();  // It need not take every size.
      continue;
    }
    has_run = true;
    const std::vector<ir::TensorRef> found = Session(result).run(feeds);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const std::string difference = tensor_difference(*wanted[i], *found[i], fidelity);
      if (!difference.empty())
        return fmt::format("output '{}' {}", model.main_graph().results->inputs[i]->name,
                           difference);
    }
  }
  return has_run ? "" : "the original does not run: " + cannot_run;
}

}  // namespace

std::string find_difference(const ir::Model& original, const ir::Model& result, Fidelity fidelity) {
  const std::string before = ir::encode_model(original);
  const std::string after = ir::encode_model(result);
  if (const std::string problem = ir::check_model(before); !problem.empty())
    return "the original is not valid: " + problem;
  if (const std::string problem = ir::check_model(after); !problem.empty())
    return "the result is not valid: " + problem;
  if (interface_of(original) != interface_of(result))
    return "the inputs or outputs are declared otherwise";
  try {
    return output_difference(original, before, after, fidelity);
  } catch (const analysis::RuntimeError& error) {
    return fmt::format("the result does not run: {}", error.what());
  }
}

}  // namespace regraft::verify
