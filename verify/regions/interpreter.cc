#include "verify/regions/interpreter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "verify/models/reference.h"
#include "verify/regions/iterations.h"

namespace regraft::verify {

using analysis::RuntimeValue;

namespace {

ir::TensorRef selecting_some(const ir::TensorRef& selection) {
  if (!ir::Elements::readable(selection->dtype)) return selection;
  const ir::Elements elements(*selection);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    if (ir::to_double(elements[i]) != 0) return selection;
    numbers.emplace_back((i + 1) % 2);
  }
  const ir::TensorRef some = ir::make_tensor(selection->dtype, selection->dims, numbers);
  return some ? some : selection;
}

}  // namespace

Interpreter::Interpreter(Context& context, const Trace& trace, ToleranceOf tolerance_of,
                         bool with_branches)
    : context_(context),
      trace_(trace),
      tolerance_of_(std::move(tolerance_of)),
      steps_(schedule(trace, with_branches)),
      is_offered_(trace.scopes.size()),
      is_entered_(trace.scopes.size()),
      findings_(trace.regions.size()) {}

void Interpreter::run(const Feeding& feeding, bool selects_some) {
  feeding_ = &feeding;
  selects_some_ = selects_some;
  for (Finding& finding : findings_) finding.failure.clear();
  values_.assign(trace_.slots.size(), std::nullopt);
  values_[Trace::kAbsent].emplace();
  for (std::size_t slot = 0; slot < values_.size(); ++slot) {
    if (trace_.slots[slot].constant) values_[slot] = trace_.slots[slot].constant;
  }
  for (const auto& [name, input] : trace_.inputs) {
    if (input.default_value) values_[input.slot] = input.default_value;
  }
  for (const auto& [name, value] : feeding.inputs) {
    if (trace_.inputs.contains(name)) values_[trace_.inputs.at(name).slot] = value;
  }
  if (!is_entered_[Trace::kConstantScope]) run_scope(Trace::kConstantScope, {});
  run_scope(Trace::kMainScope, {});
  values_.clear();
  update_reach();
}

void Interpreter::run_scope(std::size_t scope, std::span<const ir::Attribute> call) {
  is_entered_[scope] = true;
  for (const Step& step : steps_[scope]) {
    if (const auto* entry = std::get_if<Trace::Enter>(step.instructions[0])) {
      enter(*entry, call);
    } else if (const auto* comparison = std::get_if<Trace::Check>(step.instructions[0])) {
      check(*comparison);
    } else {
      compute(step, call);
    }
    for (const Trace::Slot slot : step.releases) {
      if (!trace_.slots[slot].constant) values_[slot].reset();
    }
  }
}

void Interpreter::compute(const Step& step, std::span<const ir::Attribute> call) {
  for (const Trace::Slot slot : step.writes) values_[slot].reset();
  if (!std::ranges::all_of(step.reads, [&](Trace::Slot slot) { return values_[slot].has_value(); }))
    return;
  context_.poll();
  Fragment fragment = fragment_of(step, trace_, values_, call, selects_some_);
  const auto fail = [&](const std::exception& error) {
    if (is_for_lack_of_memory(error) && feeding_->is_required)
      throw analysis::Aborted("", "ONNX Runtime ran out of memory");
    if (const auto region = std::get<Trace::Compute>(*step.instructions[0]).added_by)
      findings_[*region].failure = one_line(error);
  };
  try {
    std::unique_ptr<analysis::Session>& session = sessions_[fragment.bytes];
    if (!session)
      session = context_.worker().load({.bytes = std::move(fragment.bytes), .name = "a region"});
    std::vector<RuntimeValue> outputs = session->run_values(fragment.inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      RuntimeValue& value = values_[step.writes[i]].emplace(std::move(outputs[i]));
      if (selects_some_ && trace_.slots[step.writes[i]].is_selection && value.tensor)
        value.tensor = selecting_some(value.tensor);
    }
    // A generator goes on from one run to the next.
    const auto is_random = [](const auto* each) {
      return std::get<Trace::Compute>(*each).is_random;
    };
    if (std::ranges::any_of(step.instructions, is_random)) session.reset();
  } catch (const analysis::RuntimeError& error) {
    if (!is_for_lack_of_kernel(error)) fail(error);
  } catch (const analysis::Aborted& error) {
    sessions_.clear();
    fail(error);
  }
}

