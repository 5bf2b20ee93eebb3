// The sizes and values that a sketch is run with.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "graph/execute/runner.h"
#include "graph/support/dice.h"
#include "regraft/options.h"
#include "verify/rules/sketch.h"

namespace regraft::verify {

/// Values within `spread` of a centre.
struct Distribution {
  enum class Kind : std::uint8_t {
    Ordinary,
    Extreme,     ///< Tiny or huge, or close to one number.
    Cancelling,  ///< Far from 0 and close to one another, so that a difference loses digits.
  };
  enum class Centre : std::uint8_t {
    Fixed,
    EitherSign,  ///< Each element has the centre, or its negation.
    Operand,     ///< What cancels or equals the constant that a node combines the input with.
  };

  double centre = 0, spread = 1;
  Kind kind = Kind::Ordinary;
  Centre around = Centre::Fixed;
  double step = 0;           ///< Makes ties: values are multiples of it, unless it is 0.
  double at_centre = 0;      ///< The share of the elements that are the centre itself.
  double non_finite = 0;     ///< The share that are NaN or infinite.
  std::uint64_t spared = 0;  ///< A bit for each input that gets ordinary values instead.
};

/// One kind of run, of which there may be many draws.
struct Stimulus {
  Distribution values;
  SymbolSizes sizes;
  /// Integers are at least its negation, and less than it.
  std::int64_t integer_bound = 0;

  /// `for inputs from -6 to 6, with N=2`
  std::string describe() const;
};

/// Some that suit a rule of this fidelity, the ordinary ones first. `numbers` are the rule's own.
std::vector<Stimulus> choose_stimuli(const Sketch& sketch, Fidelity fidelity,
                                     std::span<const double> numbers, int extreme_count,
                                     Dice& dice);

/// Throws `RuntimeError` for an input whose elements are no numbers or strings.
analysis::Session::Feeds draw_feeds(const Sketch& sketch, const Stimulus& stimulus, Dice& dice);

}  // namespace regraft::verify
