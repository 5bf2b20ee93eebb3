#include "verify/regions/schedule.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <queue>
#include <ranges>
#include <set>

namespace regraft::verify {
namespace {

using Instruction = Trace::Instruction;
using Slot = Trace::Slot;

bool carries_state(const Trace::Enter& enter) {
  return enter.kind == Trace::Enter::Kind::Loop || enter.kind == Trace::Enter::Kind::Scan;
}

std::vector<Slot> operands_of(const Instruction& instruction) {
  if (const auto* enter = std::get_if<Trace::Enter>(&instruction)) return enter->operands;
  if (const auto* check = std::get_if<Trace::Check>(&instruction))
    return {check->expected, check->found};
  const auto& compute = std::get<Trace::Compute>(instruction);
  std::vector<Slot> slots = compute.inputs;
  slots.insert(slots.end(), compute.captures.begin(), compute.captures.end());
  return slots;
}

class Scheduler {
 public:
  Scheduler(const Trace& trace, bool with_branches)
      : trace_(trace),
        definitions_(trace.slots.size()),
        entries_(trace.scopes.size()),
        steps_(trace.scopes.size()),
        captures_(trace.scopes.size()),
        is_started_(trace.scopes.size()) {
    for (std::size_t scope = 0; scope < trace.scopes.size(); ++scope) {
      for (const Instruction& instruction : trace.scopes[scope].instructions)
        index(instruction, scope);
    }
    for (std::size_t scope = 0; with_branches && scope < trace.scopes.size(); ++scope) {
      if (trace.scopes[scope].is_branch) enter(scope);
    }
    mark_live();
  }

  std::vector<std::vector<Step>> run() && {
    for (std::size_t scope = 0; scope < steps_.size(); ++scope) plan(scope);
    return std::move(steps_);
  }

 private:
  struct Placed {
    const Instruction* instruction = nullptr;
    std::size_t scope = 0;
  };

  void index(const Instruction& instruction, std::size_t scope) {
    const Placed placed{&instruction, scope};
    if (const auto* compute = std::get_if<Trace::Compute>(&instruction)) {
      for (const Slot slot : compute->outputs) {
        if (slot != Trace::kAbsent) definitions_[slot] = placed;
      }
    } else if (const auto* enter = std::get_if<Trace::Enter>(&instruction)) {
      entries_[enter->scope].push_back(placed);
    } else {
      open_.push_back(placed);
    }
  }

  void enter(std::size_t scope) {
    if (entered_.insert(scope).second)
      open_.insert(open_.end(), entries_[scope].begin(), entries_[scope].end());
  }

  /// The results of a loop's body are read by its next iteration.
  std::vector<Slot> carried_by(std::size_t scope) const {
    const bool is_carried =
        entered_.contains(scope) && std::ranges::any_of(entries_[scope], [](Placed each) {
          return carries_state(std::get<Trace::Enter>(*each.instruction));
        });
    return is_carried ? trace_.scopes[scope].results : std::vector<Slot>();
  }

  void mark_live() {
    while (!open_.empty()) {
      const Placed placed = open_.back();
      open_.pop_back();
      if (!placed.instruction || !live_.insert(placed.instruction).second) continue;
      enter(placed.scope);
      for (const Slot slot : operands_of(*placed.instruction)) open_.push_back(definitions_[slot]);
      if (const auto* entry = std::get_if<Trace::Enter>(placed.instruction)) {
        for (const Slot slot : carried_by(entry->scope)) open_.push_back(definitions_[slot]);
      }
    }
  }

