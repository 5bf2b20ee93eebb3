// Whole jobs: what the commands `rewrite`, `check`, `test` and `replay` do, each in one call.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "regraft/check.h"
#include "regraft/compare.h"
#include "regraft/regraft.h"
#include "regraft/rule_tests.h"

namespace [[gnu::visibility("default")]] regraft {

/// What a caller learns while a job runs.
class JobListener {
 public:
  enum class Step : std::uint8_t {
    Rewriting,
    Verifying,
    Checking,
    Writing,
    Testing,
    Hashing,
    Adapting
  };

  virtual ~JobListener() = default;

  virtual void warn(const std::vector<Diagnostic>& warnings) = 0;
  /// Must call `work`, during which there are no warnings.
  virtual void take(Step /*step*/, const std::function<void()>& work) { work(); }
};

/// Where a job's time went.
struct Timings {
  /// Ends a step, which began when the one before it ended.
  void end_step(std::string name);
  std::string to_text() const;

  std::vector<std::pair<std::string, double>> steps{};  ///< In seconds.
  std::vector<Audit::StageTime> stages{};               ///< Of the step `rewrite`.
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

/// What a rewrite changed.
struct Summary {
  struct Change {
    std::uint64_t before = 0, after = 0;
  };

  /// Each is empty if there is no such file.
  std::filesystem::path model, output, data_file;
  bool dry_run = false, write_anyway = false;
  std::string target;
  Change nodes, bytes;
  std::map<std::string, Change> changed_ops;
  /// `unsupported`, `adapters` and `partitions`, for a target with `supports`.
  std::vector<std::pair<std::string, Change>> coverage;
  std::map<std::string, Audit::Tally> rules;
  bool has_detailed_audit = false;
  std::vector<std::string> interface_changes;
  std::vector<std::string> notes;
  std::optional<Comparison> comparison;
  std::optional<Timings> timings;
  std::string release;  ///< Of the target; it may be empty.
  std::vector<std::string> never_fired;

  /// Whether verifying has failed. Without `write_anyway`, only `comparison` then says more.
  bool has_failed() const {
    return comparison && comparison->verdict != Comparison::Verdict::Agree;
  }

  /// As the command prints it, with and without `--json`.
  std::string to_json() const;
  std::string to_text() const;
};

struct RewriteJob {
  std::filesystem::path model{};   ///< Only names the model in the summary, unless it is a folder.
  std::filesystem::path output{};  ///< Empty if the result stays in memory.
  bool dry_run = false;
  AuditPaths audit_paths{};
  RewriteOptions options{};
  bool verify = false;
  CompareOptions compare{};
  bool timings = false;
  /// Writes the model even if verifying fails. The audit is written either way.
  bool write_anyway = false;
  std::optional<bool> external_data{};  ///< For `Model::set_external_data`, if it is given.
};

struct Rewritten {
  Audit audit;
  Summary summary;
};

/// Rewrites, verifies and writes. `timings` has the caller's steps so far.
Rewritten run_job(const RewriteJob& job, Model& model, const Target& target, JobListener& listener,
                  Timings timings = {});

/// What a rewrite of a folder changed.
struct FolderSummary {
  /// The sums over the models. Its `model` and `output` are the folders.
  Summary total;
  /// By their paths from the folder, as far as the run has come.
  std::map<std::string, Summary> models{};
  std::vector<std::filesystem::path> copied{};  ///< From the folder too.

  /// The first model that failed verifying, or null. Without `write_anyway`, no folder is written.
  const Summary* failure() const;

  /// As the command prints it, with and without `--json`.
  std::string to_json() const;
  std::string to_text() const;
};

/// Rewrites each model in and below the folder `job.model`, and copies the rest. The folder
/// `job.output` appears whole or not at all. `job.audit_paths` are folders too. Each model gets the
/// options whose dimensions and tensors it has.
FolderSummary run_folder_job(const RewriteJob& job, const Target& target, JobListener& listener);

struct CheckJob {
  std::filesystem::path model{};  ///< Only names the model in the result.
  RewriteOptions options{};
};

struct Checked {
  std::filesystem::path model;
  std::string target;
  CheckResult result;
  std::vector<Forecast> forecasts;

  /// As the command prints it with `--json`.
  std::string to_json() const;
};

/// Makes the changes that the options ask for, and checks. If nodes are unsupported, it forecasts
/// what a rewrite would leave.
Checked run_job(const CheckJob& job, Model model, const Target& target, JobListener& listener);

/// It tests the rules of `target_options.rules`, or else the target's own, or else the built-in
/// ones.
struct TestJob {
  std::string target{};  ///< Empty if each example goes through its rule alone.
  TargetOptions target_options{};
  std::string only = ".*";  ///< An RE2 pattern that matches whole ids.
  RuleTestOptions options{};
};

struct TestedRule {
  enum class Status : std::uint8_t { Passed, Failed, Untested };

  RuleDescription rule;
  RuleTest test;
  Status status = Status::Untested;
};

class TestListener : public JobListener {
 public:
  /// Comes first. Each of the rules then takes one step.
  virtual void chosen(const std::vector<RuleDescription>& /*rules*/) {}
  virtual void tested(const TestedRule& /*rule*/) {}
};

struct Tested {
  std::vector<TestedRule> rules;
  /// A rule without examples is let pass, but not fuzzing that tests nothing.
  bool has_passed = true;

  /// As the command prints it with `--json`.
  std::string to_json() const;
};

Tested run_job(const TestJob& job, TestListener& listener);

struct ReplayJob {
  Source audit = "";
  std::filesystem::path output{};  ///< Empty if the result stays in memory.
  /// Where else to look for the run's files, besides where the audit says, and beside it and the
  /// model.
  std::vector<std::filesystem::path> folders{};
  InstalledTargets installed_targets{};
  const Extensions* extensions = nullptr;  ///< Those that the run had.
  std::function<void()> on_wait{};         ///< As in `RewriteOptions`.
};

struct Replayed {
  /// Each is empty if no such file is written.
  std::filesystem::path output, data_file;
  /// A sentence for each thing that is not as recorded. If there is none, the result is the same.
  std::vector<std::string> differences;
  /// What is not as recorded, and yet has not changed the model.
  std::vector<std::string> notes;

  /// As the command prints it, with and without `--json`.
  std::string to_json() const;
  std::string to_text() const;
};

/// Repeats the run of an audit on a model that has not been rewritten, and writes the result only
/// if it has the recorded hash. Whatever the audit says, this runs no command, loads no library and
/// writes no other file.
Replayed run_job(const ReplayJob& job, Model& model, JobListener& listener);

/// Makes the changes that the options ask for, and runs no target. Returns the warnings.
std::vector<Diagnostic> apply_requests(Model& model, RewriteOptions options);

}  // namespace regraft
