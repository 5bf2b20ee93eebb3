#include "verify/ranges/range_samples.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "engine/edit/ports.h"
#include "graph/io/load.h"
#include "graph/support/dice.h"
#include "verify/models/reference.h"

namespace regraft::verify {
namespace {

using Feeds = analysis::Session::Feeds;

/// Null if the tensor has another shape, or elements that the declared type lacks.
ir::TensorRef fitted(const ir::TensorRef& tensor, std::string_view declaration) {
  const ir::Type type = ir::declared_type(declaration);
  const auto takes = [](ir::Dim dim, std::int64_t size) { return !dim.is_known() || dim == size; };
  if (type.shape && !std::ranges::equal(*type.shape, tensor->dims, takes)) return nullptr;
  if (type.dtype == tensor->dtype) return tensor;
  if (!ir::Elements::readable(tensor->dtype) || !ir::Elements::readable(type.dtype)) return nullptr;
  const ir::Elements elements(*tensor);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) numbers.push_back(elements[i]);
  return ir::make_tensor(type.dtype, tensor->dims, numbers);
}

/// A sample of the model as it was loaded, for the model as it is.
std::optional<Feeds> carried_over(const Feeds& sample, const ir::Model& model,
                                  const Renames& renames) {
  std::map<std::string, ir::TensorRef> given;
  for (const auto& [name, tensor] : sample)
    given[renames.contains(name) ? renames.at(name) : name] = tensor;
  Feeds feeds;
  for (const auto& [input, declaration] : engine::inputs_of(model)) {
    const auto found = given.find(input->name);
    if (found == given.end() && input->has_initializer()) continue;
    ir::TensorRef tensor = found == given.end() ? nullptr : fitted(found->second, declaration);
    if (!tensor) return std::nullopt;
    feeds.emplace_back(input->name, std::move(tensor));
  }
  return feeds;
}

Samples fitting_samples(const ir::Model& model, const CompareOptions& options,
                        const Renames& renames) {
  try {
    if (renames.empty()) return sample_inputs(model, options);
  } catch (const analysis::Aborted&) {
    throw;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): they may fit the inputs as they were.
  }
  Samples samples;
  for (const Feeds& sample : sample_inputs(ir::reload_model(model), options)) {
    if (auto feeds = carried_over(sample, model, renames)) samples.push_back(std::move(*feeds));
  }
  if (!samples.empty()) return samples;
  return sample_inputs(model, {.on_wait = options.on_wait});
}

/// The numbers of rows of the tables that Gathers pick from.
std::set<std::int64_t> table_sizes(const ir::Model& model, const analysis::Facts& facts) {
  std::set<std::int64_t> sizes;
  model.for_each_node([&](const ir::Node& node) {
    if (!node.is("Gather") || !node.input(0) || node.integer("axis", 0) != 0) return;
    const auto shape = facts.of(*node.input(0)).static_shape();
    if (shape && shape->size() == 2) sizes.insert(shape->front());
  });
  return sizes;
}

/// The size of the vocabulary; nothing unless the tensor looks like token ids.
std::optional<std::int64_t> vocabulary_of(const ir::Tensor& tensor,
                                          const std::set<std::int64_t>& tables) {
  constexpr std::int64_t kSmallestVocabulary = 256;
  if (!ir::is_integer(tensor.dtype) || tensor.dims.empty()) return std::nullopt;
  const ir::Elements ids(tensor);
  double highest = 0;
  for (std::int64_t i = 0; i < ids.size(); ++i) highest = std::max(highest, ir::to_double(ids[i]));
  const auto table =
      std::ranges::find_if(tables, [&](std::int64_t rows) { return rows > highest; });
  if (highest < kSmallestVocabulary || table == tables.end()) return std::nullopt;
  return *table;
}

/// The ids that begin and end a text. A negative one counts from the end of the vocabulary.
struct Delimiters {
  std::int64_t first, last;
};
constexpr auto kUsualDelimiters = std::to_array<Delimiters>({{0, 1}, {1, 2}, {101, 102}, {-2, -1}});

/// Between the delimiters, low ids are the most frequent, by Zipf's law. Null if the type is too
/// narrow for them.
ir::TensorRef like_text(const ir::Tensor& ids, std::int64_t vocabulary, Delimiters delimiters,
                        Dice& dice) {
  const std::int64_t length = ids.dims.back();
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < ids.size(); ++i) {
    const auto word = static_cast<std::int64_t>(std::pow(vocabulary, dice.real(0, 1)));
    const std::int64_t id = i % length == length - 1 ? delimiters.last
                            : i % length == 0        ? delimiters.first
                                                     : word;
    numbers.emplace_back((id + vocabulary) % vocabulary);
  }
  return ir::make_tensor(ids.dtype, ids.dims, numbers);
}

/// The largest activations of a language model come from its special and most frequent tokens,
/// which random ids miss: at the end of a text, Flan-T5's are a hundred times the others.
void add_texts(Samples& samples, const std::set<std::int64_t>& tables) {
  // The sample that comes nearest to this many tokens is the model for the new ones.
  constexpr double kWantedTokens = 64;
  std::map<double, Feeds> by_distance;
  for (const Feeds& sample : samples) {
    for (const auto& [name, tensor] : sample) {
      if (vocabulary_of(*tensor, tables))
        by_distance.emplace(std::abs(std::log(tensor->size() / kWantedTokens)), sample);
    }
  }
  if (by_distance.empty()) return;
  Dice dice(0);
  for (const Delimiters delimiters : kUsualDelimiters) {
    for (auto& [name, tensor] : samples.emplace_back(by_distance.begin()->second)) {
      const std::optional<std::int64_t> vocabulary = vocabulary_of(*tensor, tables);
      ir::TensorRef text = vocabulary ? like_text(*tensor, *vocabulary, delimiters, dice) : nullptr;
      if (text) tensor = std::move(text);
    }
  }
}

}  // namespace

Samples range_samples(const ir::Model& model, const analysis::Facts& facts,
                      const CompareOptions& options, const Renames& renames) {
  Samples samples = fitting_samples(model, options, renames);
  add_texts(samples, table_sizes(model, facts));
  return samples;
}

}  // namespace regraft::verify
