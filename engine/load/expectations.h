// How often rules and passes have to fire: a target's `expect`, and `--expect`.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/yaml/yaml.h"

namespace regraft::engine {

/// The first expectation that an id is given counts.
class Expectations {
 public:
  void add_flag(const std::string& id, const std::string& count, Diagnostics& diagnostics);
  /// A target file's `expect`.
  void add(const Yaml& entries);

  bool empty() const { return by_id_.empty(); }
  /// Reports those that are of none of these ids.
  void check_ids(std::span<const std::string> ids, Diagnostics& diagnostics) const;
  /// An error for each that a run has not met. A target's are of whole runs only.
  std::vector<Diagnostic> unmet(absl::FunctionRef<std::size_t(const std::string&)> firings_of,
                                bool is_whole_run) const;

 private:
  struct Expectation {
    std::size_t least = 0, most = std::numeric_limits<std::size_t>::max();
    std::optional<Span> place;  ///< Nothing for a flag.

    static std::optional<Expectation> parse(std::string_view count, std::optional<Span> place);
    std::string to_string() const;
    Diagnostic error(std::string message) const;
  };

  std::map<std::string, Expectation> by_id_;
};

}  // namespace regraft::engine
