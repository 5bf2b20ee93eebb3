// The commands. Each has a file, with its flags and what it does.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>

#include "frontends/cli/console.h"
#include "frontends/cli/flags.h"

namespace regraft::cli {

/// Exit codes.
constexpr int kDone = 0, kNo = 1, kBadInput = 2, kOurFault = 3;

struct Command {
  std::string_view name;
  std::string_view help;
  std::string_view example;  ///< What follows the name.
  std::function<void(Flags&)> declare;
  /// Once the flags are parsed. Bad input throws `Error`, and false means that the answer is no.
  std::function<bool(Console&)> run;
};

/// A command whose flags fill a `Given`. If it answers no question, `run` returns nothing.
template <typename Given, typename Run>
Command make_command(std::string_view name, std::string_view help, std::string_view example,
                     void (*declare)(Flags&, Given&), Run run) {
  const auto given = std::make_shared<Given>();
  const auto answer = [=](Console& console) {
    if constexpr (std::is_void_v<decltype(run(*given, console))>) {
      run(*given, console);
      return true;
    } else {
      return run(*given, console);
    }
  };
  return {name, help, example, [=](Flags& flags) { declare(flags, *given); }, answer};
}

/// Those of `rewrite` but the model and the output. `adapt` has them too.
void add_rewrite_flags(Flags& flags, RewriteJob& given, TargetFlags& target);

Command adapt_command();
Command audit_command();
Command check_command();
Command diff_command();
Command explain_command();
Command info_command();
Command list_command();
Command replay_command();
Command rewrite_command();
Command search_command();
Command test_command();
Command verify_command();

}  // namespace regraft::cli