  /// A session costs far more than a node, and holds all its outputs at once.
  std::vector<Step> bundle(std::size_t scope) {
    constexpr std::size_t kMostNodes = 16;
    std::vector<Step> steps;
    std::size_t open = 0;
    const Trace::Compute* previous = nullptr;
    for (const Instruction& instruction : trace_.scopes[scope].instructions) {
      if (!live_.contains(&instruction)) continue;
      const auto* compute = std::get_if<Trace::Compute>(&instruction);
      const bool joins = compute && previous && previous->group == compute->group &&
                         previous->imports.at("") == compute->imports.at("") &&
                         steps[open].instructions.size() < kMostNodes;
      if (!joins) steps.emplace_back();
      if (compute && !joins) open = steps.size() - 1;
      // The interpreter may change a selection before it is read.
      const auto selects = [&](Slot slot) { return trace_.slots[slot].is_selection; };
      if (compute) previous = std::ranges::any_of(compute->outputs, selects) ? nullptr : compute;
      steps[compute ? open : steps.size() - 1].instructions.push_back(&instruction);
    }
    for (Step& step : steps) find_slots(step);
    return steps;
  }

  void find_slots(Step& step) {
    std::set<Slot> known{Trace::kAbsent};
    const auto read = [&](Slot slot) {
      if (known.insert(slot).second) step.reads.push_back(slot);
    };
    for (const Instruction* instruction : step.instructions) {
      std::ranges::for_each(operands_of(*instruction), read);
      if (const auto* entry = std::get_if<Trace::Enter>(instruction)) {
        plan(entry->scope);
        std::ranges::for_each(captures_[entry->scope], read);
      } else if (const auto* compute = std::get_if<Trace::Compute>(instruction)) {
        std::ranges::copy_if(compute->outputs, std::back_inserter(step.writes),
                             [&](Slot slot) { return known.insert(slot).second; });
      }
    }
  }

  /// Of the steps that could run, the one that was recorded last goes first.
  static std::vector<Step> in_order(std::vector<Step> steps) {
    absl::flat_hash_map<Slot, std::size_t> writers;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      for (const Slot slot : steps[i].writes) writers[slot] = i;
    }
    std::vector<std::vector<std::size_t>> readers(steps.size());
    std::vector<std::size_t> awaited(steps.size());
    std::priority_queue<std::size_t> ready;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      for (const Slot slot : steps[i].reads) {
        if (!writers.contains(slot)) continue;
        readers[writers[slot]].push_back(i);
        ++awaited[i];
      }
      if (awaited[i] == 0) ready.push(i);
    }
    std::vector<Step> ordered;
    while (!ready.empty()) {
      const std::size_t next = ready.top();
      ready.pop();
      ordered.push_back(std::move(steps[next]));
      for (const std::size_t reader : readers[next]) {
        if (--awaited[reader] == 0) ready.push(reader);
      }
    }
    return ordered;
  }

  void plan(std::size_t scope) {
    if (is_started_[scope]) return;
    is_started_[scope] = true;
    std::vector<Step> steps = in_order(bundle(scope));
    const std::vector<Slot> carried = carried_by(scope);
    std::set<Slot> needed(carried.begin(), carried.end());
    for (Step& step : steps | std::views::reverse) {
      std::erase_if(step.writes, [&](Slot slot) { return !needed.contains(slot); });
      for (const Slot slot : step.reads) {
        if (needed.insert(slot).second && trace_.slots[slot].scope == scope)
          step.releases.push_back(slot);
      }
    }
    std::ranges::copy_if(needed, std::back_inserter(captures_[scope]),
                         [&](Slot slot) { return trace_.slots[slot].scope != scope; });
    steps_[scope] = std::move(steps);
  }

  const Trace& trace_;
  std::vector<Placed> definitions_;
  std::vector<std::vector<Placed>> entries_;
  std::vector<Placed> open_;
  absl::flat_hash_set<const Instruction*> live_;
  absl::flat_hash_set<std::size_t> entered_;
  std::vector<std::vector<Step>> steps_;
  std::vector<std::vector<Slot>> captures_;
  std::vector<bool> is_started_;
};

}  // namespace

std::vector<std::vector<Step>> schedule(const Trace& trace, bool with_branches) {
  return Scheduler(trace, with_branches).run();
}

}  // namespace regraft::verify
