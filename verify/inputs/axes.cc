#include "verify/inputs/axes.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>

#include "graph/support/number.h"

namespace regraft::verify {
namespace {

/// Exporters write such names as `past + seq` and `2*s0`.
bool is_expression(const OpenAxis& axis) {
  return axis.kind != OpenAxis::Kind::Cache &&
         RE2::FullMatch(axis.name, R"(\w{1,64}( ?[+*] ?\w{1,64}){1,4})");
}

/// A name that no axis has by itself stands for `otherwise`.
std::int64_t evaluate_name(std::string_view expression,
                           const std::map<std::string, std::int64_t>& sizes,
                           std::int64_t otherwise) {
  constexpr double kLargest = 1e12;
  double sum = 0;
  for (const auto term : absl::StrSplit(expression, '+')) {
    double product = 1;
    for (const auto word : absl::StrSplit(term, absl::ByAnyChar("* "), absl::SkipEmpty())) {
      const auto size = sizes.find(std::string(word));
      product *= static_cast<double>(size != sizes.end()
                                         ? size->second
                                         : parse_number<std::int64_t>(word).value_or(otherwise));
    }
    sum += product;
  }
  return static_cast<std::int64_t>(std::min(sum, kLargest));
}

}  // namespace

std::size_t OpenAxes::add(OpenAxis axis) {
  if (axis.size.is_constant()) fixed_.emplace(axis.name, axis.size.value());
  axes_.push_back(std::move(axis));
  return axes_.size() - 1;
}

bool OpenAxes::pin(std::size_t axis, std::int64_t size) {
  OpenAxis& pinned = axes_[axis];
  if (pinned.pinned) return pinned.pinned == size;
  pinned.pinned = size;
  for (const OpenAxis& other : axes_) {
    if (other.size == pinned.size) fixed_.emplace(other.name, size);
  }
  return true;
}

std::size_t OpenAxes::count(OpenAxis::Kind kind) const {
  std::set<std::string_view> names;
  for (const OpenAxis& axis : axes_) {
    if (axis.kind == kind && is_free(axis)) names.insert(axis.name);
  }
  return names.size();
}

OpenAxes::Sizes OpenAxes::sizes_by_name(const Recipe& recipe) const {
  Sizes sizes = fixed_;
  sizes.insert(recipe.named.begin(), recipe.named.end());
  std::map<ir::Dim, std::int64_t> by_constraint;
  std::array next{recipe.batch, recipe.length, recipe.extent, recipe.cache};
  for (const OpenAxis& axis : axes_) {
    if (is_expression(axis)) continue;
    if (const auto equal = by_constraint.find(axis.size); equal != by_constraint.end())
      sizes.emplace(axis.name, equal->second);
    std::int64_t& size = next[static_cast<std::size_t>(axis.kind)];
    const auto [entry, is_new] = sizes.emplace(axis.name, size);
    by_constraint.emplace(axis.size, entry->second);
    const bool grows = axis.kind == OpenAxis::Kind::Sequence || axis.kind == OpenAxis::Kind::Signal;
    if (is_new && grows && recipe.is_uneven) size += std::max<std::int64_t>(axis.stride, 2);
  }
  for (const OpenAxis& axis : axes_) {
    if (!sizes.contains(axis.name))
      sizes[axis.name] = evaluate_name(axis.name, sizes, recipe.length);
  }
  return sizes;
}

std::vector<std::int64_t> OpenAxes::sizes(const Recipe& recipe) const {
  const Sizes by_name = sizes_by_name(recipe);
  const auto first_of = [&](OpenAxis::Kind kind) {
    const auto found = std::ranges::find_if(
        axes_, [&](const OpenAxis& axis) { return axis.kind == kind && !axis.is_of_mask; });
    return found == axes_.end() ? 0 : by_name.at(found->name);
  };
  std::vector<std::int64_t> sizes;
  for (const OpenAxis& axis : axes_) {
    std::int64_t size = by_name.at(axis.name);
    if (axis.is_of_mask && recipe.masks_span_all)
      size = first_of(OpenAxis::Kind::Sequence) + first_of(OpenAxis::Kind::Cache);
    for (const auto& [other, own] : recipe.by_axis) {
      if (axes_[other].size == axis.size) size = own;
    }
    sizes.push_back(axis.pinned.value_or(axis.size.is_constant() ? axis.size.value() : size));
  }
  return sizes;
}

std::string OpenAxes::describe(std::span<const std::int64_t> sizes) const {
  std::map<std::string_view, std::set<std::int64_t>> told;
  std::vector<std::string> words;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    std::set<std::int64_t>& own = told[axes_[i].name];
    if (own.insert(sizes[i]).second)
      words.push_back(
          fmt::format("{}={}", own.size() == 1 ? axes_[i].name : axes_[i].place, sizes[i]));
  }
  return fmt::to_string(fmt::join(words, ", "));
}

}  // namespace regraft::verify
