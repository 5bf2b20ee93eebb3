// The record of a run: what fired, what was refused, and why. `schemas/audit.json` is its format.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/edit/commit.h"
#include "engine/edit/edit.h"
#include "engine/edit/firing_log.h"
#include "engine/edit/rule.h"
#include "engine/edit/timings.h"

namespace regraft::engine {

class Audit {
 public:
  static constexpr int kFormatVersion = 1;

  struct Tally {
    std::size_t fired = 0, refused = 0;
  };

  /// An edit, described while the graph is still as its author saw it.
  struct Attempt {
    const Author& author;
    std::string scope;
    std::string bindings;  ///< In JSON.
  };

  /// Unless it is detailed, it only counts.
  Audit(std::string target, std::vector<std::shared_ptr<const matcher::SourceFile>> rule_files,
        bool is_detailed)
      : target_(std::move(target)), rule_files_(std::move(rule_files)), is_detailed_(is_detailed) {}

  /// Comes before the first firing.
  void record_input(const ir::Model& model);
  using OnProgress = decltype(RewriteOptions::on_progress);
  void report_progress_to(OnProgress listener) { on_progress_ = std::move(listener); }
  void begin_stage(std::string name);
  Attempt describe(const Author& author, const Edit& edit) const;
  void record_firing(const Attempt& attempt, const Outcome& outcome);
  /// A stage comes back to a node until nothing fires, so a repeated refusal is not recorded again.
  void record_refusal(const Author& author, const Edit& edit, const ir::Node* node,
                      std::string reason);

  // For the user to read when the run ends; they are not in the JSON.
  void warn(Diagnostic warning);
  void note_interface_change(std::string sentence) {
    interface_changes_.push_back(std::move(sentence));
  }
  const std::vector<Diagnostic>& warnings() const { return warnings_; }
  const std::vector<std::string>& interface_changes() const { return interface_changes_; }
  Timings& timings() { return timings_; }
  const Timings& timings() const { return timings_; }

  FiringLog& firing_log() { return firing_log_; }
  const FiringLog& firing_log() const { return firing_log_; }

  bool is_detailed() const { return is_detailed_; }
  std::size_t firing_count() const { return firing_count_; }
  const std::map<std::string, Tally>& summary() const { return summary_; }

  /// Gives `write` the JSON, piece by piece, with each firing on a line of its own.
  void write_json(absl::FunctionRef<void(std::string_view)> write) const;

 private:
  std::string target_;
  std::vector<std::shared_ptr<const matcher::SourceFile>> rule_files_;
  bool is_detailed_;
  std::string stage_;
  OnProgress on_progress_;
  FiringLog firing_log_;
  std::size_t firing_count_ = 0;
  std::map<std::string, Tally> summary_;
  std::vector<Diagnostic> warnings_;
  std::vector<std::string> interface_changes_;
  Timings timings_;
  /// In JSON already, which takes a fraction of the memory.
  std::vector<std::string> firings_, refusals_;
  /// The input's nodes that no firing has removed, by id, in JSON too.
  std::map<std::uint32_t, std::string> kept_;
  /// What each node read after the last firing: a removed node no longer knows.
  absl::flat_hash_map<const ir::Node*, ir::Values> inputs_;
  absl::flat_hash_set<std::tuple<std::string, const ir::Node*, std::string>> refused_;
};

}  // namespace regraft::engine
