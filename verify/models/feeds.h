// Seeded inputs for a model.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/execute/runner.h"
#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/models/input_roles.h"

namespace regraft::verify {

enum class Values : std::uint8_t {
  Plain,      ///< Around 0, as a trained network expects.
  Wide,       ///< Far enough to reach the bounds of clamps, with some 0, 1 and -1.
  Positive,   ///< For roots and logarithms. Integers are 0 or 1, which nearly any use takes.
  Large,      ///< Beyond what the narrow types hold.
  NonFinite,  ///< With infinities and NaN.
};

/// How to make the inputs of one run.
struct Recipe {
  Values values = Values::Plain;
  /// For an open dimension that is some input's first, and for the first of the others.
  std::int64_t batch = 1, size = 1;
  std::int64_t step = 0;  ///< From each of those others to the next.
  /// A dimension that only masks have is the sum of the others, as it is beside a cache.
  bool masks_span_all = false;
  std::map<std::string, std::int64_t> named;  ///< Overrides all that.
  std::uint64_t entry = 0;  ///< Other values at the same sizes, for the next entry of a batch.
};

/// From the smallest sizes up to those that a deep convolutional network needs.
std::vector<Recipe> usual_recipes();

struct Feeding {
  std::string sizes;  ///< `batch=2, seq=3`; empty if none is open.
  analysis::Session::Feeds feeds;
};

class Feeder {
 public:
  /// Throws `Error` if the options do not fit the model's inputs.
  Feeder(const ir::Model& model, const CompareOptions& options);

  /// Throws `RuntimeError` for an input that nothing can be made up for.
  Feeding make(const Recipe& recipe) const;

 private:
  struct Input {
    std::string name;
    ir::Type type;  ///< Its symbols are places in `symbols_`.
    InputRole role;
    ir::TensorRef given;
  };
  struct Symbol {
    std::string name;
    bool is_batch = false;
    bool is_of_masks = true;
    std::optional<std::int64_t> pinned;
  };

  void add_input(const ir::Value& value, analysis::Facts& facts);
  Input& input_named(const std::string& name);
  void pin(Input& input, const std::vector<std::int64_t>& shape);
  std::vector<std::int64_t> choose_sizes(const Recipe& recipe) const;

  std::string model_name_;
  std::vector<Input> inputs_;
  std::vector<Symbol> symbols_;
};

}  // namespace regraft::verify
