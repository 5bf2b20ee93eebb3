#include "engine/load/expectations.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "graph/support/text.h"

namespace regraft::engine {
namespace {

constexpr std::string_view kCountForms = R"(expected a count, such as 12, ">=1" or "<=3")";

}  // namespace

std::optional<Expectations::Expectation> Expectations::Expectation::parse(
    std::string_view count, std::optional<Span> place) {
  std::string relation;
  std::size_t number = 0;
  if (!RE2::FullMatch(count, R"((>=|<=|==|) *(\d+))", &relation, &number)) return std::nullopt;
  Expectation expectation{.place = std::move(place)};
  if (relation != "<=") expectation.least = number;
  if (relation != ">=") expectation.most = number;
  return expectation;
}

std::string Expectations::Expectation::to_string() const {
  if (least == most) return counted(least, "time");
  return least > 0 ? "at least " + counted(least, "time") : "at most " + counted(most, "time");
}

Diagnostic Expectations::Expectation::error(std::string message) const {
  return place ? locate(*place, std::move(message)) : Diagnostic{.message = std::move(message)};
}

void Expectations::add_flag(const std::string& id, const std::string& count,
                            Diagnostics& diagnostics) {
  if (const auto expectation = Expectation::parse(count, std::nullopt)) {
    by_id_.emplace(id, *expectation);
  } else {
    diagnostics.add({.message = fmt::format("--expect {}={}: {}", id, count, kCountForms)});
  }
}

void Expectations::add(const Yaml& entries) {
  for (const auto& [id, value] : entries.entries()) {
    const std::optional<std::string> count = value.string();
    if (!count) continue;
    if (const auto expectation = Expectation::parse(*count, id)) {
      by_id_.emplace(id.text(), *expectation);
    } else {
      value.error(std::string(kCountForms));
    }
  }
}

void Expectations::check_ids(std::span<const std::string> ids, Diagnostics& diagnostics) const {
  for (const auto& [id, expectation] : by_id_) {
    if (std::ranges::count(ids, id) > 0) continue;
    diagnostics.add(expectation.error(
        fmt::format("firings of '{}' are expected, but the target has no such rule or pass{}", id,
                    did_you_mean(id, ids))));
  }
}

std::vector<Diagnostic> Expectations::unmet(
    absl::FunctionRef<std::size_t(const std::string&)> firings_of, bool is_whole_run) const {
  std::vector<Diagnostic> errors;
  for (const auto& [id, expectation] : by_id_) {
    const std::size_t fired = firings_of(id);
    if (expectation.least <= fired && fired <= expectation.most) continue;
    if (expectation.place && !is_whole_run) continue;
    errors.push_back(expectation.error(
        fmt::format("'{}' is expected to fire {}, but fired {}; nothing is written", id,
                    expectation.to_string(), counted(fired, "time"))));
  }
  return errors;
}

}  // namespace regraft::engine
