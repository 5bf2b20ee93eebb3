// Results go to standard output, and diagnostics and progress to standard error.
#pragma once

#include <absl/functional/function_ref.h>
#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/cli/progress.h"
#include "frontends/library/jobs/json.h"
#include "frontends/library/jobs/table.h"
#include "regraft/jobs.h"

namespace regraft::cli {

using frontend::Json;
using frontend::Table;

/// Whether the argument is `-`, which stands for standard input or output.
inline bool is_stream(const std::filesystem::path& argument) { return argument == "-"; }
/// The file, or what standard input holds.
Source input_source(const std::filesystem::path& argument);

/// Control characters are escaped.
void print_line(std::string_view line);
void print_table(const Table& rows, std::string_view alignment);
/// In colour on a terminal, unless `NO_COLOR` is set.
void print_diagnostics(const std::vector<Diagnostic>& diagnostics);

/// Shows as much as the flags that all commands have ask for.
class Console final : public JobListener {
 public:
  bool json = false;
  bool quiet = false;

  bool shows_text() const { return !json && !quiet; }
  /// Calls one of the two, or neither.
  void answer(absl::FunctionRef<Json()> as_json, absl::FunctionRef<void()> print_text) const;

  /// The same for a result that has a text of its own.
  void answer(const auto& result) const {
    answer([&] { return frontend::to_json(result); }, [&] { fmt::print("{}", result.to_text()); });
  }
  /// Comes after the answer. What was asked for is missing, so even `--quiet` says why.
  void tell_failure(std::string_view text) const;
  void warn(const std::vector<Diagnostic>& warnings) override;
  void take(Step step, const std::function<void()>& work) override;

  /// `doing` is such as "searching".
  auto with_progress(std::string doing, const auto& work) {
    const Progress::Shown shown = progress_.show(std::move(doing), /*is_wanted=*/!quiet);
    return work();
  }
  /// `options`, with the stage and the count of firings shown in the line of progress.
  RewriteOptions following(RewriteOptions options);
  CompareOptions following(CompareOptions options);
  /// For text that cannot wait until the line of progress is gone.
  void print_now(std::string_view text);
  /// A line of progress that stays, and that a log gets too.
  void tell(std::string_view sentence);

  Model load_model(const std::filesystem::path& path);
  Target load_target(std::string_view name, TargetOptions options);

 private:
  Progress progress_;
};

}  // namespace regraft::cli
