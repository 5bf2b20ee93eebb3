// How to make up the inputs of one run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace regraft::verify {

enum class Values : std::uint8_t {
  // What a trained network may well be given.
  Plain,     ///< Around 0.
  Wide,      ///< Far enough to reach the bounds of clamps, with some 0, 1 and -1.
  Positive,  ///< For roots and logarithms. Integers are 0 or 1, which nearly any use takes.

  // Corner cases.
  AtThresholds,  ///< Equal to the constants that are subtracted from them or compared with them.
  NearThresholds,
  Masked,  ///< An additive mask hides a whole row.
  Tiny,    ///< And booleans are false.
  Whole,   ///< Whole numbers and thirds, which land exactly on the steps of Floor and its like.
  Large,   ///< Up to the values of pixels and timesteps.
  Flat,    ///< Large, and nearly all the same.
};

/// A lossy rewrite is judged only on these.
inline bool is_ordinary(Values values) { return values <= Values::Positive; }

/// By how much such values make rounding errors grow, as they do in the logits of a Softmax.
inline double error_growth(Values values) {
  return values >= Values::Large ? 100 : values == Values::Whole ? 10 : 1;
}

struct Recipe {
  Values values = Values::Plain;
  std::uint64_t seed = 0;

  // Sizes for the open axes of each kind.
  std::int64_t batch = 1, length = 1, extent = 1, cache = 1;
  /// Whether axes of one kind, but with different names, get different sizes.
  bool is_uneven = true;
  /// Whether a mask is as long as the sequence and the cache together, whatever its axis is called.
  bool masks_span_all = false;
  /// These override all that: by a dimension's name, and by an axis's place in `OpenAxes::all`.
  std::map<std::string, std::int64_t> named;
  std::map<std::size_t, std::int64_t> by_axis;

  /// Inputs that are filled with one number, to take a branch.
  std::map<std::string, double> modes;
};

}  // namespace regraft::verify
