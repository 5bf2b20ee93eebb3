#include "frontends/cli/crash_notice.h"

#include <unistd.h>

#include <csignal>
#include <string_view>

#include "frontends/cli/commands.h"

namespace regraft::cli {
namespace {

void give_notice(int /*signal*/) {
  constexpr std::string_view kNotice =
      "error: checking and running the models ended in a crash, so nothing is verified or "
      "written; a malformed node can crash ONNX's checker and ONNX Runtime\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, kNotice.data(), kNotice.size());
  ::_exit(kBadInput);
}

}  // namespace

CrashNotice::CrashNotice() {
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGSEGV})
    handlers_before_[signal] = std::signal(signal, give_notice);
}

CrashNotice::~CrashNotice() {
  for (const auto& [signal, handler] : handlers_before_)
    static_cast<void>(std::signal(signal, handler));
}

}  // namespace regraft::cli
