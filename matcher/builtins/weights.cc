#include "matcher/builtins/weights.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace regraft::matcher::weights {
namespace {

/// Some rows, or some columns.
struct Band {
  std::int64_t first, count;
};

/// One whose elements are whole bytes.
class Matrix {
 public:
  explicit Matrix(const ir::Tensor& tensor)
      : bytes_(tensor.raw()), columns_(tensor.dims[1]), width_(ir::info(tensor.dtype).bits / 8) {}

  /// Whether the tile is the transpose of its mirror image in `other`.
  bool mirrors(const Matrix& other, Band rows, Band columns) const {
    const std::string own = tile(rows, columns), mirrored = other.tile(columns, rows);
    for (std::int64_t row = 0; row < rows.count; ++row) {
      for (std::int64_t column = 0; column < columns.count; ++column) {
        if (std::memcmp(&own[(row * columns.count + column) * width_],
                        &mirrored[(column * rows.count + row) * width_], width_) != 0)
          return false;
      }
    }
    return true;
  }

 private:
  std::string tile(Band rows, Band columns) const {
    const std::int64_t length = columns.count * width_;
    std::string bytes(rows.count * length, '\0');
    for (std::int64_t row = 0; row < rows.count; ++row) {
      bytes_.read_into(((rows.first + row) * columns_ + columns.first) * width_,
                       std::span(bytes).subspan(row * length, length));
    }
    return bytes;
  }

  Bytes bytes_;
  std::int64_t columns_, width_;
};

bool are_transposes(const ir::Tensor& a, const ir::Tensor& b) {
  // A corner tells nearly all weights apart. Rows whose length is a power of two would compete for
  // the same places in the processor's cache.
  constexpr std::int64_t kCorner = 4, kTile = 1000;
  const Matrix left(a), right(b);
  const auto agree_at = [&](std::int64_t row, std::int64_t column, std::int64_t side) {
    return left.mirrors(right, {row, std::min(side, a.dims[0] - row)},
                        {column, std::min(side, a.dims[1] - column)});
  };
  if (!agree_at(0, 0, kCorner)) return false;
  for (std::int64_t row = 0; row < a.dims[0]; row += kTile) {
    for (std::int64_t column = 0; column < a.dims[1]; column += kTile) {
      if (!agree_at(row, column, kTile)) return false;
    }
  }
  return true;
}

}  // namespace

View fold(Builtin::Arguments arguments, Context& context) {
  const ir::Value* value = arguments[0].value();
  return value && context.rewrite ? View(&context.rewrite->fold(*value)) : arguments[0];
}

View initializers(Builtin::Arguments arguments, Context& context) {
  const ir::Value* reader = arguments[0].value();
  if (!reader || !reader->graph) return Unknown();
  std::vector<const ir::Value*> found;
  for (const ir::Graph* graph = reader->graph; graph; graph = graph->parent()) {
    for (const ir::Value* value : graph->initializers) {
      if (value->graph && !value->uses.empty() && context.facts.of(*value).constant)
        found.push_back(value);
    }
  }
  return context.arena.list_of(found);
}

View is_transpose(Builtin::Arguments arguments, Context& context) {
  if (!std::ranges::all_of(arguments, &View::is_tensor)) return Unknown();
  const ir::TensorRef a = FactOf(arguments[0], context.facts)->constant;
  const ir::TensorRef b = FactOf(arguments[1], context.facts)->constant;
  if (!a || !b) return Unknown();
  if (a->dtype != b->dtype || a->dims.size() != 2 || b->dims != std::vector{a->dims[1], a->dims[0]})
    return false;
  const int bits = ir::info(a->dtype).bits;
  if (bits == 0 || bits % 8 != 0) return Unknown();
  return a->size() == 0 || are_transposes(*a, *b);
}

}  // namespace regraft::matcher::weights
