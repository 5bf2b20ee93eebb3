// The commands that take several calls of the API, for the command line and for Python alike.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "frontends/library/jobs/summary.h"
#include "regraft/check.h"

namespace regraft::frontend {

/// What a front end learns while a job runs.
class Listener {
 public:
  enum class Step : std::uint8_t { Rewriting, Verifying, Checking, Writing };

  virtual ~Listener() = default;
  virtual void warn(const std::vector<Diagnostic>& warnings) = 0;
  /// Calls `work`, during which nothing is warned of.
  virtual void take(Step /*step*/, absl::FunctionRef<void()> work) { work(); }
};

/// Makes the changes that the options ask for, and runs no target. Returns the warnings.
std::vector<Diagnostic> apply_requests(Model& model, RewriteOptions options);

struct RewriteJob {
  std::filesystem::path model;   ///< For the summary.
  std::filesystem::path output;  ///< Empty if the result stays in memory.
  bool dry_run = false;
  AuditPaths audit_paths;
  RewriteOptions options;
  bool verify = false;
  CompareOptions compare;
  bool timings = false;
};

struct Rewritten {
  Audit audit;
  /// If verifying has failed, nothing is written, and this has only the comparison.
  Summary summary;
};

/// Rewrites, verifies and writes. `timings` has the steps so far.
Rewritten run(const RewriteJob& job, Model& model, const Target& target, Timings timings,
              Listener& listener);

struct Checked {
  std::filesystem::path model;
  std::string target;
  CheckResult result;
  std::vector<Forecast> forecasts;
};

/// Applies the requests, checks, and if nodes are unsupported, forecasts what a rewrite would
/// leave.
Checked run_check(std::filesystem::path path, Model model, const Target& target,
                  const RewriteOptions& requests, Listener& listener);

Json to_json(const Checked& checked);

}  // namespace regraft::frontend
