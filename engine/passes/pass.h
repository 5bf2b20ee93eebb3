// Passes: the rewrites that need the whole graph, and so cannot be rules.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/edit/editor.h"
#include "engine/edit/rule.h"
#include "engine/yaml/yaml.h"

namespace regraft::engine {

/// Makes every change through the editor, in the author's name. It may run on many models at once,
/// so it keeps no state between calls.
using RunPass = std::function<void(Editor&, const Author&)>;

struct Pass {
  std::string id;
  std::string why;
  /// Reads what a target file gives it, which is absent if that is nothing, and reports what is
  /// bad.
  std::function<RunPass(const Yaml& options)> configure;
  /// It does what a user asked for, once in its stage, and not until nothing changes.
  bool runs_once = false;
  Fidelity fidelity = Fidelity::Exact;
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
std::span<const Pass> builtin_passes();

// One for each file of `passes/`.
Pass convert_opset_pass();
Pass convert_precision_pass();
Pass cse_pass();
Pass cut_model_pass();
Pass fold_constants_pass();
Pass free_dimensions_pass();
Pass freeze_initializers_pass();
Pass infer_shapes_pass();
Pass inline_functions_pass();
Pass pin_shapes_pass();
Pass promote_rank_pass();
Pass prune_pass();
Pass rename_interface_pass();
Pass replace_region_pass();
Pass replace_tensors_pass();
Pass restore_outputs_pass();
Pass retype_interface_pass();
Pass set_ir_version_pass();
Pass share_shapes_pass();

// Those that `RewriteOptions` can ask for too. Each throws `Error` for what does not fit the model.
RunPass convert_opset(std::int64_t opset);
RunPass convert_precision(std::string_view precision, const std::vector<std::string>& keep_float32);
/// A new input that is among `shapes` has that shape, whatever is known of it.
RunPass cut_model(std::vector<std::string> inputs, std::vector<std::string> outputs,
                  std::map<std::string, std::vector<std::int64_t>> shapes = {});
RunPass free_dimensions(std::map<std::string, std::map<std::int64_t, std::string>> axes);
RunPass pin_shapes(std::map<std::string, std::int64_t> dims,
                   std::map<std::string, std::vector<std::int64_t>> shapes);
RunPass replace_tensors(const std::map<std::string, std::string>& json_by_name,
                        const std::map<std::string, Source>& arrays);
RunPass rename_interface(std::map<std::string, std::string> new_names);
RunPass retype_interface(std::map<std::string, std::string> dtypes);
RunPass set_ir_version(std::int64_t version);

/// The last step of `convert-precision`: joins the Casts that have come to stand back to back.
void join_casts(Editor& editor, const Author& author);

/// What `keep_float32` knows a node by: its name, or failing that its first output's.
const std::string& name_to_match(const ir::Node& node);

/// What `freeze-initializers` would freeze.
std::vector<const ir::Value*> overridable_initializers(const ir::Model& model);

}  // namespace regraft::engine