void Interpreter::enter(const Trace::Enter& enter, std::span<const ir::Attribute> call) {
  // The first iterations start from zeros and empty lists. The rest are much alike, unless
  // they take other branches.
  constexpr std::int64_t kFewIterations = 4, kMostIterations = 1024;
  const auto gather = [&](const std::vector<Trace::Slot>& slots) {
    std::optional<std::vector<RuntimeValue>> all(std::in_place);
    for (const Trace::Slot slot : slots) {
      if (!values_[slot]) return decltype(all)();
      all->push_back(*values_[slot]);
    }
    return all;
  };
  const Trace::Scope& scope = trace_.scopes[enter.scope];
  const auto operands = gather(enter.operands);
  if (!operands) return;
  is_offered_[enter.scope] = true;
  const std::vector<ir::Attribute> attributes = resolved(enter.attributes, call);
  std::vector<RuntimeValue> results;
  for (std::int64_t iteration = 0; iteration < kMostIterations; ++iteration) {
    if (iteration >= kFewIterations && !has_untaken_branch(enter.scope)) break;
    auto arguments = arguments_for(iteration, enter, *operands, results);
    if (!arguments) break;
    arguments->resize(scope.parameters.size());
    for (std::size_t i = 0; i < arguments->size(); ++i)
      values_[scope.parameters[i]] = (*arguments)[i];
    run_scope(enter.scope, enter.kind == Trace::Enter::Kind::Call ? attributes : call);
    results = gather(scope.results).value_or(std::vector<RuntimeValue>());
  }
}

bool Interpreter::has_untaken_branch(std::size_t scope) const {
  return std::ranges::any_of(steps_[scope], [&](const Step& step) {
    const auto* entry = std::get_if<Trace::Enter>(step.instructions[0]);
    return entry && !trace_.scopes[entry->scope].is_dead &&
           (was_passed_over(entry->scope) || has_untaken_branch(entry->scope));
  });
}

void Interpreter::check(const Trace::Check& check) {
  const std::optional<RuntimeValue>& expected = values_[check.expected];
  const std::optional<RuntimeValue>& found = values_[check.found];
  const Values values = feeding_->recipe.values;
  Tolerance tolerance = adapted(tolerance_of_(trace_.regions[check.region].author), values);
  if (!expected || !found || (tolerance.fidelity == Fidelity::Lossy && !is_ordinary(values)))
    return;
  CheckState& state = checks_[&check];
  if (selects_some_ && state.reach == Reach::Compared) return;
  tolerance.least_scale = std::max(tolerance.least_scale, std::min(state.scale, 1.0));
  const bool is_same = expected->tensor && expected->tensor == found->tensor;
  const Deviation deviation = is_same ? Deviation() : measure(*expected, *found, tolerance);
  state.has_disagreed |= selects_some_ && !deviation.fault.empty();
  if (selects_some_ && state.has_disagreed) return;
  if (state.reach != Reach::Compared)
    state.reach =
        check.is_blank_by_design || is_informative(*expected) ? Reach::Compared : Reach::Blank;
  state.scale = std::max(state.scale, deviation.scale);
  std::string& difference = findings_[check.region].difference;
  if (!deviation.fault.empty() && difference.empty())
    difference = fmt::format("'{}' {}{}", check.name, deviation.fault, at_sizes(*feeding_));
}

/// A region is reached as far as the least reached of its checks.
void Interpreter::update_reach() {
  std::vector<std::optional<Reach>> least(findings_.size());
  std::vector<bool> is_unreached(trace_.scopes.size());
  for (std::size_t scope = 0; scope < trace_.scopes.size(); ++scope) {
    is_unreached[scope] = is_unreached[scope] || was_passed_over(scope);
    for (const Trace::Instruction& instruction : trace_.scopes[scope].instructions) {
      // A scope is recorded after the one that first enters it.
      const auto* entry = std::get_if<Trace::Enter>(&instruction);
      if (entry && is_unreached[scope] && !is_entered_[entry->scope])
        is_unreached[entry->scope] = true;
      const auto* check = std::get_if<Trace::Check>(&instruction);
      if (!check) continue;
      const Reach reach = is_unreached[scope] ? Reach::NotEntered : checks_[check].reach;
      least[check->region] = std::min(least[check->region].value_or(reach), reach);
    }
  }
  for (std::size_t i = 0; i < findings_.size(); ++i)
    findings_[i].reach = least[i].value_or(Reach::NotRun);
}

}  // namespace regraft::verify
