// Passes: the rewrites that need the whole graph, and so cannot be rules. Each is declared once, in
// its own file, and has a line in `passes.def`.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/edit/editor.h"
#include "engine/edit/rule.h"
#include "engine/passes/option.h"

namespace regraft::engine {

/// Makes every change through the editor, in the author's name. It may run on many models at once,
/// so it keeps no state between calls. It throws `Error` for options that do not fit the model.
using RunPass = std::function<void(Editor&, const Author&)>;

/// Rejects the arguments that are bad for any model.
using ConfigurePass = std::function<RunPass(const Arguments&)>;

/// Of the passes that flags ask for, those from the first of these orders on wait until the
/// target's stages have folded and fused, and those from the second until all of them have ended.
constexpr int kAmongStagesOrder = 500, kTargetOrder = 1000;

struct Pass {
  /// One more run of a pass that flags ask for.
  struct FollowUp {
    int order;
    ConfigurePass configure;
  };

  std::string id;
  std::string why;
  std::vector<Option> options;
  ConfigurePass configure;
  /// It does what a user asked for, once in its stage, and not until nothing changes.
  bool runs_once = false;
  Fidelity fidelity = Fidelity::Exact;
  /// If one of its flags is given, it runs at this place: the lowest first.
  int order = 0;
  std::vector<FollowUp> follow_ups;
};

/// A pass with its options.
struct ConfiguredPass {
  Author author;
  RunPass run;
  bool runs_once = false;
};

template <void (*Run)(Editor&, const Author&)>
RunPass without_options(const Arguments& /*arguments*/) {
  return Run;
}

#define REGRAFT_PASS(name) Pass name##_pass();
#include "engine/passes/passes.def"
#undef REGRAFT_PASS

/// Sorted by id.
std::span<const Pass> builtin_passes();

/// What the flags ask for, before the target's stages, among them and after them.
struct RequestedPasses {
  std::vector<ConfiguredPass> before, among, after;
};

/// Throws `Error` for a flag that is bad for any model.
RequestedPasses requested_passes(const RewriteOptions& options,
                                 std::span<const Pass> passes = builtin_passes());

}  // namespace regraft::engine
