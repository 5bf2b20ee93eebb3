// Tests rules: by their examples, and on graphs that are made up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/runtimes.h"

namespace [[gnu::visibility("default")]] regraft {

class Target;

struct RuleTestOptions {
  /// How many graphs to make up. They run in a worker process, since they may crash the runtime.
  std::size_t fuzz = 0;
  std::uint64_t seed = 0;
  /// An example that cannot be run is a failure, and so is a rule that nothing has tested.
  bool strict = false;
  /// Examples go through all of the target's stages, and not through the rule alone.
  bool whole_target = false;
  /// Where the rule's results have to work too, and the seconds for one call of it.
  RuntimeOptions runtime{};
  std::optional<double> time_limit{};
};

struct RuleTest {
  struct Failure {
    std::string source;  ///< `file:line` of the example; empty for a graph that was made up.
    std::string reason;
    std::string graph;  ///< In ONNX's text syntax, where there is one to show.
  };

  struct Fuzzing {
    std::size_t tried = 0;
    std::size_t fired = 0;      ///< Of those, how many it rewrote, with both models run.
    std::size_t unchecked = 0;  ///< How many more it rewrote to what the runtime cannot run.
    std::string why_unchecked;
    std::optional<Failure> counterexample;
  };

  std::size_t examples = 0;
  std::vector<Failure> failures;  ///< Of the examples.
  std::vector<std::string> warnings;
  std::optional<Fuzzing> fuzz;
};

/// Tests one of the target's rules, be it switched on or not.
RuleTest test_rule(const Target& target, std::string_view id, const RuleTestOptions& options = {});

}  // namespace regraft
