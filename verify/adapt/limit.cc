#include "verify/adapt/limit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/load/loader.h"
#include "graph/io/save.h"
#include "graph/support/text.h"
#include "verify/adapt/draft.h"

namespace regraft::adapt {
namespace {

using Relation = Condition::Relation;
using Descriptions = std::vector<const Description*>;

/// A feature that all the failing have, with the range of its number.
struct Common {
  const Feature* feature;
  std::int64_t lowest, highest;
};

std::vector<Common> common_features(std::span<const Description> failing) {
  std::vector<Common> all;
  for (const Feature& feature : failing.front().features) {
    Common common{&feature, feature.number, feature.number};
    const auto has_it = [&](const Description& other) {
      const Feature* found = other.find(feature.subject);
      if (!found || found->guard != feature.guard) return false;
      common.lowest = std::min(common.lowest, found->number);
      common.highest = std::max(common.highest, found->number);
      return true;
    };
    if (std::ranges::all_of(failing, has_it)) all.push_back(common);
  }
  return all;
}

/// A bound lies at the nearest that has passed, so what has not been tried counts as refused.
std::vector<Condition> conditions_on(const Common& common, const Descriptions& passing) {
  const Feature& feature = *common.feature;
  if (feature.kind == Feature::Kind::Choice)
    return {{feature.subject, Relation::Is, feature.guard}};
  std::optional<std::int64_t> below, above;
  for (const Description* each : passing) {
    const Feature* found = each->find(feature.subject);
    if (!found) continue;
    const std::int64_t number = found->number;
    if (number < common.lowest) below = std::max(below.value_or(number), number);
    if (number > common.highest) above = std::min(above.value_or(number), number);
  }
  // Between two of an op's versions, it is the older.
  if (below && feature.subject == kOpset) below = common.lowest - 1;
  std::vector<Condition> conditions;
  if (below) conditions.push_back({feature.subject, Relation::Above, "", *below});
  if (above && feature.kind == Feature::Kind::Number)
    conditions.push_back({feature.subject, Relation::Below, "", *above});
  return conditions;
}

struct Hypothesis {
  std::vector<Condition> conditions;
  std::size_t mistakes = 0;  ///< How many of the passing it still covers.
};

/// Each further condition is the one that leaves out the most of the passing.
Hypothesis separate(std::span<const Description> failing, std::span<const Description> passing) {
  Descriptions covered;
  for (const Description& each : passing) covered.push_back(&each);
  const std::vector<Common> common = common_features(failing);
  Hypothesis hypothesis;
  for (bool is_desperate = false; !covered.empty();) {
    std::optional<Condition> best;
    std::ptrdiff_t most = 0;
    for (const Common& each : common) {
      if (each.feature->is_last_resort && !is_desperate) continue;
      for (Condition& condition : conditions_on(each, covered)) {
        const auto count = std::ranges::count_if(
            covered, [&](const Description* other) { return !condition.holds_for(*other); });
        if (count > most) {
          most = count;
          best = std::move(condition);
        }
      }
    }
    if (best) {
      std::erase_if(covered, [&](const Description* other) { return !best->holds_for(*other); });
      hypothesis.conditions.push_back(std::move(*best));
    } else if (std::exchange(is_desperate, true)) {
      break;
    }
  }
  hypothesis.mistakes = covered.size();
  return hypothesis;
}

bool compiles(const std::string& pattern, const std::vector<std::string>& guards) try {
  matcher::PatternText text{.match = matcher::Span::of_text("", pattern)};
  for (const std::string& guard : guards) text.where.push_back(matcher::Span::of_text("", guard));
  engine::load_pattern(std::move(text), {});
  return true;
} catch (const Error&) {
  return false;
}

/// Every node of the group is unsupported, so that a lowering of any may part them.
std::string match_of(const Description& description, const std::vector<std::string>& guards) {
  const std::string pattern = description.pattern(fmt::to_string(fmt::join(guards, " ")));
  if (description.lines.size() == 1)
    return compiles(pattern, guards) ? fmt::format("    match: {}\n", yaml_text(pattern)) : "";
  std::vector<std::string> rows;
  for (const Line& line : description.lines) {
    if (compiles(pattern + "; " + line.output, guards))
      rows.push_back(fmt::format("{{root: {}}}", line.output));
  }
  if (rows.empty()) return "";
  return fmt::format("    for: [{}]\n    match: {}\n", fmt::join(rows, ", "),
                     yaml_text(pattern + "; $root"));
}

std::pair<std::size_t, std::uint64_t> size_of(const Example& example) {
  Specimen& specimen = *example.specimen;
  std::uint64_t bytes = ir::saved_size(specimen.model(), "model.onnx", {});
  for (const auto& [name, tensor] : specimen.run().feeds) bytes += tensor->raw().size();
  return {specimen.nodes().size(), bytes};
}

}  // namespace

bool Condition::holds_for(const Description& description) const {
  const Feature* feature = description.find(subject);
  if (!feature) return false;
  if (relation == Relation::Is) return feature->guard == guard;
  return relation == Relation::Above ? feature->number > bound : feature->number < bound;
}

std::string Condition::text() const {
  if (relation == Relation::Is) return guard;
  return fmt::format("{} {} {}", subject, relation == Relation::Above ? '>' : '<', bound);
}

Limit::Limit(Description description, Example example, Answer answer,
             std::vector<Condition> conditions)
    : failing_{std::move(description)},
      conditions_(std::move(conditions)),
      example_(example),
      smallest_(std::move(example)),
      answer_(std::move(answer)) {}

bool Limit::covers(const Description& description) const {
  return description.structure == structure() &&
         std::ranges::all_of(conditions_,
                             [&](const Condition& each) { return each.holds_for(description); });
}

void Limit::offer_smallest(const Example& example, const Answer& answer) {
  if (size_of(example) >= size_of(smallest_)) return;
  smallest_ = example;
  answer_ = answer;
}

void Limit::generalize(std::span<const Description> passing) {
  if (is_specialized_) return;
  passing_count_ = passing.size();
  Hypothesis hypothesis = separate(failing_, passing);
  // The later ones may have failed for another cause.
  if (hypothesis.mistakes > separate(std::span(failing_).first(1), passing).mistakes) {
    failing_.resize(1);
    hypothesis = separate(failing_, passing);
  }
  conditions_ = std::move(hypothesis.conditions);
}

bool Limit::absorb(const Description& failing, std::span<const Description> passing) {
  if (failing.structure != structure() || is_specialized_) return false;
  const Hypothesis before = separate(failing_, passing);
  failing_.push_back(failing);
  const Hypothesis after = separate(failing_, passing);
  if (after.mistakes > before.mistakes || after.conditions.size() > before.conditions.size()) {
    failing_.pop_back();
    return false;
  }
  generalize(passing);
  return true;
}

bool Limit::specialize() {
  if (std::exchange(is_specialized_, true)) return false;
  const std::size_t before = conditions_.size();
  for (const Feature& feature : failing_.front().features) {
    const auto is_on_it = [&](const Condition& each) { return each.subject == feature.subject; };
    if (feature.is_last_resort && std::ranges::none_of(conditions_, is_on_it))
      conditions_.push_back({feature.subject, Relation::Is, feature.guard});
  }
  return conditions_.size() > before;
}

std::size_t Limit::novelty_of(const Description& description) const {
  return std::ranges::count_if(common_features(failing_), [&](const Common& common) {
    const Feature& feature = *common.feature;
    const Feature* found = description.find(feature.subject);
    if (feature.is_last_resort) return false;
    return !found || found->guard != feature.guard || found->number < common.lowest ||
           (found->number > common.highest && feature.kind == Feature::Kind::Number);
  });
}

std::vector<std::string> Limit::guards() const {
  std::vector<std::string> guards;
  for (const Condition& condition : conditions_) {
    if (condition.subject != kOpset) guards.push_back(condition.text());
  }
  return guards;
}

std::string Limit::summary() const {
  std::vector<std::string> ops, texts;
  for (const Line& line : failing_.front().lines) ops.push_back(line.op);
  for (const Condition& condition : conditions_) texts.push_back(condition.text());
  return fmt::format("{}{}{}",
                     is_for_any_op() ? "any op" : fmt::to_string(fmt::join(ops, " next to ")),
                     texts.empty() ? "" : " where ", fmt::join(texts, " and "));
}

std::string Limit::evidence() const {
  constexpr std::size_t kLongestMessage = 160;
  std::string message = summary_of(answer_);
  if (message.size() > kLongestMessage) message = message.substr(0, kLongestMessage) + "...";
  const std::string tried =
      is_for_any_op()
          ? fmt::format("a lone {}, which passes otherwise", example_.nodes[0]->op->type)
          : counted(failing_.size(), "such model") +
                (passing_count_ > 0
                     ? fmt::format(", while {} passed", counted(passing_count_, "other"))
                     : "");
  return printable(fmt::format(
      "{} {} ({}).", answer_.outcome == Answer::Outcome::Differs ? "Wrong results for" : "Refused",
      tried, message));
}

std::string Limit::entry() const {
  const std::vector<std::string> where = guards();
  std::string match = is_for_any_op() ? fmt::format("    match: '*ys = {}(*xs, **_)'\n", kAnyOp)
                                      : match_of(failing_.front(), where);
  if (match.empty()) return "";
  if (is_for_any_op() && !where.empty())
    match += "    let: {tensors: '[t for t in xs + ys if t and not const(t)]'}\n";
  std::vector<std::string> opsets;
  for (const Condition& condition : conditions_) {
    if (condition.subject != kOpset) continue;
    opsets.push_back(condition.relation == Relation::Above
                         ? fmt::format(">={}", condition.bound + 1)
                         : fmt::format("<{}", condition.bound));
  }
  if (!opsets.empty()) match += fmt::format("    opset: '{}'\n", fmt::join(opsets, ", "));
  if (!where.empty())
    match += fmt::format("    where: {}\n", yaml_text(fmt::to_string(fmt::join(where, " and "))));
  return fmt::format("  # {}\n  - refused: true\n{}", evidence(), match);
}

}  // namespace regraft::adapt
