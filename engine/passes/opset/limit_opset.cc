// Says which opsets suit a target. Unlike `convert-opset`, it leaves a model that has one of them.

#include "engine/passes/opset/convert_opset.h"
#include "engine/passes/pass.h"
#include "graph/ir/versions.h"

namespace regraft::engine {
namespace {

RunPass configure_limit_opset(const Arguments& arguments) {
  const std::int64_t oldest = opset_option(arguments, "oldest", ir::kOldestOpset);
  const std::int64_t newest = opset_option(arguments, "newest", ir::Schema::newest_opset(""));
  if (oldest > newest) arguments.reject("oldest", "'oldest' is newer than 'newest'");
  return ConvertOpset{.opset = newest, .oldest = oldest};
}

}  // namespace

Pass limit_opset_pass() {
  return {.id = "limit-opset",
          .why = "Moves the model to the nearest opset that suits the target.",
          .options = {{.name = "oldest",
                       .initial = option::Count(),
                       .help = "An older model is converted to this opset.",
                       .schema = R"({"minimum": 7})"},
                      {.name = "newest",
                       .initial = option::Count(),
                       .help = "A newer model is converted to this opset.",
                       .schema = R"({"minimum": 7})"}},
          .configure = configure_limit_opset,
          .runs_once = true};
}

}  // namespace regraft::engine
