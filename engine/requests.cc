#include "engine/requests.h"

namespace regraft::engine {

std::vector<Stage> stages_of(const Target& target, const RewriteOptions& options) {
  const bool pins = !options.dims.empty() || !options.shapes.empty();
  const auto stage = [](std::string name, std::string pass, std::string flags, RunPass run) {
    return Stage{std::move(name),
                 {},
                 {{{std::move(pass), std::move(flags)}, std::move(run), /*runs_once=*/true}}};
  };
  std::vector<Stage> stages;
  if (pins)
    stages.push_back(stage("requested", "pin-shapes", "--dim, --shape",
                           pin_shapes(options.dims, options.shapes)));
  if (!options.constants.empty())
    stages.push_back(
        stage("requested", "replace-tensors", "--const", replace_tensors(options.constants)));
  if (options.opset)
    stages.push_back(stage("requested", "convert-opset", "--opset", convert_opset(*options.opset)));
  stages.insert(stages.end(), target.stages.begin(), target.stages.end());
  // Folding may have settled more of the outputs' sizes.
  if (pins)
    stages.push_back(stage("requested", "pin-shapes", "--dim, --shape", pin_shapes({}, {})));
  return stages;
}

}  // namespace regraft::engine
