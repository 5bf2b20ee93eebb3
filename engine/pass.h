// Passes: the rewrites that need the whole graph, and so cannot be rules.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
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
  /// Reads what a target file gives it, which is absent if that is nothing, and reports what is
  /// bad.
  RunPass (*configure)(const Yaml& options);
  /// It does what a user asked for, once in its stage, and not until nothing changes.
  bool runs_once = false;
};

/// A pass with its options.
struct ConfiguredPass {
  Author author;
  RunPass run;
  bool runs_once = false;
};

template <void (*Run)(Editor&, const Author&)>
RunPass without_options(const Yaml& options) {
  options.options({});
  return Run;
}

/// Sorted by id.
std::span<const Pass> all_passes();

// One for each file of `passes/`.
Pass convert_opset_pass();
Pass cse_pass();
Pass fold_constants_pass();
Pass freeze_initializers_pass();
Pass infer_shapes_pass();
Pass inline_functions_pass();
Pass pin_shapes_pass();
Pass promote_rank_pass();
Pass prune_pass();
Pass replace_tensors_pass();
Pass restore_outputs_pass();
Pass share_shapes_pass();

// Those that `RewriteOptions` can ask for too. Each throws `Error` for what does not fit the model.
RunPass convert_opset(std::int64_t opset);
RunPass pin_shapes(std::map<std::string, std::int64_t> dims,
                   std::map<std::string, std::vector<std::int64_t>> shapes);
RunPass replace_tensors(const std::map<std::string, std::string>& json_by_name);

/// What `freeze-initializers` would freeze.
std::vector<const ir::Value*> overridable_initializers(const ir::Model& model);

}  // namespace regraft::engine
