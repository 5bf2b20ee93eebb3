// Questions to the user's converter. Each is asked once, and its answer is kept in a file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "verify/adapt/specimen.h"
#include "verify/runtimes/user_runtime.h"

namespace regraft::adapt {

/// Thrown in place of the call that would pass the budget.
struct OutOfCalls {};

using Answer = verify::Attempt;

class Converter {
 public:
  /// `file` may be empty. Throws `Error` if it holds anything but answers.
  Converter(verify::Context& context, const verify::Tolerance& tolerance,
            std::filesystem::path file, std::size_t most_calls);

  const std::string& name() const { return runtime_.name(); }
  std::size_t calls() const { return calls_; }
  /// How many answers of an earlier run were used.
  std::size_t recalled() const { return recalled_; }

  /// `about` is for the line of progress.
  Answer ask(Specimen& specimen, std::string_view about);
  /// Asks again if the answer is from an earlier run. If the converter has changed since, all
  /// answers are dropped, and this is false.
  bool confirm(Specimen& specimen);
  void forget();

 private:
  struct Kept {
    Answer answer;
    bool is_of_this_run = false, is_used = false;
  };

  std::string key_of(Specimen& specimen) const;
  Answer call(Specimen& specimen, const std::string& key, std::string_view about);
  void read_answers();
  void append(const std::string& line) const;

  verify::Context& context_;
  verify::UserRuntime runtime_;
  verify::Tolerance tolerance_;
  std::string identity_;
  std::filesystem::path file_;
  std::size_t most_calls_, calls_ = 0, recalled_ = 0;
  std::map<std::string, Kept> answers_;
};

/// `exit code 1: the last line that it printed`
std::string summary_of(const Answer& answer);

}  // namespace regraft::adapt
