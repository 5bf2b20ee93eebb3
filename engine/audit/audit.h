// The record of a run: what fired, what was refused, and why. `schemas/audit.json` is its format.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/audit/firing_log.h"
#include "engine/audit/timings.h"
#include "engine/edit/listener.h"

namespace regraft::engine {

struct Target;

class Audit final : public Listener {
 public:
  static constexpr int kFormatVersion = 1;

  struct Tally {
    std::size_t fired = 0, refused = 0;
  };

  /// Unless it is detailed, it only counts.
  Audit(const Target& target, bool is_detailed);

  /// Comes before the first firing.
  void record_input(const ir::Model& model);

  void stage_begins(const Stage& stage, Editor& editor) override;
  void firing_begins(const Author& author, const Edit& edit) override;
  void fired(const Author& author, const Outcome& outcome, Editor& editor) override;
  /// A stage comes back to a node until nothing fires, so a repeated refusal is not recorded again.
  void refused(const Author& author, const Edit& edit, const ir::Node* node,
               const Refusal& refusal) override;
  void warned(const Diagnostic& warning) override;
  void interface_changed(const std::string& sentence) override {
    interface_changes_.push_back(sentence);
  }

  // For the user to read when the run ends; they are not in the JSON.
  const std::vector<Diagnostic>& warnings() const { return warnings_; }
  const std::vector<std::string>& interface_changes() const { return interface_changes_; }
  const std::vector<std::string>& notes() const { return notes_; }
  void add_note(std::string sentence) { notes_.push_back(std::move(sentence)); }
  Timings& timings() { return timings_; }
  const Timings& timings() const { return timings_; }

  FiringLog& firing_log() { return firing_log_; }
  const FiringLog& firing_log() const { return firing_log_; }

  bool is_detailed() const { return is_detailed_; }
  std::size_t firing_count() const { return firing_count_; }
  std::size_t firings_of(const std::string& id) const {
    const auto found = summary_.find(id);
    return found == summary_.end() ? 0 : found->second.fired;
  }
  const std::map<std::string, Tally>& summary() const { return summary_; }

  /// The built-in files whose rules the stages had. Flags bring some that the target lacks.
  const std::set<std::string>& builtin_files() const { return builtin_files_; }

  /// Gives `write` the JSON, piece by piece, with each firing on a line of its own. The fields of
  /// `run`, an object, come first.
  void write_json(const nlohmann::ordered_json& run,
                  absl::FunctionRef<void(std::string_view)> write) const;

 private:
  /// The fields that firings and refusals share. The graph must still be as the author saw it.
  nlohmann::ordered_json describe_attempt(const Author& author, const Edit& edit) const;

  std::map<std::string, std::string> file_names_;  ///< By the names that messages use.
  std::set<std::string> builtin_files_;
  bool is_detailed_;
  std::string stage_;
  std::string attempt_;  ///< The fields that the firing under way has in common with a refusal.
  FiringLog firing_log_;
  std::size_t firing_count_ = 0;
  std::map<std::string, Tally> summary_;
  std::vector<Diagnostic> warnings_;
  std::vector<std::string> interface_changes_, notes_;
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
