// Makes a model's inputs from a recipe, and from what the user gives.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "graph/execute/runner.h"
#include "graph/ir/model.h"
#include "graph/support/dice.h"
#include "regraft/compare.h"
#include "verify/inputs/axes.h"
#include "verify/inputs/given.h"
#include "verify/inputs/hints.h"
#include "verify/inputs/roles.h"

namespace regraft::verify {

struct Feeding {
  std::string sizes;  ///< `batch=2, seq=3`; empty if none is open.
  analysis::Session::Inputs inputs;
  Recipe recipe;
  /// Whether a verdict needs this run. The others are made as far as the budget goes.
  bool is_required = true;
  bool is_empty = false;  ///< An open axis that is no cache has the size 0.
};

class Feeder {
 public:
  struct Input {
    std::string name;
    ir::Type type;  ///< Its symbols are places in `axes().all()`.
    InputRole role;
    ir::TensorRef given;
  };

  /// One for each sample that `options` give, or else one. Throws `Error` if the options do not fit
  /// the model's inputs. The model must outlive them.
  static std::vector<Feeder> for_samples(const ir::Model& model, const CompareOptions& options);

  /// Throws `RuntimeError` for an input that nothing can be made up for.
  Feeding make(const Recipe& recipe) const;
  /// In bytes, of the largest tensor that the model then computes, as far as its facts tell.
  double largest_tensor(const Recipe& recipe) const;

  std::span<const Input> inputs() const { return inputs_; }
  /// A file of the user's sample; empty if there is none.
  const std::filesystem::path& source() const { return source_; }
  const OpenAxes& axes() const { return axes_; }
  const Hints& hints() const { return knowledge_->hints; }

 private:
  struct Knowledge {
    explicit Knowledge(const ir::Model& source);

    const ir::Model& model;
    analysis::Facts facts;
    Hints hints;
    std::set<std::pair<int, ir::Shape>> tensors;  ///< The bits of an element, and the shape.
  };

  Feeder(const ir::Model& model, const CompareOptions& options);
  Input& add_input(const ir::Declaration& declaration);
  ir::Type with_open_axes(ir::Type type, const ir::Type& known, const Input& input,
                          std::span<const std::string> names);
  Input& input_named(const std::string& name, const std::filesystem::path& file);
  void give(const std::string& name, const GivenArray& array);
  void pin(Input& input, const std::vector<std::int64_t>& shape, const std::filesystem::path& file);
  analysis::RuntimeValue make_value(const Input& input, const ir::Type& type, const Recipe& recipe,
                                    std::span<const std::int64_t> sizes, Dice& dice) const;

  std::shared_ptr<Knowledge> knowledge_;
  std::vector<Input> inputs_;
  OpenAxes axes_;
  std::filesystem::path source_;
};

}  // namespace regraft::verify
