#include "engine/passes/pass.h"

namespace regraft::engine {

std::span<const Pass> builtin_passes() {
  static const std::vector<Pass> kPasses{
      convert_opset_pass(),       convert_precision_pass(), cse_pass(),
      cut_model_pass(),           fold_constants_pass(),    free_dimensions_pass(),
      freeze_initializers_pass(), infer_shapes_pass(),      inline_functions_pass(),
      pin_shapes_pass(),          promote_rank_pass(),      prune_pass(),
      rename_interface_pass(),    replace_region_pass(),    replace_tensors_pass(),
      restore_outputs_pass(),     retype_interface_pass(),  set_ir_version_pass(),
      share_shapes_pass(),
  };
  return kPasses;
}

}  // namespace regraft::engine
