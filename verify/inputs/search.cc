#include "verify/inputs/search.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

namespace regraft::verify {
namespace {

using Recipes = std::vector<Recipe>;
using Modes = std::map<std::string, double>;
using AxisKind = OpenAxis::Kind;

constexpr std::int64_t kManyRows = 48;

/// The values that an input gets in turn, so that an If that reads it takes each branch. Nothing
/// stands for its usual values.
std::vector<std::optional<double>> mode_values(const ir::Type& type,
                                               const std::set<double>& numbers) {
  const bool is_one =
      type.shape && std::ranges::count(*type.shape, ir::Dim(1)) == std::ssize(*type.shape);
  if (type.dtype == ir::DType::Bool && is_one) return {0, 1};
  if (type.dtype == ir::DType::Bool) return {std::nullopt, 0, 1};
  std::set<double> near;
  for (const double number : numbers.empty() ? std::set{0.0} : numbers)
    near.insert({number - 1, number, number + 1});
  std::vector<std::optional<double>> values{std::nullopt};
  values.insert(values.end(), near.begin(), near.end());
  return values;
}

/// Every combination if they are few. Otherwise random ones, in which each value occurs.
std::vector<Modes> mode_combinations(const Feeder& feeder) {
  constexpr std::size_t kMostCombinations = 32;
  std::vector<Modes> all{{}};
  Dice dice(0);
  for (const Feeder::Input& input : feeder.inputs()) {
    const auto numbers = feeder.hints().modes.find(input.name);
    if (input.given || numbers == feeder.hints().modes.end()) continue;
    const auto values = mode_values(input.type, numbers->second);
    std::vector<Modes> earlier = std::exchange(all, {});
    const bool are_few = earlier.size() * values.size() <= kMostCombinations;
    const std::size_t count =
        are_few ? earlier.size() * values.size() : std::max(kMostCombinations, values.size());
    if (!are_few) dice.shuffle(earlier);
    for (std::size_t i = 0; i < count; ++i) {
      Modes& modes = all.emplace_back(earlier[(are_few ? i / values.size() : i) % earlier.size()]);
      if (const std::optional<double> value = values[i % values.size()]) modes[input.name] = *value;
    }
  }
  return all;
}

Recipe changed(Recipe recipe, auto change) {
  change(recipe);
  return recipe;
}

class Search {
 public:
  Search(const Feeder& feeder, const Attempts& attempts)
      : feeder_(feeder), axes_(feeder.axes()), attempts_(attempts) {
    for (const OpenAxis& axis : axes_.all()) {
      if (axes_.is_free(axis)) stride_ = std::max(stride_, axis.stride);
    }
    // A network that scales up and down again seems to shrink an image more than it does.
    constexpr std::int64_t kLargestImageStride = 64;
    if (axes_.count(AxisKind::Signal) > 1) stride_ = std::min(stride_, kLargestImageStride);
  }

  /// False if the model runs on nothing.
  bool run_required() {
    for (const Modes& modes : mode_combinations(feeder_)) {
      const std::optional<Recipe> small = first_that_runs(small_recipes(modes), Need::Required);
      const Recipes larger = realistic_recipes(modes, small);
      const bool is_new = !small || axes_.sizes(*small) != axes_.sizes(larger.front());
      const std::optional<Recipe> realistic =
          first_that_runs(larger, is_new ? Need::Required : Need::Wanted);
      if (small || realistic)
        bases_.push_back({small ? *small : *realistic, realistic ? *realistic : *small});
    }
    return !bases_.empty();
  }

  void run_optional() {
    constexpr std::size_t kMostBases = 4;
    bases_.resize(std::min(bases_.size(), kMostBases));
    for (const auto more : {&Search::for_branches, &Search::with_wide_values})
      run_each(more, Need::Wanted);
    for (const auto more :
         {&Search::with_other_sizes, &Search::with_corner_values, &Search::with_names_apart,
          &Search::with_empty_inputs, &Search::at_hinted_sizes, &Search::with_other_seeds})
      run_each(more, Need::Optional);
  }

