#include "graph/values/version.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "graph/support/number.h"

namespace regraft::analysis {

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  std::size_t count = 0;
  for (const std::string_view part : absl::StrSplit(text, '.')) {
    const auto number = parse_number<decltype(parts)::value_type>(part);
    if (!number || count == version.parts.size()) return std::nullopt;
    version.parts[count++] = *number;
  }
  return version;
}

std::string to_string(const Version& version) {
  std::span<const std::uint32_t> parts = version.parts;
  while (parts.size() > 2 && parts.back() == 0) parts = parts.first(parts.size() - 1);
  return fmt::to_string(fmt::join(parts, "."));
}

}  // namespace regraft::analysis
