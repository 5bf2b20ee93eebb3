// What is true of an op, and of an operand. A record that lacks a trait promises nothing.
#pragma once

#include <cstdint>

#include "graph/support/enum_set.h"

namespace regraft::ops {

enum class Trait : std::uint8_t {
  // What it computes.
  /// Each element of the result comes from the same element of the first input, whatever the rank.
  kElementwise,
  kUnary,          ///< Elementwise, and any other inputs are scalars.
  kBroadcasting,   ///< It works element by element on inputs that broadcast to one another.
  kCommutative,    ///< The order of its inputs makes no difference.
  kCast,           ///< It changes only the element type.
  kMovesElements,  ///< The result holds elements of its data, or a fill value, unchanged.
  kReshaping,      ///< It keeps the elements and their order.
  kCopies,         ///< The result is its first input, perhaps repeated or in another type.
  kReadsShape,     ///< It reads only the shape of its input.
  kReduce,         ///< It reduces the `axes` that it is given.
  kProduct,        ///< It sums products of its first two inputs, of which one may be weights.
  kLinearLayer,    ///< A product with nothing but a bias after it.
  kRecurrent,
  kNormalization,  ///< It divides by the deviation of its own input.
  kQuantization,   ///< A backend needs it, and its scales, to see that a model is quantized.
  kControlFlow,    ///< Its subgraphs get its inputs and give its outputs, as they are.
  kRandom,
  kRandomInTraining,  ///< Random if its input `training_mode` is true.

  // Its inputs and outputs.
  kSeveralDataInputs,  ///< Its `axis_role` serves every input, and not only the first.
  kHasPlaceholders,    ///< An empty tensor after the first input stands for one that is left out.
  kCountsOutputs,      ///< With fewer outputs, it would compute something else.
  kSizedByData,        ///< The elements of any input may decide the size of the result.
  kSizedByScales,      ///< The elements of a float vector may.
  kMayInflate,         ///< Small inputs may ask for a result of any size.

  // What becomes of a rounding error in an input.
  /// Continuous in all its float inputs. So are products, ops that move elements, and elementwise
  /// ops that are no steps, without this trait.
  kContinuous,
  kInterpolates,   ///< Continuous in its first input. The others are coordinates and scales.
  kStep,           ///< An elementwise op that jumps, and yet gives floats.
  kPole,           ///< Infinitely steep at some value.
  kOscillates,     ///< Its result stays small where its input, and so the error in that, is large.
  kIgnoresDigits,  ///< No last digit changes its result.
  kNeedsDigits,    ///< It keeps only the last digits of a large value, or only the first.
  kSums,           ///< It sums many elements, and so comes near a pole only by chance.

  // Ranges and types.
  kWidening,           ///< Ordinary inputs may give results beyond float16.
  kBounded,            ///< Its results fit float16, whatever it reads.
  kKeepsPrecision,     ///< Never made float16: it works on coordinates, scales or bits, say.
  kOwnParameterTypes,  ///< The floats after its first input do not follow that input's type.
  kCheckOverflow,      ///< Rules compute weights with it, which have to come out finite,
  kCheckUnderflow,     ///< and not tiny. A tiny sum is exact, but a tiny product has lost digits.
  kWrapsIntegers,      ///< Integers may overflow in it, and ONNX does not say what comes of that.
  kIeee,               ///< IEEE 754 says what it makes of NaN and infinity, so runtimes agree.

  // ONNX Runtime's kernel.
  kSafeOnEmpty,     ///< It is right for an empty input, as those of broadcasting ops are.
  kSkipsEmpty,      ///< It does not look at the shape of an empty input.
  kLacksInt32,      ///< It takes int64 and not int32, though ONNX allows both.
  kDivides,         ///< It traps on an integer division by 0, or one that overflows.
  kChecksOperands,  ///< It does not crash on bad operands, nor do those of elementwise ops.
};

/// What an operand holds.
enum class Role : std::uint8_t {
  kAxes,         ///< One axis or several. A negative one counts from the back of the first input,
  kResultAxes,   ///< or from the back of the result, to which the op adds them.
  kAxisBound,    ///< An end of a range of axes, which is clamped to the rank.
  kUnordered,    ///< Its order makes no difference.
  kShape,        ///< A size for each axis of the result.
  kCount,        ///< A count or a divisor, which as an integer is small and more than 0.
  kIndices,      ///< Indices along the op's `axis`.
  kCoordinates,  ///< Indices along several axes.
  kSelection,    ///< The result has an entry for each of its elements that is not 0.
  kThreshold,    ///< An optional bound, without which more is selected.
  kDType,        ///< An element type, by its number.
  kTypeOnly,     ///< A tensor of which only the element type is read.
  kScalar,       ///< One number. Runtimes also take a vector of one.
  kVectorOfOne,  ///< One number, which as an input must be a vector of one.
};

using enum Trait;
using enum Role;
using Traits = EnumSet<Trait>;
using Roles = EnumSet<Role>;

constexpr Traits operator|(Trait a, Trait b) { return Traits(a) | b; }
constexpr Roles operator|(Role a, Role b) { return Roles(a) | b; }

}  // namespace regraft::ops
