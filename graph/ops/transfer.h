// What regraft adds to ONNX's inference of one node, and takes away from it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <tuple>

#include "graph/ops/node_facts.h"

namespace regraft::ops {

/// One node on its way through inference. It has the inputs and outputs that its schema requires.
struct Transfer : NodeFacts {
  std::span<Fact> outputs;  ///< As ONNX inferred them, to be improved in place.

  void set_shape(ir::Shape shape, std::size_t output = 0) const;
  /// Gives each result's axes from `first` on the sizes that ONNX Runtime makes. Where ONNX has
  /// inferred another number, the size is unknown.
  void agree_on(std::span<const Dim> sizes, std::size_t first = 0) const;
  void set_contents(DimList contents) const { outputs[0].contents = std::move(contents); }
  /// How many elements `set_contents` needs.
  std::size_t result_size() const;
  bool any_input_size(bool (*holds)(Dim)) const;
};

/// Runs the op's `disputed`, `shape` and `contents`, in order.
void refine(const Transfer& t);
/// Runs its `precondition`, which reads only the first of `outputs`.
void require_preconditions(const Transfer& t, Constraints& constraints);

// What those functions share.

void forget_sizes(const Transfer& t);
/// Whether an input is a constant of whole numbers, on which float arithmetic is exact.
bool is_whole(const Fact* input);

Dim ceil_divide(Dims& dims, Dim a, std::int64_t positive);
void require_broadcast(std::span<const Dim> a, std::span<const Dim> b, Constraints& constraints);

/// Whether it is a tensor whose elements are worth following; if so, how many it has.
std::optional<std::size_t> tracked_size(const Fact& fact);
inline Dim from_truth(Truth truth) { return truth ? Dim(*truth ? 1 : 0) : Dim(); }

/// Applies `function` to the elements at each place, where the first `Arity` inputs each have one
/// element, or as many as the result.
template <std::size_t Arity, typename Function>
void map_contents(const Transfer& t, Function function) {
  DimList result(t.result_size());
  for (std::size_t place = 0; place < result.size(); ++place) {
    std::array<Dim, Arity> operands;
    for (std::size_t i = 0; i < Arity; ++i) {
      const DimList* input = t.contents(i);
      if (!input || (input->size() != 1 && input->size() != result.size())) return;
      operands[i] = (*input)[input->size() == 1 ? 0 : place];
    }
    result[place] = std::apply(function, operands);
  }
  t.set_contents(std::move(result));
}

}  // namespace regraft::ops
