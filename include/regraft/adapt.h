// The job of `regraft adapt`: find out what a converter refuses, and write its target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/jobs.h"

namespace [[gnu::visibility("default")]] regraft {

struct AdaptJob {
  /// Its `compare.runtime` is the converter. The result is verified whatever `verify` says. If
  /// there is an output, the files that show a failure go beside it.
  RewriteJob rewrite{};
  std::filesystem::path save_target{};  ///< Empty if the target stays in memory.
  /// Where the converter's answers are kept for a later run. By default `OUTPUT.answers`, or
  /// nowhere if there is no output.
  std::filesystem::path answers{};
  std::size_t max_calls = 500;
  /// Called with a sentence for each limit and each fix, as they are found.
  std::function<void(std::string_view)> on_news{};
};

struct Adapted {
  enum class Outcome : std::uint8_t {
    Taken,
    NotFixed,
    RefusesRelu,  ///< The converter does not work at all.
    OutOfCalls,
    NotVerified,  ///< The converter takes a model that is not known to be right.
  };

  /// Something that the converter refuses, or gets wrong.
  struct Limit {
    std::string what;  ///< `Pad where mode == "reflect"`
    std::string evidence;
  };

  /// What nothing has fixed.
  struct Obstacle {
    std::string what;
    std::vector<std::string> nodes;  ///< In the rewritten model.
    std::string reason;              ///< Such as `exit code 1`, or the output that is wrong.
    std::string log;                 ///< The last lines that the converter has printed.
    std::string rule;                ///< The skeleton of a rule file; it may be empty.
    /// The smallest model that fails, and the skeleton. Each is empty if it was not written.
    std::filesystem::path model_file, rule_file;
  };

  struct Advice {
    std::string why;
    std::vector<std::string> flags;
  };

  Outcome outcome = Outcome::Taken;
  std::string converter;
  std::size_t calls = 0;
  std::size_t recalled = 0;  ///< Answers of an earlier run that were used.
  std::vector<Limit> limits;
  std::vector<std::string> fixes;
  std::vector<Obstacle> obstacles;
  std::vector<Advice> advice;
  std::string target;                               ///< The text of the target file.
  std::filesystem::path target_file, answers_file;  ///< Each is empty if there is none.
  std::optional<Rewritten> rewritten;               ///< If the converter takes a model.

  /// As the command prints it, with and without `--json`.
  std::string to_json() const;
  std::string to_text() const;
};

/// Starts from `target`, and tries the rules of its `TargetOptions::rules` as lowerings. `model`
/// must not have been rewritten. If the converter takes a result, `model` becomes that.
Adapted run_job(const AdaptJob& job, Model& model, const Target& target, JobListener& listener);

}  // namespace regraft
