// The open axes of a model's inputs, and the sizes that a recipe gives them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/ir/type.h"
#include "verify/inputs/recipe.h"

namespace regraft::verify {

struct OpenAxis {
  enum class Kind : std::uint8_t {
    Batch,
    Sequence,
    Signal,  ///< Of an image or of sound, which strides shrink.
    Cache,
  };

  /// As the file has it, which may be such as `past + seq`; or else `place`.
  std::string name;
  std::string place;  ///< `x[1]`
  Kind kind = Kind::Sequence;
  bool is_of_mask = false;  ///< A mask's last axis.
  std::int64_t stride = 1;
  /// By the graph's constraints: a constant, or the same as for the axes that must be as long.
  ir::Dim size;
  std::optional<std::int64_t> pinned;
};

class OpenAxes {
 public:
  /// Returns its place in `all`.
  std::size_t add(OpenAxis axis);
  /// Also gives that size to the axes of the same name, unless they are pinned themselves. False if
  /// the axis has been pinned to another.
  bool pin(std::size_t axis, std::int64_t size);

  std::span<const OpenAxis> all() const { return axes_; }
  /// Whether neither the user nor the graph has fixed its size.
  bool is_free(const OpenAxis& axis) const { return !fixed_.contains(axis.name); }
  /// How many names the free axes of this kind have.
  std::size_t count(OpenAxis::Kind kind) const;

  /// For each axis.
  std::vector<std::int64_t> sizes(const Recipe& recipe) const;
  /// `batch=2, seq=3`, and `x[1]=5` for an axis that differs from the first of its name.
  std::string describe(std::span<const std::int64_t> sizes) const;

 private:
  using Sizes = std::map<std::string, std::int64_t>;
  Sizes sizes_by_name(const Recipe& recipe) const;

  std::vector<OpenAxis> axes_;
  Sizes fixed_;
};

}  // namespace regraft::verify
