// The results to expect of a model that differs from the original on request.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/edit/requested_change.h"
#include "verify/models/reference.h"
#include "verify/models/samples.h"

namespace regraft::verify {

class Expectation {
 public:
  /// None of the changes may be `Specialized` or `Ends`, and only the first a `Cut`. They and the
  /// context must outlive this.
  Expectation(Context& context, ir::Model original, Form form,
              std::span<const engine::RequestedChange> requested_changes,
              const CompareOptions& options);
  Expectation(const Expectation&) = delete;
  Expectation& operator=(const Expectation&) = delete;

  const std::string& obstacle() const { return reference_.obstacle(); }
  /// What is not compared, for the user to read.
  const std::vector<std::string>& notes() const { return notes_; }
  Tolerance widened(Tolerance tolerance) const;

  /// For the models that have the interface of `stand_in`, which is the model after `step`.
  Reference after(std::size_t step, const ir::Model& stand_in) const;

 private:
  /// What the original calls the tensor that has this name after `step`.
  std::string origin(std::string name, std::size_t step) const;
  ir::Model with_inner_outputs(ir::Model model) const;
  Sample sample_of(Feeding feeding, std::span<const analysis::RuntimeValue> outputs) const;
  /// Runs the original on values that its retyped inputs hold in both types.
  Sample run(Feeding feeding);
  void add_batch(std::size_t step, const engine::RequestedChange::Freed& freed,
                 const CompareOptions& options);

  std::span<const engine::RequestedChange> requested_changes_;
  bool has_retyped_;
  ir::Model original_;
  Reference reference_;
  std::unique_ptr<analysis::Session> session_;
  std::multimap<std::size_t, Sample> samples_;  ///< By the step from which on they apply.
  std::vector<std::string> notes_;
};

}  // namespace regraft::verify
