// Finds what a converter refuses of a model, and why, in few calls.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "verify/adapt/converter.h"
#include "verify/adapt/draft.h"
#include "verify/adapt/evidence.h"

namespace regraft::adapt {

/// More nodes than this are no pattern, but the converter's trouble with a whole model.
constexpr std::size_t kMostNeighbours = 8;

/// Some nodes that fail.
struct Finding {
  Example place;  ///< In the whole model.
  Example alone;  ///< As a model of their own.
  Answer answer;
};

class Inquiry {
 public:
  Inquiry(Converter& converter, Evidence& evidence, verify::Context& context)
      : converter_(converter), evidence_(evidence), context_(context) {}

  // find.cc

  /// The first node that fails by itself, of the kinds of which nothing is known. `message` is the
  /// converter's about the whole model.
  std::optional<Finding> find_node(const std::shared_ptr<Specimen>& specimen,
                                   const std::string& message);
  /// The fewest of these nodes that fail together.
  std::optional<Finding> find_neighbours(const std::shared_ptr<Specimen>& specimen, Nodes nodes);
  /// Nothing if they pass, which is noted, or cannot be cut out.
  std::optional<Finding> try_apart(const std::shared_ptr<Specimen>& specimen, const Nodes& nodes);

  /// Whether the model fails, although each of its nodes passes.
  bool fails_together(const std::shared_ptr<Specimen>& specimen);

  // understand.cc

  /// Returns the limit that the finding is under from now on.
  const Limit& understand(const Finding& finding);
  /// Asks about a lone Relu. If that needs other versions than the model's, the draft gets them.
  /// Returns the Relu if none helps.
  std::optional<Finding> learn_versions(const ir::Model& model, Draft& draft);
  /// Whether the nodes pass once the results between them are not declared.
  bool is_for_value_info(const Finding& finding);
  /// Tries the limit's smallest model without the nodes that only serve the others.
  void strip(Limit& limit);

 private:
  /// The part as a model, and the answer. Nothing if it is no valid model.
  std::optional<Finding> ask(const std::optional<Part>& part);
  std::optional<Finding> try_together(const std::shared_ptr<Specimen>& specimen, Nodes nodes);
  std::optional<Finding> first_failing(const std::shared_ptr<Specimen>& specimen,
                                       const Nodes& suspects);
  Nodes suspects_among(const std::shared_ptr<Specimen>& specimen, const Nodes& nodes);
  Finding blame(Finding finding);

  const Limit* find_limit_on_any_op(const Finding& finding);
  std::optional<Finding> probe(const Part& part);
  const Limit* find_bound(std::string_view subject, const std::vector<std::int64_t>& steps,
                          const std::function<Part(std::int64_t)>& part_at);
  const Limit* find_property(const std::string& guard, const Part& part);
  const Limit* find_dtype(ir::DType dtype, const ir::Model& like);
  void refine(Limit& limit, std::vector<Example> pool);
  /// Whether it has failed; nothing if it cannot be asked.
  std::optional<bool> test(Limit& limit, const Example& example);

  Converter& converter_;
  Evidence& evidence_;
  verify::Context& context_;
  std::size_t false_hints_ = 0;
};

}  // namespace regraft::adapt
