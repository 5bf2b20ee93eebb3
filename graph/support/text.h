// Pieces of messages.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace regraft {

/// `text` with control characters and invalid UTF-8 written as `\xNN`, so that a name from a
/// stranger's file cannot steer a terminal.
std::string printable(std::string_view text);

/// How many characters UTF-8 `text` has.
std::size_t count_characters(std::string_view text);

/// "; did you mean 'x'?" for the candidate nearest to `word`, or nothing if none is near.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

/// The same, or failing that "; the `kind` are x, y", unless they are very many.
std::string suggest(std::string_view word, std::string_view kind,
                    std::span<const std::string> candidates);

/// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace regraft
