// Passes: the rewrites that need the whole graph, and so cannot be rules.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/editor.h"
#include "engine/rule.h"
#include "engine/yaml.h"

namespace regraft::engine {

/// Makes every change through the editor, in the author's name. It may run on many models at once,
/// so it keeps no state between calls.
using RunPass = std::function<void(Editor&, const Author&)>;

struct Pass {
  std::string_view id;
  std::string_view why;
  std::vector<std::string> options;
  /// Reads the options that a target file gives it, which reports those that are bad.
  RunPass (*configure)(const Yaml::Fields& options);
};

/// Sorted by id.
std::span<const Pass> all_passes();

// One for each file of `passes/`.
Pass prune_pass();

}  // namespace regraft::engine
