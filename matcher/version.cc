#include "matcher/version.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <span>

namespace regraft::matcher {

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  std::size_t count = 0;
  for (const std::string_view part : absl::StrSplit(text, '.')) {
    if (count == version.parts.size()) return std::nullopt;
    const auto [end, problem] = std::from_chars(part.begin(), part.end(), version.parts[count++]);
    if (problem != std::errc() || end != part.end()) return std::nullopt;
  }
  return version;
}

std::string to_string(const Version& version) {
  std::span<const std::uint32_t> parts = version.parts;
  while (parts.size() > 2 && parts.back() == 0) parts = parts.first(parts.size() - 1);
  return fmt::to_string(fmt::join(parts, "."));
}

}  // namespace regraft::matcher
