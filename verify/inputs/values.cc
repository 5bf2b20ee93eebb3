#include "verify/inputs/values.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace regraft::verify {
namespace {

using ir::DType;

/// A threshold's constant, broadcast to an input.
class SpreadThreshold {
 public:
  SpreadThreshold(const InputRole::Threshold& threshold, const std::vector<std::int64_t>& dims)
      : elements_(*threshold.constant), factor_(threshold.factor) {
    // The input may be transposed on its way, so the constant goes where its sizes fit.
    std::vector<std::int64_t> own = threshold.constant->dims;
    std::erase(own, 1);
    const auto place = std::ranges::find_end(dims, own);
    const bool is_per_channel = own.size() == 1 && threshold.is_per_channel;
    auto end =
        is_per_channel && dims.size() > 1 && dims[1] == own[0] ? dims.begin() + 2 : place.end();
    for (; end != dims.end(); ++end) repeats_ *= *end;
  }

  double operator[](std::int64_t index) const {
    return ir::to_double(elements_[index / repeats_ % elements_.size()]) * factor_;
  }

 private:
  ir::Elements elements_;
  double factor_;
  std::int64_t repeats_ = 1;
};

class TensorMaker {
 public:
  TensorMaker(const TensorRequest& request, Dice& dice)
      : request_(request),
        role_(request.role),
        values_(request.recipe.values),
        row_(request.dims.empty() ? 1 : request.dims.back()),
        dice_(dice) {
    if ((values_ == Values::AtThresholds || values_ == Values::NearThresholds) &&
        !role_.thresholds.empty())
      threshold_.emplace(role_.thresholds[request.recipe.seed % role_.thresholds.size()],
                         request.dims);
  }

  double element(std::int64_t index) {
    const bool is_float = ir::is_float(request_.dtype);
    // Noise keeps the elements of a larger input apart.
    if (request_.mode) return *request_.mode + (is_float && row_ > 1 ? dice_.real(-0.2, 0.2) : 0);
    switch (role_.kind) {
      using enum InputRole::Kind;
      case Mask: return is_padding(index) ? 0 : 1;
      case AdditiveMask:
        if (values_ != Values::Masked) break;
        return index < row_ || is_padding(index) ? -ir::largest_float(request_.dtype) : 0;
      case Positions: return as_index(request_.cache + (index % row_) + turn_of(index / row_));
      case Lengths: return std::max<std::int64_t>(request_.sequence - turn_of(index), 1);
      case SizeFactor: return is_float ? dice_.real(0.9, 1.1) : dice_.between(1, 3);
      case Data: break;
    }
    if (!is_float && request_.index_limit)
      return dice_.between(0, std::max<std::int64_t>(*request_.index_limit, 1) - 1);
    if (!is_float && role_.is_count) return dice_.between(1, values_ == Values::Positive ? 1 : 3);
    if (threshold_) {
      const double offset = is_float ? dice_.real(-0.01, 0.01) : dice_.between(-1, 1);
      return (*threshold_)[index] + (values_ == Values::NearThresholds ? offset : 0);
    }
    if (request_.dtype == DType::Bool) return values_ != Values::Tiny && dice_.chance(0.5) ? 1 : 0;
    return is_float ? real() : integer();
  }

 private:
  /// 0, 1 or 2, and another in each run.
  std::int64_t turn_of(std::int64_t row) const {
    return (row + static_cast<std::int64_t>(request_.recipe.seed) + static_cast<int>(values_)) % 3;
  }

  /// Rows are padded on the left, on the right and not at all, in turn. None is all padding.
  bool is_padding(std::int64_t index) const {
    const std::int64_t turn = turn_of(index / row_);
    const std::int64_t padding = (row_ + 1) / 3;
    return (turn == 0 && index % row_ < padding) || (turn == 1 && index % row_ >= row_ - padding);
  }

  double as_index(std::int64_t position) const {
    return position % std::max<std::int64_t>(request_.index_limit.value_or(INT64_MAX), 1);
  }

  double real() {
    switch (values_) {
      case Values::Wide: return dice_.chance(0.15) ? dice_.between(-1, 1) : dice_.real(-6, 6);
      case Values::Positive: return dice_.real(0.1, 2);
      case Values::Tiny: return dice_.real(-1e-3, 1e-3);
      case Values::Whole: {
        const std::int64_t whole = dice_.between(-16, 64);
        return whole / dice_.pick({1.0, 1.0, 3.0});
      }
      case Values::Large: {
        const double unit = dice_.real(-1, 1);
        return unit * dice_.pick({255, 255, 1000});
      }
      case Values::Flat: return 100 + dice_.real(0, 0.03);
      default: return dice_.real(-1.5, 1.5);
    }
  }

  double integer() {
    switch (values_) {
      case Values::Wide: return dice_.between(-5, 5);
      case Values::Positive: return dice_.between(0, 1);
      case Values::Whole: return dice_.between(0, 64);
      case Values::Large: return dice_.between(0, 1000);
      default: return dice_.between(0, request_.dtype == DType::UInt8 ? 255 : 3);
    }
  }

  const TensorRequest& request_;
  const InputRole& role_;
  Values values_;
  std::int64_t row_;
  Dice& dice_;
  std::optional<SpreadThreshold> threshold_;
};

}  // namespace

ir::Number nearest(ir::Number number, DType dtype) {
  const double value = ir::to_double(number);
  if (dtype == DType::Bool) return std::int64_t{value != 0 ? 1 : 0};
  if (ir::is_float(dtype)) {
    const double largest = ir::largest_float(dtype);
    return std::isfinite(value) ? std::clamp(value, -largest, largest) : value;
  }
  const auto [lowest, highest] = ir::integer_range(dtype);
  if (std::isnan(value) || value <= static_cast<double>(lowest)) return lowest;
  if (value >= static_cast<double>(highest)) return highest;
  return std::holds_alternative<double>(number) ? ir::Number(std::trunc(value)) : number;
}

ir::TensorRef make_up(const TensorRequest& request, Dice& dice) {
  constexpr std::int64_t kMostElements = std::int64_t{1} << 27U;
  const std::optional<std::int64_t> count = ir::element_count(request.dims);
  if (!count || *count > kMostElements) return nullptr;
  if (request.dtype == DType::String) {
    std::vector<std::string> words(*count);
    for (std::string& word : words) {
      const bool is_known = !request.role.words.empty() && dice.chance(0.9);
      word = is_known ? dice.pick(request.role.words) : std::to_string(dice.between(0, 9));
    }
    return ir::make_tensor(request.dims, std::move(words));
  }
  if (!ir::Elements::readable(request.dtype)) return nullptr;
  TensorMaker maker(request, dice);
  std::vector<ir::Number> numbers(*count);
  for (std::int64_t i = 0; i < *count; ++i) numbers[i] = nearest(maker.element(i), request.dtype);
  return ir::make_tensor(request.dtype, request.dims, numbers);
}

}  // namespace regraft::verify
