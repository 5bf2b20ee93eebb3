#include "engine/objections.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"

namespace regraft::engine {

void Objections::add(std::string message) {
  errors_.push_back({.message = std::move(message), .file = model_.source});
}

void Objections::raise() {
  if (!errors_.empty()) throw Error(std::move(errors_));
}

std::string suggest(std::string_view word, std::string_view kind,
                    std::span<const std::string> candidates) {
  constexpr std::size_t kMostListed = 40;
  std::string advice = did_you_mean(word, candidates);
  if (!advice.empty() || candidates.empty() || candidates.size() > kMostListed) return advice;
  return fmt::format("; the {} are {}", kind, fmt::join(candidates, ", "));
}

}  // namespace regraft::engine
