// Runs the examples that rules carry.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/edit/rule.h"
#include "graph/ir/model.h"
#include "regraft/rule_tests.h"
#include "verify/rules/trial.h"

namespace regraft::verify {

/// The opset of an example that names none.
constexpr std::int64_t kExampleOpset = 21;

/// The example's `given`; nothing if it has a mistake, which `run_examples` reports.
std::optional<ir::Model> try_parse(const engine::Rule& rule, const engine::Example& example);

/// Rewrites each example with that rule alone, or with the whole of `target`. The rule must fire or
/// not, as the example says, and the result must match `becomes`, pass ONNX's full checker, and
/// give the same outputs.
RuleTest run_examples(const RuleRef& rule, const WorkerRef& worker,
                      const RuleTestOptions& options = {}, const engine::Target* target = nullptr,
                      UserRuntime* runtime = nullptr);

}  // namespace regraft::verify