 private:
  struct Base {
    Recipe small, realistic;
  };

  void run_each(Recipes (Search::*more)(const Base&) const, Need need) {
    for (const Base& base : bases_) {
      for (const Recipe& recipe : (this->*more)(base)) first_that_runs({recipe}, need);
    }
  }

  bool is_cheap(const Recipe& recipe) const { return feeder_.largest_tensor(recipe) < 1U << 17U; }

  bool has_numbers() const {
    return std::ranges::any_of(feeder_.inputs(), [](const Feeder::Input& input) {
      return !input.given && input.role.kind == InputRole::Kind::Data && input.role.indexed.empty();
    });
  }

  bool has_only_small_rows() const {
    return axes_.count(AxisKind::Sequence) + axes_.count(AxisKind::Signal) == 0 &&
           is_cheap({.batch = kManyRows});
  }

  bool fits(const Recipe& recipe) const {
    return feeder_.largest_tensor(recipe) <= attempts_.largest_tensor;
  }

  std::optional<Recipe> first_that_runs(const Recipes& recipes, Need need) {
    const bool is_given = std::ranges::all_of(
        feeder_.inputs(), [](const Feeder::Input& input) { return input.given != nullptr; });
    for (const Recipe& recipe : recipes) {
      if (has_run_ && !fits(recipe)) continue;
      const Key key{axes_.sizes(recipe), is_given ? Values::Plain : recipe.values,
                    is_given ? 0 : recipe.seed, recipe.modes};
      if (!outcomes_.contains(key)) {
        if (need != Need::Required && !attempts_.may_go_on(need)) break;
        Feeding feeding = feeder_.make(recipe);
        feeding.is_required = need == Need::Required;
        outcomes_[key] = attempts_.run(feeding);
      }
      has_run_ |= outcomes_[key];
      if (outcomes_[key]) return recipe;
    }
    return std::nullopt;
  }

  /// Names need not tell which axes have to be equal, nor how long a mask is.
  void add_layouts(const Recipe& recipe, Recipes& recipes) const {
    for (const bool spans : {false, true}) {
      for (const bool is_uneven : {true, false}) {
        Recipe& added = recipes.emplace_back(recipe);
        added.masks_span_all = spans != recipe.masks_span_all;
        added.is_uneven = is_uneven == recipe.is_uneven;
      }
    }
  }

  Recipes small_recipes(const Modes& modes) const {
    Recipes recipes;
    // A decoder with a cache may take only one token at a time.
    for (const auto& [batch, length] : {std::pair(2, 3), {1, 3}, {2, 1}, {1, 1}}) {
      for (const Values values : {Values::Plain, Values::Positive}) {
        add_layouts({.values = values,
                     .batch = batch,
                     .length = length,
                     .extent = 2 * stride_,
                     .cache = 4,
                     .modes = modes},
                    recipes);
      }
    }
    std::ranges::stable_partition(recipes, [&](const Recipe& recipe) { return fits(recipe); });
    return recipes;
  }

