#include "verify/rules/trial.h"

#include <algorithm>
#include <cmath>

#include "engine/driver/driver.h"
#include "graph/facts/facts.h"
#include "graph/ops/node_facts.h"
#include "verify/models/compare.h"

namespace regraft::verify {
namespace {

using Kind = Finding::Kind;
using Verdict = Comparison::Verdict;

/// ONNX does not say what comes of that.
bool may_overflow_integers(const Sketch& sketch) {
  const auto grows = [&](const Sketch::Node& node) {
    return ops::info_of(node.op.type).traits.has_any(ops::kWrapsIntegers);
  };
  const auto is_integer = [](const Sketch::Input& input) {
    return !input.constant && ir::is_integer(input.dtype);
  };
  return std::ranges::any_of(sketch.nodes, grows) && std::ranges::any_of(sketch.inputs, is_integer);
}

std::vector<Recipe> recipes_for(const Sketch& sketch, Fidelity fidelity) {
  Recipe own;
  for (const Sketch::Input& input : sketch.inputs) {
    for (const auto& [value, symbol] : input.shape) {
      if (!symbol.empty()) own.named.emplace(symbol, value);
    }
  }
  std::vector<Recipe> recipes;
  const auto add = [&](Values values, const Recipe& sizes) {
    recipes.emplace_back(sizes).values = values;
  };
  for (const Values values : {Values::Wide, Values::Plain, Values::Positive}) add(values, own);
  for (const auto& [symbol, value] : own.named) {
    for (const std::int64_t size : {std::int64_t{1}, value + 1}) {
      Recipe other = own;
      other.named[symbol] = size;
      add(Values::Wide, other);
    }
  }
  if (fidelity != Fidelity::Exact) return recipes;
  if (!may_overflow_integers(sketch)) add(Values::Large, own);
  const auto is_ieee = [](const Sketch::Node& node) {
    return ops::info_of(node.op.type).traits.has_any(ops::kIeee);
  };
  if (std::ranges::all_of(sketch.nodes, is_ieee)) add(Values::NonFinite, own);
  return recipes;
}

/// Whether ONNX's checker takes the model, though nothing says what it computes.
bool is_undefined(const ir::Model& model) {
  analysis::Facts facts(model, analysis::Basis::Declarations);
  for (const ir::Node& node : model.main_graph()) {
    const ops::NodeFacts known{node, facts};
    const auto is_undefined = ops::info_of(node).is_undefined;
    if (is_undefined && known.shape(0) && is_undefined(known)) return true;
  }
  return false;
}

bool has_empty_input(const Sketch& sketch) {
  return std::ranges::any_of(sketch.inputs, [](const Sketch::Input& input) {
    return ir::element_count(input.dims()) == 0;
  });
}

Finding compare_result(const Sketch& sketch, const Reference& reference, const ir::Model& result,
                       Fidelity fidelity) {
  const Tolerance tolerance{.fidelity = fidelity,
                            .least_scale = fidelity == Fidelity::Exact ? 0.0 : 1.0};
  Comparison found = reference.compare(result, tolerance);
  if (found.verdict == Verdict::Agree) return {Kind::Right};
  if (found.verdict == Verdict::NotVerified) return {Kind::Unchecked, found.reason};
  // Many of the runtime's kernels refuse an empty tensor, or mistreat it. Only shapes are sure
  // then.
  const bool shapes_agree = !std::ranges::any_of(
      found.outputs,
      [](const Comparison::Output& output) { return std::isinf(output.largest_error); });
  if (!found.runs.empty() && shapes_agree && has_empty_input(sketch))
    return {Kind::Unchecked, "with an empty input, " + found.reason};
  if (found.outputs.empty()) return {Kind::Wrong, found.reason};
  if (fidelity == Fidelity::Lossy) return {Kind::Right};
  if (fidelity != Fidelity::Exact)
    return reference.is_well_conditioned(tolerance) ? Finding{Kind::Wrong, found.reason}
                                                    : Finding();
  if (reference.compare(result, {.fidelity = Fidelity::Rounding}).verdict == Verdict::Agree)
    found.reason += "; if that is only rounding, the rule must say 'fidelity: rounding'";
  return {Kind::Wrong, found.reason};
}

/// `result` is null where the firing went wrong already, for this reason.
Finding run_both(const Sketch& sketch, const ir::Model* result, const std::string& reason,
                 Fidelity fidelity, analysis::Worker& worker) {
  const ir::Model original = *sketch.build();
  if (is_undefined(original)) return {};
  const std::vector<Recipe> recipes = recipes_for(sketch, fidelity);
  std::optional<Reference> reference;
  try {
    reference.emplace(worker, original, CompareOptions(), recipes, recipes.size());
  } catch (const analysis::Aborted&) {
    return {};
  }
  if (!reference->checker_error().empty() || !reference->obstacle().empty() ||
      !reference->is_as_declared())
    return {};
  return result ? compare_result(sketch, *reference, *result, fidelity)
                : Finding{Kind::Wrong, reason};
}

bool has_symbols(const Sketch& sketch) {
  return std::ranges::any_of(sketch.inputs, [](const Sketch::Input& input) {
    return !std::ranges::all_of(input.shape, &std::string::empty, &Sketch::Size::symbol);
  });
}

Finding try_rule(const RuleRef& rule, const Sketch& sketch, const WorkerRef& worker) {
  std::optional<ir::Model> result = sketch.build();
  if (!result) return {};
  std::string mistake;
  try {
    const engine::Audit audit = apply_alone(rule, *result, worker);
    // A graph may run at only one size of a symbol, and a shape then changes only in how it is
    // written.
    if (!audit.firing_log().mistake.empty() && !has_symbols(sketch)) {
      mistake = "the firing had to be refused: " + audit.firing_log().mistake;
    } else if (audit.firing_count() == 0) {
      return {Kind::Idle};
    }
  } catch (const Error& error) {
    mistake = error.diagnostics().front().message;
  }
  return run_both(sketch, mistake.empty() ? &*result : nullptr, mistake, rule->author.fidelity,
                  *worker);
}

}  // namespace

engine::Audit apply_alone(const RuleRef& rule, ir::Model& model, const WorkerRef& worker) {
  const engine::Target alone{.stages = {{.name = "test", .rules = {rule}}}};
  // Whoever writes an example means its names.
  return engine::run_target(model, alone, {.trust_dim_names = true, .detailed_audit = false},
                            nullptr, worker);
}

Finding Referee::judge(const Sketch& sketch) const {
  // An earlier graph may have corrupted the worker's memory, so a crash counts only in a new one.
  for (bool is_new_process = false;; is_new_process = true) {
    try {
      return try_rule(rule_, sketch, worker_);
    } catch (const analysis::Aborted& error) {
      if (is_new_process) return {Kind::Wrong, error.diagnostics().front().message};
    }
  }
}

}  // namespace regraft::verify
