#include "graph/support/glob.h"

#include <optional>

namespace regraft {
namespace {

/// The length of the pattern's first element, if that stands for `letter`. It is no `*`.
std::optional<std::size_t> match_letter(std::string_view pattern, char letter) {
  const auto if_so = [](bool fits, std::size_t length) {
    return fits ? std::optional(length) : std::nullopt;
  };
  if (pattern[0] == '?') return if_so(letter != '/', 1);
  if (pattern[0] == '\\' && pattern.size() > 1) return if_so(letter == pattern[1], 2);
  const bool is_negated = pattern.starts_with("[!") || pattern.starts_with("[^");
  const std::size_t first = is_negated ? 2 : 1;
  // A bracket that comes first is a member.
  const std::size_t end = pattern[0] == '[' ? pattern.find(']', first + 1) : std::string_view::npos;
  if (end == std::string_view::npos) return if_so(letter == pattern[0], 1);
  bool is_member = false;
  for (std::size_t i = first; i < end; ++i) {
    const char low = pattern[i];
    if (i + 2 < end && pattern[i + 1] == '-') i += 2;
    is_member |= low <= letter && letter <= pattern[i];
  }
  return if_so(letter != '/' && is_member != is_negated, end + 1);
}

/// Only the last star is ever tried again, so no pattern takes exponential time.
bool matches_whole(std::string_view text, std::string_view pattern) {
  std::optional<std::string_view> after_star;
  std::string_view left_by_star;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      after_star = pattern = pattern.substr(1);
      left_by_star = text;
    } else if (const auto length =
                   pattern.empty() ? std::nullopt : match_letter(pattern, text[0])) {
      pattern.remove_prefix(*length);
      text.remove_prefix(1);
    } else if (after_star && left_by_star[0] != '/') {
      pattern = *after_star;
      text = left_by_star = left_by_star.substr(1);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace

bool name_matches(std::string_view name, std::string_view pattern) {
  return (!name.starts_with('.') || pattern.starts_with('.')) && matches_whole(name, pattern);
}

bool path_matches(std::string_view path, std::string_view pattern) {
  if (matches_whole(path, pattern)) return true;
  const std::size_t slash = path.rfind('/');
  return slash != std::string_view::npos && path_matches(path.substr(0, slash), pattern);
}

}  // namespace regraft