  /// Sizes of an image that leave its last feature map several pixels wide, or of some sound.
  std::vector<std::int64_t> realistic_extents() const {
    if (axes_.count(AxisKind::Signal) < 2) return {24 * stride_, 64, 224, 512, 16'000, 4 * stride_};
    std::vector<std::int64_t> extents{std::max<std::int64_t>(7 * stride_, 32)};
    for (const std::int64_t length : feeder_.hints().table_lengths) {
      // One entry for each patch, and for a few tokens.
      const auto side = static_cast<std::int64_t>(std::sqrt(length));
      if (side > 1 && length - (side * side) <= 5) extents.push_back(side * stride_);
    }
    extents.insert(extents.end(), {224, 256, 384, 512, 640, 4 * stride_});
    return extents;
  }

  Recipes realistic_recipes(const Modes& modes, const std::optional<Recipe>& small) const {
    Recipe base = small.value_or(Recipe{.modes = modes});
    base.seed = 3;  // Its first row is padded on the left, and optional inputs are absent.
    // Two rows show both kinds of padding, and many stand in for a sequence that is not there.
    const bool has_mask = std::ranges::any_of(axes_.all(), &OpenAxis::is_of_mask);
    base.batch = base.batch == 1 ? 1 : has_only_small_rows() ? kManyRows : has_mask ? 2 : 1;

    std::vector<std::pair<std::int64_t, std::int64_t>> lengths_and_caches{
        {40, 20}, {24, 8}, {12, 4}, {1, 28}};
    if (small && attempts_.is_slow()) std::swap(lengths_and_caches[0], lengths_and_caches[1]);
    if (!small) {
      for (const std::int64_t length : feeder_.hints().table_lengths)
        lengths_and_caches.emplace_back(length, 0);
      for (const std::int64_t length : {64, 128, 224, 512, 16'000})
        lengths_and_caches.emplace_back(length, 0);
    }
    Recipes recipes;
    for (const auto& [length, cache] : lengths_and_caches) {
      for (const std::int64_t extent : realistic_extents()) {
        std::tie(base.length, base.cache, base.extent) = std::tuple(length, cache, extent);
        add_layouts(base, recipes);
      }
    }
    return recipes;
  }

  /// Each of these sizes for each of the first few names.
  Recipes at_sizes(const Recipe& base, const std::set<std::int64_t>& sizes, bool of_batch) const {
    constexpr std::size_t kMostNames = 4;
    std::set<std::string> names;
    for (const OpenAxis& axis : axes_.all()) {
      const bool is_wanted =
          axis.kind == AxisKind::Batch ? of_batch : !axis.is_of_mask || names.empty();
      if (axes_.is_free(axis) && is_wanted && names.size() < kMostNames) names.insert(axis.name);
    }
    Recipes recipes;
    for (const std::int64_t size : sizes) {
      for (const std::string& name : names) recipes.emplace_back(base).named[name] = size;
    }
    return recipes;
  }

  Recipes for_branches(const Base& base) const {
    std::set<std::int64_t> sizes;
    for (const std::int64_t size : feeder_.hints().branch_sizes)
      sizes.insert({std::max<std::int64_t>(size - 1, 0), size, size + 1});
    return at_sizes(base.small, sizes, /*of_batch=*/true);
  }

  Recipes with_wide_values(const Base& base) const {
    if (!has_numbers()) return {};
    return {changed(base.small, [](Recipe& r) { r.values = Values::Wide; }),
            changed(base.small, [](Recipe& r) { r.values = Values::Large; })};
  }

  Recipes with_other_sizes(const Base& base) const {
    return {
        changed(base.small, [](Recipe& r) { r.cache = 0; }),
        changed(base.small,
                [](Recipe& r) {
                  std::tie(r.values, r.batch, r.length, r.is_uneven) =
                      std::tuple(Values::Wide, 1, 1, false);
                  r.extent = (r.extent + 1) / 2;
                }),
        changed(base.small,
                [](Recipe& r) { std::tie(r.values, r.batch) = std::pair(Values::Positive, 3); }),
        // Not a multiple of the strides.
        changed(base.small, [](Recipe& r) { r.extent += (r.extent / 2) + 1; })};
  }

  Recipes with_corner_values(const Base& base) const {
    std::size_t thresholds = 0;
    bool has_additive_mask = false;
    for (const Feeder::Input& input : feeder_.inputs()) {
      if (input.given) continue;
      thresholds = std::max(thresholds, input.role.thresholds.size());
      has_additive_mask |= input.role.kind == InputRole::Kind::AdditiveMask;
    }
    const Recipe& sizes = is_cheap(base.realistic) && stride_ == 1 ? base.realistic : base.small;
    Recipes recipes;
    const auto add = [&](Values values, std::uint64_t seed) {
      Recipe& added = recipes.emplace_back(sizes);
      std::tie(added.values, added.seed) = std::pair(values, seed);
    };
    constexpr std::size_t kMostThresholds = 4;
    for (std::size_t i = 0; i < std::min(thresholds, kMostThresholds); ++i) {
      add(Values::AtThresholds, i);
      add(Values::NearThresholds, i);
    }
    if (has_additive_mask) add(Values::Masked, 0);
    for (const Values values :
         {Values::Large, Values::Tiny, Values::Whole, Values::Flat, Values::Wide}) {
      if (has_numbers()) add(values, 0);
    }
    return recipes;
  }

  /// A name does not bind a runtime, so an axis is made longer than its namesakes, or broadcast.
  Recipes with_names_apart(const Base& base) const {
    constexpr std::size_t kMostRecipes = 16;
    const std::vector<std::int64_t> sizes = axes_.sizes(base.small);
    std::map<std::string, std::map<ir::Dim, std::size_t>> namesakes;
    for (std::size_t i = 0; const OpenAxis& axis : axes_.all()) {
      if (axes_.is_free(axis)) namesakes[axis.name].emplace(axis.size, i);
      ++i;
    }
    std::set<std::size_t> chosen;
    for (const auto& [name, axes] : namesakes) {
      for (const auto& [size, axis] : axes) {
        if (axes.size() > 1) chosen.insert(axis);
      }
    }
    Recipes recipes;
    for (const std::size_t axis : chosen | std::views::take(kMostRecipes / 2)) {
      const std::int64_t step = std::max<std::int64_t>(axes_.all()[axis].stride, 2);
      for (const std::int64_t size : {sizes[axis] + step, std::int64_t{1}})
        recipes.emplace_back(base.small).by_axis[axis] = size;
    }
    return recipes;
  }

  Recipes with_empty_inputs(const Base& base) const {
    return at_sizes(base.small, {0}, /*of_batch=*/true);
  }

  Recipes at_hinted_sizes(const Base& base) const {
    constexpr std::size_t kMostHints = 4;
    constexpr std::int64_t kLongSequence = 160;
    std::set<std::int64_t> sizes;
    if (axes_.count(AxisKind::Sequence) > 0) sizes.insert(kLongSequence);
    for (const std::int64_t size : feeder_.hints().sizes | std::views::take(kMostHints))
      sizes.insert({size, size + 1});
    // Where a quotient is whole, its rounding decides the size that comes of it.
    for (const std::int64_t divisor : feeder_.hints().divisors | std::views::take(2)) {
      for (std::int64_t times = 3; times < 16; times += 2) sizes.insert(times * divisor);
    }
    const Recipe lean =
        changed(base.small, [](Recipe& r) { std::tie(r.batch, r.cache) = std::pair(1, 0); });
    return at_sizes(lean, sizes, /*of_batch=*/has_only_small_rows());
  }

  /// A few elements show little in one run.
  Recipes with_other_seeds(const Base& base) const {
    constexpr std::uint64_t kFewBytes = 256, kSeeds = 4;
    std::uint64_t bytes = 0;
    for (const auto& [name, value] : feeder_.make(base.realistic).inputs) bytes += value.size();
    Recipes recipes;
    for (std::uint64_t seed = 2; bytes <= kFewBytes && seed < 2 + kSeeds; ++seed) {
      for (const Values values : {Values::Wide, Values::Whole, Values::Large}) {
        Recipe& added = recipes.emplace_back(base.realistic);
        std::tie(added.values, added.seed) = std::pair(values, seed);
      }
    }
    return recipes;
  }

  const Feeder& feeder_;
  const OpenAxes& axes_;
  const Attempts& attempts_;
  std::int64_t stride_ = 1;
  std::vector<Base> bases_;
  bool has_run_ = false;
  /// Recipes that differ only in what the model lacks give the same inputs.
  using Key = std::tuple<std::vector<std::int64_t>, Values, std::uint64_t, Modes>;
  std::map<Key, bool> outcomes_;
};

}  // namespace

const Feeder* search_inputs(std::span<const Feeder> feeders, const Attempts& attempts) {
  std::vector<Search> searches;
  for (const Feeder& feeder : feeders) {
    if (!searches.emplace_back(feeder, attempts).run_required()) return &feeder;
  }
  for (Search& search : searches) search.run_optional();
  return nullptr;
}

}  // namespace regraft::verify
